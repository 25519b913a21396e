"""Perspective from body proportions: a low camera lengthens the legs and shrinks the head."""

from dataclasses import dataclass

import cv2
import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.geometry.rows import (
    compute_horizontal_moments,
    is_skewed_left,
    measure_row_widths,
)
from anthropometry.learning.kernel_ridge import NamedKernelRidge
from anthropometry.models import cache_per_model_directory, get_model_path, load_model

CAMERA_FILE = "camera.npz"


@dataclass(frozen=True, eq=False)
class Perspective:
    """A bivariate normal distribution over the output of `compute_perspective`."""

    mean: Array
    covariance: Array


def compute_perspective(coverage: Array, pitch_deg: Array, focal_px: Array) -> Array:
    """Compute two perspective parameters of the figure, both invariant to cropping.

    They are the taper (the feet's magnification relative to the head's) and log(figure height /
    focal length). They form the last axis, after the broadcast of `pitch_deg` and `focal_px`.
    """
    _, top, _, height = cv2.boundingRect(coverage)
    below_axis = np.arctan((top + height / 2 - len(coverage) / 2) / focal_px)
    size = height / focal_px * np.cos(below_axis)
    taper = size * np.tan(np.clip(np.radians(pitch_deg) - below_axis, -1.4, 1.4))
    return np.stack(np.broadcast_arrays(taper, np.log(size)), axis=-1)


def extract_outline_features(coverage: Array) -> dict[str, Array]:
    """Measure the row widths about the vertical line through the centroid of `coverage`."""
    coverage = cv2.flip(coverage, 1) if is_skewed_left(coverage) else coverage
    _, top, _, height = cv2.boundingRect(coverage)
    axis_px, _ = compute_horizontal_moments(coverage)
    rows = measure_row_widths(coverage, np.array([[height, 0, axis_px], [0, height, top - 0.5]]))
    return {"area": rows["area"], "span": rows["span"] / 2}


def predict_perspective(coverage: Array) -> Perspective:
    """Predict the perspective from body proportions, by kernel ridge fitted on rendered people.

    Parameters
    ----------
    coverage : (H, W) uint8 array
        A front or side silhouette. Not empty.

    Returns
    -------
    Perspective
        The `mean` (2,) and `covariance` (2, 2) of the taper, s tan(pitch), and of log s, where s
        is figure height / focal length and the pitch is that of the ray to the figure's centre.
    """
    regression, covariance = _load_regression()
    return Perspective(
        regression.predict(extract_outline_features(coverage))["perspective"], covariance
    )


@cache_per_model_directory
def _load_regression() -> tuple[NamedKernelRidge, Array]:
    arrays = load_model(get_model_path(CAMERA_FILE), "camera").arrays
    return NamedKernelRidge.from_arrays(arrays, "proportions"), arrays["covariance"]
