"""Simulated wrong inputs: a changed aspect ratio, and a body outside the training population."""

import cv2
import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.view import Landmarks

BUMP_HALF_WIDTH = 0.085  # of the stature: an abdomen at term is about 28 cm wide


def stretch_image(image: Array, width_factor: float) -> Array:
    """Scale the width of `image` by `width_factor`, and keep its height."""
    return cv2.resize(image, None, fx=width_factor, fy=1, interpolation=cv2.INTER_LINEAR)


def add_pregnancy_bump(
    coverage: Array,
    landmarks: Landmarks,
    protrusion: float,
    half_height: float = 0.085,
    level: float = 0.35,
) -> Array:
    """Return a copy of `coverage` with an elliptical abdomen.

    Parameters
    ----------
    coverage : (H, W) array of uint8
    landmarks : Landmarks
        Of the front or side view in `coverage`.
    protrusion : float
        How far the ellipse extends beyond a side view's outline, as a fraction of the stature.
    half_height : float
        Its vertical semi-axis, as a fraction of the stature.
    level : float
        The row of its centre, from 0 at the waist to 1 at the hip.
    """
    stature_px = np.linalg.norm(landmarks["head_top"] - landmarks["sole_left"])
    x, y = (1 - level) * landmarks["waist"] + level * landmarks["hip"]
    half_width_px = BUMP_HALF_WIDTH * stature_px
    if landmarks.facing != "front":
        direction = 1 if landmarks.facing == "right" else -1
        is_inside = coverage[round(y), round(x) :: direction] > 127
        x += direction * (is_inside.argmin() + protrusion * stature_px - half_width_px)
    box = (x, y), (2 * half_width_px, 2 * half_height * stature_px), 0
    return cv2.ellipse(coverage.copy(), box, 255, cv2.FILLED, cv2.LINE_AA)
