"""Fits the detector: first on random negatives, then with hard negative mining."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from anthropometry.core.arrays import Array
from anthropometry.learning.boosted_trees import BoostingSamples
from anthropometry.segmentation.detector import (
    PERSON_HEIGHT_CELLS,
    SlidingWindows,
    compute_box_offsets,
    compute_pooled_planes,
)
from anthropometry.segmentation.trees import ProbeTrees
from anthropometry.training.segmenter.boosting import fit_trees
from anthropometry.training.segmenter.example import LabelledPhoto

MAX_POSITIVE_OFFSET, MIN_NEGATIVE_OFFSET = (
    0.06,
    0.12,
)  # from the true box, in heights; others are unused
DETECTOR_CANDIDATE_PROBE_COUNT = 1200


def fit_detector(rng: Generator, examples: Sequence[LabelledPhoto], tree_count: int) -> ProbeTrees:
    plane_count = len(compute_pooled_planes(np.zeros((8, 8, 3), np.uint8)))
    probes = np.column_stack(
        [
            rng.integers(plane_count, size=DETECTOR_CANDIDATE_PROBE_COUNT),
            rng.normal(0, PERSON_HEIGHT_CELLS / 8, DETECTOR_CANDIDATE_PROBE_COUNT).round(),
            rng.integers(
                -PERSON_HEIGHT_CELLS // 2 - 2,
                PERSON_HEIGHT_CELLS // 2 + 3,
                DETECTOR_CANDIDATE_PROBE_COUNT,
            ),
            rng.random(DETECTOR_CANDIDATE_PROBE_COUNT) < 0.15,
        ]
    ).astype(np.int16)
    random_samples = BoostingSamples.concatenate(
        [_sample_windows(rng, example, probes, None) for example in examples[::4]]
    )
    initial_detector = fit_trees(random_samples, probes, tree_count // 4, 256)
    mined_samples = BoostingSamples.concatenate(
        [_sample_windows(rng, example, probes, initial_detector) for example in examples]
    )
    return fit_trees(mined_samples, probes, tree_count, 256)


def _sample_windows(
    rng: Generator, example: LabelledPhoto, probes: Array, miner: ProbeTrees | None
) -> BoostingSamples:
    """Sample the positive windows, random negatives, and `miner`'s top-scoring negatives."""
    all_probes = probes if miner is None else np.vstack([miner.probes, probes])
    windows = SlidingWindows.from_pyramid(example.decode_photo(), all_probes)
    offsets = np.ones(len(windows.boxes))
    if person_box := example.person_box:
        box = np.array(
            [person_box.axis_px, person_box.top_px + person_box.height_px / 2, person_box.height_px]
        )
        offsets = compute_box_offsets(windows.boxes, box)
    negatives = np.flatnonzero(offsets > MIN_NEGATIVE_OFFSET)
    index_groups = [
        np.flatnonzero(offsets < MAX_POSITIVE_OFFSET),
        rng.choice(negatives, 15 if miner else 40),
    ]
    if miner:
        scores = miner.predict_logits(windows.features[: len(miner.probes)])[negatives]
        index_groups.append(negatives[np.argsort(-scores - rng.gumbel(size=len(negatives)))[:30]])
    indices = np.concatenate(index_groups)
    ones = np.ones(len(indices))
    features = windows.features[-len(probes) :, indices]
    return BoostingSamples(
        features, ones * (offsets[indices] < MAX_POSITIVE_OFFSET), 0 * ones, ones
    )
