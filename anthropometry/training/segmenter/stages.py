"""Fits the cascade's stages in sequence, each to the residuals of its predecessors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from sklearn.cluster import KMeans

from anthropometry.core.arrays import Array
from anthropometry.learning.boosted_trees import BoostingSamples
from anthropometry.segmentation.cascade import CascadeStage, StageInput, first_guess
from anthropometry.segmentation.detector import detect
from anthropometry.segmentation.features import SHAPE_CELLS
from anthropometry.segmentation.logit_map import LogitMap, PersonBox
from anthropometry.segmentation.trees import ProbeTrees
from anthropometry.training.segmenter.boosting import (
    draw_samples,
    fit_trees,
    sample_probes,
)
from anthropometry.training.segmenter.example import LabelledPhoto

STAGE_CANDIDATE_PROBE_COUNT = 800
STAGE_PROBE_COUNT = 256


@dataclass(frozen=True, eq=False)
class CascadeState:
    """An example, with its person box and logits after the stages fitted so far."""

    example: LabelledPhoto
    person_box: PersonBox
    logit_map: LogitMap

    @classmethod
    def from_example(
        cls, rng: Generator, example: LabelledPhoto, detector: ProbeTrees, shapes: Array
    ) -> CascadeState:
        """Initialise from the true box plus noise, since `detector` overfits these photos."""
        if true_box := example.person_box:
            axis, top, bottom = true_box.height_px * rng.standard_t(5, 3) * (0.012, 0.02, 0.025)
            height_px = max(true_box.height_px + bottom - top, true_box.height_px / 2)
            person_box = PersonBox.from_axis(
                true_box.axis_px + axis, true_box.top_px + top, height_px
            )
        else:
            ((person_box, _),) = detect(example.decode_photo(), detector, 1)
        return cls(example, person_box, first_guess(person_box, shapes))

    def extract_features(self, stage: CascadeStage, shapes: Array) -> StageInput:
        return stage.extract_features(
            self.example.decode_photo(), self.logit_map, self.person_box, shapes
        )

    def apply_stage(self, stage: CascadeStage, trees: ProbeTrees, shapes: Array) -> CascadeState:
        stage_input = self.extract_features(stage, shapes)
        logit_map = stage_input.add_logits(
            trees.predict_pixel_logits(stage_input.planes, stage_input.cells)
        )
        return CascadeState(self.example, logit_map.update_box(self.person_box), logit_map)


def fit_mean_shapes(examples: Sequence[LabelledPhoto], count: int) -> Array:
    """Fit mean front and side shapes, as the k-means centres of the examples' masks."""
    masks = np.array(
        [
            example.decode_coverage().view(
                example.person_box.get_square_window(SHAPE_CELLS), fill_value=0
            )
            for example in examples
            if example.person_box
        ]
    )
    rows = np.vstack([masks, masks[..., ::-1]]).reshape(2 * len(masks), -1) / np.float32(255)
    clusters = KMeans(min(count, len(masks) // 4), max_iter=15, random_state=0).fit(rows)
    return clusters.cluster_centers_.reshape(-1, SHAPE_CELLS, SHAPE_CELLS).clip(0, 1)


def fit_cascade_stage(
    rng: Generator,
    stage: CascadeStage,
    states: Sequence[CascadeState],
    shapes: Array,
    pixel_count: int,
    tree_count: int,
) -> ProbeTrees:
    plane_count = len(states[0].extract_features(stage, shapes).planes)
    probes = sample_probes(
        rng, plane_count, STAGE_CANDIDATE_PROBE_COUNT, max_offset=min(stage.rows // 3, 32)
    )
    parts = []
    for state in states:
        stage_input = state.extract_features(stage, shapes)
        targets = state.example.decode_coverage().view(stage_input.logit_map.window) / np.float32(
            255
        )
        parts.append(
            draw_samples(
                rng,
                pixel_count / len(states),
                probes,
                stage_input.planes,
                stage_input.cells,
                targets,
                stage_input.logit_map.log_odds,
            )
        )
    return fit_trees(BoostingSamples.concatenate(parts), probes, tree_count, STAGE_PROBE_COUNT)
