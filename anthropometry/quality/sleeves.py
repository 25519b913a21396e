"""Detecting long sleeves from the colours of the forearms, the trunk and the face."""

import cv2
import numpy as np

from anthropometry.core.anatomy import SIDES
from anthropometry.core.arrays import Array
from anthropometry.core.view import View
from anthropometry.geometry.sampling import sample_rays

_SAMPLE_COUNT = 15
# In CIELAB units: how much nearer to the trunk's colour than to the face's a sleeve must be.
MIN_SLEEVE_CONTRAST = 10


def has_long_sleeves(front: View) -> bool:
    """Return whether both forearms have the trunk's colour and not the face's. A mask has none."""
    if front.capture.cutout is not None:
        return False
    trunk, face = _sample_lab(front, "chest", "waist"), _sample_lab(front, "head", "neck")
    forearms = [_sample_lab(front, f"forearm_{side}", f"wrist_{side}") for side in SIDES]
    return all(
        np.linalg.norm(forearm - face) - np.linalg.norm(forearm - trunk) > MIN_SLEEVE_CONTRAST
        for forearm in forearms
    )


def _sample_lab(view: View, start: str, end: str) -> Array:
    """Return the median CIELAB colour on the first three quarters of the line between landmarks."""
    start_px, end_px = view.landmarks[start], view.landmarks[end]
    step_px = 0.75 * (end_px - start_px) / _SAMPLE_COUNT
    rgb = sample_rays(view.capture.image, start_px[None], step_px[None], _SAMPLE_COUNT)
    return np.median(cv2.cvtColor(rgb.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)[0], axis=0)
