"""Conversion of a third-party segmenter's mask to a `Silhouette`."""

import cv2
import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.capture import Capture
from anthropometry.core.errors import InputError
from anthropometry.core.silhouette import Silhouette


def convert_mask_to_silhouette(mask: Array, capture: Capture) -> Silhouette:
    """Validate `mask` and convert it to a silhouette.

    Parameters
    ----------
    mask : (H, W) array
        On the grid of `capture.image`: booleans, or numbers from 0 to 1 or from 0 to 255.
    capture : Capture
        The photo that was segmented.

    Returns
    -------
    Silhouette
        `mask` thresholded at the middle of its range. Intermediate values are kept along the
        edge, where they give its sub-pixel position.
    """
    values, shape = np.asarray(mask).squeeze(), capture.image.shape[:2]
    if values.shape != shape or values.dtype.kind not in "buif":
        actual = f"{type(mask).__name__} of shape {values.shape}"
        raise InputError(f"A segmenter must return a mask of shape {shape}, not a {actual}.")
    if not 0 <= values.min() <= values.max() <= 255:
        raise InputError("A segmenter's mask must hold values from 0 to 1, or from 0 to 255.")
    soft = np.rint(values * (255.0 if values.max() <= 1 else 1.0)).astype(np.uint8, order="C")
    _, hard = cv2.threshold(soft, 127, 255, cv2.THRESH_BINARY)
    on_edge = cv2.morphologyEx(hard, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    return Silhouette(np.where(on_edge, soft, hard))
