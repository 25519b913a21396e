"""Samples the probes and pixels on which the trees are trained."""

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.learning.boosted_trees import BoostedTrees, BoostingSamples, train_booster
from anthropometry.segmentation.logit_map import sigmoid
from anthropometry.segmentation.trees import ProbeTrees, extract_probe_features


def sample_probes(rng: np.random.Generator, plane_count: int, count: int, max_offset: int) -> Array:
    """Sample `count` probes: each plane at offset 0, then log-uniform, mostly axial offsets."""
    distance = max_offset ** rng.uniform(0, 1, count) * rng.choice([-1, 1], count)
    angle = np.where(
        rng.random(count) < 0.7, rng.choice([0, 0, 90], count), rng.uniform(0, 180, count)
    )
    dx, dy = distance * np.cos(np.radians(angle)), distance * np.sin(np.radians(angle))
    probes = np.column_stack([np.arange(count) % plane_count, dx, dy, rng.random(count) < 0.5])
    probes[:plane_count, 1:] = 0
    return probes.round().astype(np.int16)


def draw_samples(
    rng: np.random.Generator,
    count: float,
    probes: Array,
    planes: list[Array],
    cells: Array,
    targets: Array,
    logits: Array,
) -> BoostingSamples:
    """Importance-sample about `count` of `cells` by their error, with inverse weights."""
    targets, logits = targets.ravel()[cells], logits.ravel()[cells]
    importance = np.abs(targets - sigmoid(logits)) + 0.06
    probabilities = np.minimum(count * importance / importance.sum(), 1)
    is_sampled = rng.random(len(cells)) < probabilities
    features = extract_probe_features(planes, probes, cells[is_sampled])
    return BoostingSamples(
        features, targets[is_sampled], logits[is_sampled], 1 / importance[is_sampled]
    )


def fit_trees(
    samples: BoostingSamples, probes: Array, tree_count: int, max_probe_count: int
) -> ProbeTrees:
    """Select probes by gain in a short fit on a fifth of `samples`, then fit `tree_count` trees."""
    selection_booster = train_booster(
        samples, np.s_[:], np.s_[::5], round_count=80, learning_rate=0.3
    )
    probe_count = min(max_probe_count, 256)  # a split stores its probe index in one byte
    selected = np.argsort(-selection_booster.feature_importance("gain"))[:probe_count]
    selected = selected[np.argsort(probes[selected, 0])]  # group by plane, for memory locality
    booster = train_booster(
        samples, selected, np.s_[:], round_count=tree_count, learning_rate=min(30 / tree_count, 0.3)
    )
    return ProbeTrees(**vars(BoostedTrees.from_booster(booster)), probes=probes[selected])
