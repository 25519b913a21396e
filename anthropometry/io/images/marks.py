"""Extracting segmentation input from an image: a binary mask, or painted strokes."""

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Image
from anthropometry.core.errors import CaptureError

_MAX_MIDTONE_FRACTION = 0.04  # of the pixels: smoothing or JPEG leaves some between the levels
_MIN_STROKE_CONTRAST = 50


def extract_binary_cutout(pixels: Array) -> Array | None:
    """Scale a two-level image to 0-255, with 0 on most of its border. Return None for a photo."""
    levels = _find_two_levels(_to_grey(np.ascontiguousarray(pixels[::8, ::8])))
    if levels is None:
        return None
    dark, light = levels
    cutout = _to_grey(pixels)
    if levels != (0, 255):
        lookup_table = np.interp(np.arange(256), (dark, light), (0, 255))
        cutout = cv2.LUT(cutout, lookup_table.round().astype(np.uint8))
    # In a photo of a dark figure by a white wall, the midtones form patches, not thin edges.
    midtones = cv2.inRange(cutout, (32,), (223,))
    if cv2.hasNonZero(midtones) and cv2.hasNonZero(cv2.erode(midtones, np.ones((7, 7), np.uint8))):
        return None
    border = np.concatenate([cutout[0], cutout[-1], cutout[:, 0], cutout[:, -1]])
    return 255 - cutout if border.mean() > 127 else cutout


def _to_grey(pixels: Array) -> Array:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def _find_two_levels(grey: Array) -> tuple[int, int] | None:
    """Return the dark and the light level if nearly every pixel has one of them, or else None."""
    counts = np.bincount(grey.ravel(), minlength=256)
    midpoint = (int(grey.min()) + int(grey.max()) + 1) // 2
    if not counts[:midpoint].any():
        return None
    dark, light = int(counts[:midpoint].argmax()), midpoint + int(counts[midpoint:].argmax())
    distance = np.abs(np.arange(256)[:, None] - (dark, light)).min(axis=1)
    midtone_count = counts[distance > (light - dark) / 32].sum()
    return (dark, light) if midtone_count <= _MAX_MIDTONE_FRACTION * grey.size else None


def extract_strokes(photo: Image, painted: Image, filename: str) -> Array:
    """Return 1 where `painted` has green strokes, -1 where red, and 0 where it equals `photo`."""
    height, width = photo.shape[:2]
    if abs(painted.shape[1] / painted.shape[0] * height / width - 1) > 0.01:
        message = (
            f"{filename} has another shape than its photo. Paint on an upright, uncropped copy."
        )
        raise CaptureError("bad_hint", message)
    painted = cv2.resize(painted, (width, height), interpolation=cv2.INTER_AREA)
    changed = np.maximum.reduce(cv2.split(cv2.absdiff(photo, painted))) > _MIN_STROKE_CONTRAST
    red, green, blue = (channel.astype(np.int16) for channel in cv2.split(painted))
    strokes = np.zeros((height, width), np.int8)
    for value, dominance in (
        (1, green - np.maximum(red, blue)),
        (-1, red - np.maximum(green, blue)),
    ):
        stroke = (changed & (dominance > _MIN_STROKE_CONTRAST)).astype(np.uint8)
        # Resampling leaves noise along the edges of red or green objects; a stroke is wider.
        kernel = np.ones((2, 2), np.uint8)
        strokes[cv2.dilate(cv2.erode(stroke, kernel), kernel, anchor=(0, 0)) > 0] = value
    return strokes
