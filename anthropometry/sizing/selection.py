"""Nguyen and Nguyen's wrapper feature selection (2016, algorithm 1)."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from anthropometry.core.arrays import Array

_RETAINED_FRACTION = 0.75


class WrapperSelector(SelectorMixin, BaseEstimator):
    """Selects the features whose subsets give a random forest the best out-of-bag accuracy.

    Each round assigns the n remaining features to m = `n_subsets` subsets of 2n/m, scores subset
    i by a forest's out-of-bag accuracy f_i, and drops the quarter with the lowest weights

        w_j = sum_i k_ij f_i,    where k_ij is 1 if subset i holds feature j, and otherwise 0.

    Nguyen and Nguyen (2016, algorithm 1) assign once and draw half of each subset at random
    (`n_deals=1, balanced=False`), so a weight mostly counts how often a feature was drawn. A
    balanced assignment puts every feature in two subsets, so that only the scores differ.

    Parameters
    ----------
    n_features_to_select : int
        Number of features to keep.
    n_subsets : int
        Number of subsets in each assignment, at least 3.
    n_deals : int
        Number of repeats of the assignment in each round.
    balanced : bool
        Whether every feature is in exactly two subsets of each assignment.
    n_estimators : int
        Number of trees in each forest.
    random_state : int, RandomState or None
        Seeds the assignments and the forests.

    Attributes
    ----------
    weights_ : (n_rounds, n_features) array
        The weights w_j of each round, with 0 for features already dropped.
    support_ : (n_features,) array of bool
        Mask of the selected features.
    """

    def __init__(
        self,
        n_features_to_select: int = 4,
        *,
        n_subsets: int = 3,
        n_deals: int = 12,
        balanced: bool = True,
        n_estimators: int = 25,
        random_state: Any = None,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.n_subsets = n_subsets
        self.n_deals = n_deals
        self.balanced = balanced
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, X: Array, y: Array) -> Self:
        if min(self.n_features_to_select, self.n_deals) < 1 or self.n_subsets < 3:
            raise ValueError(
                "Expected n_features_to_select >= 1, n_deals >= 1 and n_subsets >= 3; got "
                f"{self.n_features_to_select}, {self.n_deals} and {self.n_subsets}."
            )
        X, y = validate_data(self, X, y)
        random_state = check_random_state(self.random_state)
        selected = np.arange(X.shape[1])
        round_weights = []
        while len(selected) > self.n_features_to_select:
            weights = np.zeros(X.shape[1])
            for _ in range(self.n_deals):
                for subset in self._assign_subsets(selected, random_state):
                    weights[subset] += self._score_subset(X[:, subset], y, random_state)
            retained_count = max(self.n_features_to_select, int(_RETAINED_FRACTION * len(selected)))
            selected = selected[np.argsort(-weights[selected], kind="stable")[:retained_count]]
            round_weights.append(weights)
        self.weights_ = np.reshape(round_weights, (-1, X.shape[1]))
        self.support_ = np.isin(np.arange(X.shape[1]), selected)
        return self

    def _assign_subsets(self, features: Array, random_state: np.random.RandomState) -> list[Array]:
        partitions = np.array_split(
            random_state.permutation(features), min(self.n_subsets, len(features))
        )
        if len(partitions) == 2:  # their union would be all the features
            return partitions
        if self.balanced:
            extras = partitions[1:] + partitions[:1]
        else:
            extras = [
                random_state.permutation(np.setdiff1d(features, partition))[: len(partition)]
                for partition in partitions
            ]
        return [np.concatenate(pair) for pair in zip(partitions, extras, strict=True)]

    def _score_subset(self, X: Array, y: Array, random_state: np.random.RandomState) -> float:
        forest = RandomForestClassifier(
            self.n_estimators, oob_score=True, random_state=random_state
        )
        with warnings.catch_warnings():
            # A row with no out-of-bag prediction penalises every subset equally.
            warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
            return float(forest.fit(X, y).oob_score_)

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
