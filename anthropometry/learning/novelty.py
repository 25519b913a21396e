"""Novelty detection: the distance of a new row from the training distribution."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.learning.robust_pca import MAD_TO_STD
from anthropometry.learning.stored import StoredArrays

# Out-of-distribution rows differ most along low-variance directions, so most are retained.
NOVELTY_COMPONENT_COUNT = 400
RELATIVE_SCALE_FLOOR = 0.25  # of the median std; stops a low-variance feature from dominating
VARIANCE_FLOOR = 0.001  # per direction, since a small sample spans few directions
MIN_SCORE_STD = 0.2  # observed on BodyM; a small sample may underestimate it
MIN_SIZES_FOR_TREND = 50


@dataclass(frozen=True, eq=False)
class NoveltyDetector(StoredArrays):
    """The Mahalanobis distance under probabilistic PCA (Tipping and Bishop 1999).

    A very large or small body also has a large distance, although its photos are in distribution.
    Each row therefore has a size, and its log distance is compared with the baseline for that size.
    """

    mean: Array
    scale: Array
    components: Array  # (features, components), orthonormal
    variances: Array  # one per component, then one shared by all other directions
    baseline_curve: Array  # (2, n): sizes, and the median held-out log distance at each
    score_std: Array  # the standard deviation of held-out scores

    STORED_KEYS: ClassVar[Mapping[str, str]] = {"baseline_curve": "usual", "score_std": "spread"}

    @classmethod
    def fit(cls, rows: Array, sizes: Array, folds: Array) -> tuple[NoveltyDetector, Array]:
        """Fit the detector, and return it with the out-of-fold `score` of each row.

        Parameters
        ----------
        rows : (rows, features) array
        sizes : (rows,) array
        folds : (rows,) array
            The fold index of each row. Rows with one index are held out together.
        """
        distances = np.zeros(len(rows))
        for held_out in (folds == fold for fold in np.unique(folds)):
            distances[held_out] = cls._fit_pca(rows[~held_out])._compute_log_distance(
                rows[held_out]
            )
        knots = np.linspace(sizes.min(), sizes.max(), 9)
        degree = 2 if len(np.unique(sizes)) >= MIN_SIZES_FOR_TREND else 0
        trend = np.polyval(np.polyfit(sizes, distances, degree), knots)
        trend += np.median(distances - np.interp(sizes, knots, trend))
        scores = distances - np.interp(sizes, knots, trend)
        score_std = np.array(max(MAD_TO_STD * np.median(np.abs(scores)), MIN_SCORE_STD))
        return replace(
            cls._fit_pca(rows), baseline_curve=np.array([knots, trend]), score_std=score_std
        ), scores

    @classmethod
    def _fit_pca(cls, rows: Array) -> NoveltyDetector:
        mean, std = rows.mean(axis=0), rows.std(axis=0)
        nonzero_stds = std[std > 1e-9]
        scale = std + (RELATIVE_SCALE_FLOOR * np.median(nonzero_stds) if len(nonzero_stds) else 1)
        _, singular_values, axes = np.linalg.svd((rows - mean) / scale, full_matrices=False)
        retained_variances, residual_variances = np.split(
            singular_values**2 / len(rows), [NOVELTY_COMPONENT_COUNT]
        )
        variances = (
            np.append(
                retained_variances,
                residual_variances.sum() / max(len(mean) - len(retained_variances), 1),
            )
            + VARIANCE_FLOOR
        )
        components = axes[:NOVELTY_COMPONENT_COUNT].T.astype(np.float32)
        return cls(mean, scale, components, variances, np.zeros((2, 1)), np.array(1.0))

    def standardise(self, rows: Array) -> Array:
        return (rows - self.mean) / self.scale

    def score(self, rows: Array, sizes: Array) -> Array:
        """Return each row's log distance minus the baseline for its size, with shape (rows,)."""
        return self._compute_log_distance(rows) - np.interp(sizes, *self.baseline_curve)

    def _compute_log_distance(self, rows: Array) -> Array:
        standardised = self.standardise(rows).astype(np.float32)
        projections = standardised @ self.components
        residual_norm = np.linalg.norm(
            standardised - projections @ self.components.T, axis=-1, keepdims=True
        )
        return (
            np.log1p(np.sum(np.hstack([projections, residual_norm]) ** 2 / self.variances, axis=-1))
            / 2
        )
