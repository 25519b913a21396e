"""Fits the edge refinement trees, on examples whose coverage is exact."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from anthropometry.core.arrays import Array
from anthropometry.learning.boosted_trees import BoostingSamples
from anthropometry.segmentation.band import OFFSETS, PRIOR_LOGITS, Band, extract_rings
from anthropometry.segmentation.trees import ProbeTrees
from anthropometry.training.segmenter.boosting import (
    draw_samples,
    fit_trees,
    sample_probes,
)
from anthropometry.training.segmenter.stages import CascadeState


def fit_edge_trees(
    rng: Generator, states: Sequence[CascadeState], pixel_count: int, tree_count: int
) -> ProbeTrees:
    parts: list[BoostingSamples] = []
    probes = np.empty(0)
    for state in states:
        example, logit_map = state.example, state.logit_map
        if contours := extract_rings(logit_map.log_odds > 0, logit_map.window):
            band = Band.from_rings(contours, state.person_box.height_px)
            planes = band.compute_feature_planes(example.decode_photo(), logit_map)
            probes = probes if parts else sample_probes(rng, len(planes), 300, max_offset=7)
            targets = _keep_central_edge(
                band.unroll_values(*example.decode_coverage().select_level(band.step_px)) / 255
            )
            initial_logits = np.broadcast_to(PRIOR_LOGITS, targets.shape)
            cells = band.get_search_cells()
            parts.append(
                draw_samples(
                    rng, pixel_count / len(states), probes, planes, cells, targets, initial_logits
                )
            )
    return fit_trees(BoostingSamples.concatenate(parts), probes, tree_count, 120)


def _keep_central_edge(targets: Array) -> Array:
    """Keep only the edge nearest the band's centre; one beyond a narrow gap is another limb's."""
    middle = len(OFFSETS) // 2
    inward = np.maximum.accumulate(targets[:, :middle][:, ::-1], axis=1)[:, ::-1]
    return np.hstack([inward, np.minimum.accumulate(targets[:, middle:], axis=1)])
