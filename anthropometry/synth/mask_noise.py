"""Simulated segmentation noise, for training methods that must tolerate an imperfect mask."""

import cv2
import numpy as np
from numpy.random import Generator

from anthropometry.core.arrays import Array
from anthropometry.synth.sampling import sample_smooth_noise

_NOMINAL_STATURE_CM = 170  # noise scales with the person's height in pixels


def degrade(coverage: Array, rng: Generator) -> Array:
    """Add typical segmentation noise to a mask.

    The edge is blurred and displaced, small holes and blobs are added, and the feet or the top of
    the head may be cropped. Half of the outputs are binarised.

    Parameters
    ----------
    coverage : (H, W) array of uint8
        255 on the person. It is not modified.
    rng : numpy.random.Generator

    Returns
    -------
    (H, W) array of uint8
    """
    left, top, width, height = cv2.boundingRect(coverage)
    px_per_cm, margin = height / _NOMINAL_STATURE_CM, height // 20
    window = np.s_[
        max(top - margin, 0) : top + height + margin, max(left - margin, 0) : left + width + margin
    ]
    crop = _perturb_edge(coverage[window], px_per_cm, rng)
    _add_blobs(crop, px_per_cm, rng)
    degraded = np.zeros_like(coverage)
    degraded[window] = crop if rng.random() < 0.5 else (crop > 127) * np.uint8(255)
    # The frame or floor crops the feet, most often the near foot in a side view.
    probability, max_cm = (0.3, 14) if width < 0.33 * height else (0.1, 4)
    if rng.random() < probability:
        degraded[top + height - round(rng.triangular(0, 0, max_cm) * px_per_cm) :] = 0
    if rng.random() < 0.05:
        degraded[: top + round(rng.uniform(0, 2) * px_per_cm)] = 0
    return degraded


def _perturb_edge(coverage: Array, px_per_cm: float, rng: Generator) -> Array:
    """Blur `coverage`, then threshold it at a spatially varying level.

    The blur rounds the armpits and crotch and erodes fingers and toes. Near an edge it also makes
    coverage proportional to distance, so a change of threshold displaces the edge.
    """
    blur_px = max(rng.uniform(0.4, 1.1) * px_per_cm, 0.8)
    blurred = cv2.GaussianBlur(coverage.astype(np.float32) / 255, (0, 0), blur_px)
    px_per_level = np.sqrt(2 * np.pi) * blur_px
    shift_cm = np.full(coverage.shape, rng.normal(0, 0.12), np.float32)
    for cell_cm, max_cm in (12, 0.2), (2.5, 0.1):
        shift_cm += rng.uniform(0, max_cm) * sample_smooth_noise(
            rng, coverage.shape, cell_cm * px_per_cm
        )
    limit_px = 0.48 * px_per_level - 0.5
    inside_px = (blurred - 0.5) * px_per_level + np.clip(shift_cm * px_per_cm, -limit_px, limit_px)
    return (np.clip(inside_px + 0.5, 0, 1) * 255).round().astype(np.uint8)


def _add_blobs(coverage: Array, px_per_cm: float, rng: Generator) -> None:
    """Draw a few random foreground and background ellipses on `coverage`, in place."""
    inside = np.argwhere(coverage[::4, ::4] > 127) * 4
    for y, x in inside[rng.integers(len(inside), size=rng.poisson(1.2))]:
        axes = np.rint(rng.uniform(0.3, 2, 2) * px_per_cm).astype(int).tolist()
        level = 255 * int(rng.random() < 0.6)
        cv2.ellipse(coverage, (int(x), int(y)), axes, rng.uniform(0, 180), 0, 360, level, -1)
