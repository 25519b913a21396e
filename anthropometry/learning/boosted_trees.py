"""Gradient-boosted trees (Friedman 2001) on uint8 features. LightGBM fits them; Numba runs them."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import lightgbm  # only the `train` extra installs it
lazy from lightgbm import Booster

from anthropometry.core.arrays import Array
from anthropometry.core.compiled import jit_compile

LEAF_COUNT = 48  # prediction evaluates every split on every sample, so its time is linear in this
_TREE_BATCH_SIZE = 1024  # samples whose features fit in the CPU cache together


@dataclass(frozen=True, eq=False)
class BoostingSamples:
    """Training samples for `train_booster`, along the last axis of each array."""

    features: Array  # (features, n) uint8
    targets: Array  # from 0 to 1
    initial_logits: Array  # the logits to which the trees' output is added
    weights: Array

    @classmethod
    def concatenate(cls, parts: list[BoostingSamples]) -> BoostingSamples:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate(column, axis=-1) for column in columns))


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """An ensemble of trees, each stored as a sequence of splits.

    Every sample starts in leaf 0. Split k moves the samples of one leaf whose feature exceeds a
    threshold to leaf k + 1.
    """

    splits: Array  # (trees, splits, 3) uint8: leaf, feature, threshold
    leaves: Array  # (trees, splits + 1): log-odds

    @staticmethod
    def from_booster(booster: Booster) -> BoostedTrees:
        """Convert the trees that `train_booster` fitted to arrays."""
        trees = [
            _flatten_tree(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]
        ]
        return BoostedTrees(*map(np.array, zip(*trees, strict=True)))

    def predict_logits(self, features: Array) -> Array:
        """Return the summed logits for each column of `features`, (features, n) uint8."""
        return _sum_leaf_values(features, self.splits, self.leaves.astype(np.float32))

    def predict_top_logits(self, features: Array, prior_logits: Array, fraction: float) -> Array:
        """Return `predict_logits` plus `prior_logits` for the top `fraction` of the columns.

        The first eighth of the trees ranks the columns, and rejected columns get -inf. This is a
        two-stage version of the cascade of Viola and Jones (2001).
        """
        first_trees, remaining_trees = np.split(
            np.arange(len(self.splits)), [len(self.splits) // 8]
        )
        early_logits = prior_logits + BoostedTrees(
            self.splits[first_trees], self.leaves[first_trees]
        ).predict_logits(features)
        top_indices = np.flatnonzero(early_logits >= np.quantile(early_logits, 1 - fraction))
        remaining_logits = BoostedTrees(
            self.splits[remaining_trees], self.leaves[remaining_trees]
        ).predict_logits(features.take(top_indices, axis=1))
        logits = np.full(len(early_logits), -np.inf)
        logits[top_indices] = early_logits[top_indices] + remaining_logits
        return logits


def train_booster(
    samples: BoostingSamples,
    feature_indices: Any,
    rows: slice,
    round_count: int,
    learning_rate: float,
) -> Booster:
    """Fit `round_count` trees with LightGBM, on `feature_indices` and `rows` of `samples`."""
    settings = {
        "objective": "cross_entropy",
        "learning_rate": learning_rate,
        "num_leaves": LEAF_COUNT,
        "min_data_in_leaf": 100,
        "lambda_l2": 30,
        "max_delta_step": 2.5,
        "feature_fraction": 0.1,
        "max_bin": 63,
        "bin_construct_sample_cnt": 20_000,
        "force_col_wise": True,
        "deterministic": True,
        "verbosity": -1,
    }
    dataset = lightgbm.Dataset(
        samples.features[feature_indices, rows].T.astype(np.float32),
        samples.targets[rows].copy(),
        weight=samples.weights[rows] / samples.weights.mean(),
        init_score=samples.initial_logits[rows].copy(),
    )
    return lightgbm.train(settings, dataset, round_count)


def _flatten_tree(root: dict[str, Any]) -> tuple[Array, Array]:
    """Convert a LightGBM tree to arrays. Unused splits have the unreachable threshold 255."""
    splits = np.tile(np.array([0, 0, 255], np.uint8), (LEAF_COUNT - 1, 1))
    leaves = np.zeros(LEAF_COUNT, np.float16)
    queue, split_count = deque([(root, 0)]), 0
    while queue:
        node, leaf = queue.popleft()
        if "leaf_value" in node:
            leaves[leaf] = node["leaf_value"]
        else:
            splits[split_count] = leaf, node["split_feature"], int(node["threshold"])
            split_count += 1
            queue += [(node["left_child"], leaf), (node["right_child"], split_count)]
    return splits, leaves


@jit_compile
def _sum_leaf_values(features: Array, splits: Array, leaves: Array) -> Array:
    # Evaluating every split on a whole batch without branches lets the compiler vectorise over 32
    # samples per instruction, which is faster than traversing the tree for each sample.
    logits = np.zeros(features.shape[1], np.float32)
    for start in range(0, len(logits), _TREE_BATCH_SIZE):
        batch, batch_logits = (
            features[:, start : start + _TREE_BATCH_SIZE].copy(),
            logits[start : start + _TREE_BATCH_SIZE],
        )
        leaf_indices = np.empty(len(batch_logits), np.uint8)
        for tree in range(len(splits)):
            leaf_indices[:] = 0
            for k in range(splits.shape[1]):
                leaf, feature, threshold = (
                    splits[tree, k, 0],
                    splits[tree, k, 1],
                    splits[tree, k, 2],
                )
                new_leaf = np.uint8(k + 1)
                for i in range(len(batch_logits)):
                    goes_right = (leaf_indices[i] == leaf) & (batch[feature, i] > threshold)
                    leaf_indices[i] = max(leaf_indices[i], np.uint8(new_leaf * goes_right))
            for i in range(len(batch_logits)):
                batch_logits[i] += leaves[tree, leaf_indices[i]]
    return logits
