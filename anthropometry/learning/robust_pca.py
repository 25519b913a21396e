"""Robust PCA: reconstructs a few outlying features from the many inliers in their row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
lazy from sklearn.decomposition import PCA  # slow to import, and only fitting needs it

from anthropometry.core.arrays import Array
from anthropometry.learning.stored import StoredArrays

DENOISE_ITERATION_COUNT = 4  # each iteration removes most of an outlier's remaining error
TOLERANCE_STDS = 2  # 95% of inlier residuals are smaller
SCALE_FLOOR, RESIDUAL_STD_FLOOR = 0.003, 0.03  # keep low-variance features from being outliers
MAD_TO_STD = 1.48  # a normal distribution's std over its median absolute deviation


@dataclass(frozen=True, eq=False)
class RobustPCA(StoredArrays):
    """The principal components of clean rows, and a residual tolerance for each feature."""

    mean: Array
    scale: Array
    components: Array  # (features, components), orthonormal
    tolerance: Array

    STORED_KEYS: ClassVar[Mapping[str, str]] = {"components": "axes"}

    @classmethod
    def fit(cls, rows: Array, component_count: int) -> RobustPCA:
        """Fit the principal components of clean `rows`, (rows, features), after standardising."""
        mean, scale = rows.mean(axis=0), rows.std(axis=0) + SCALE_FLOOR
        standardised = (rows - mean) / scale
        pca = PCA(min(component_count, *rows.shape), svd_solver="covariance_eigh")
        axes = pca.fit(standardised).components_.T
        residuals = standardised - standardised @ axes @ axes.T
        residual_std = MAD_TO_STD * np.median(np.abs(residuals), axis=0)
        tolerance = TOLERANCE_STDS * (residual_std + RESIDUAL_STD_FLOOR)
        return cls(*(array.astype(np.float32) for array in (mean, scale, axes, tolerance)))

    def denoise(self, rows: Array) -> Array:
        """Shrink each residual r from the PCA reconstruction to r / (1 + (r / tolerance)²).

        Small residuals are preserved, and a gap in an outline is filled. `rows` is one row or many.
        """
        denoised = observed = (rows - self.mean) / self.scale
        for _ in range(DENOISE_ITERATION_COUNT):
            reconstruction = denoised @ self.components @ self.components.T
            residuals = observed - reconstruction
            denoised = reconstruction + residuals / (1 + (residuals / self.tolerance) ** 2)
        return denoised * self.scale + self.mean
