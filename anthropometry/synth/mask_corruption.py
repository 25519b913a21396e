"""Simulated gross segmentation errors: a missing limb or hair, or included furniture or shadow."""

import cv2
import numpy as np
from numpy.random import Generator

from anthropometry.core.anatomy import Part
from anthropometry.core.arrays import Array
from anthropometry.synth.sampling import sample_key, sample_smooth_noise


def spoil(coverage: Array, parts: Array, rng: Generator) -> Array:
    """Add one or two gross segmentation errors to a mask.

    Each error removes an arm or a patch at the edge, adds a blob or a shadow, or closes the gaps
    between limbs.

    Parameters
    ----------
    coverage : (H, W) array of uint8
        255 on the person. It is not modified.
    parts : (H, W) array of uint8
        The `Part` of each pixel.
    rng : numpy.random.Generator

    Returns
    -------
    (H, W) array of uint8
    """
    corrupted, (_, top, _, height) = coverage.copy(), cv2.boundingRect(coverage)
    edge = cv2.findNonZero(cv2.Canny(coverage, 100, 200)).reshape(-1, 2)
    for _ in range(rng.integers(1, 3)):
        kind = sample_key(rng, {"arm": 2, "bite": 3, "blob": 3, "shadow": 1.5, "gap": 1.5})
        if kind == "arm":
            removed = parts == rng.choice([Part.ARM_LEFT, Part.ARM_RIGHT])
            removed[: top + round(rng.uniform(0.28, 0.48) * height)] = False
            # in a side view, the arm overlaps the body
            if cv2.boundingRect(coverage)[2] > 0.3 * height:
                corrupted[cv2.dilate(removed.view(np.uint8), np.ones((3, 3), np.uint8)) > 0] = 0
        elif kind == "gap":
            size = round(rng.uniform(0.015, 0.06) * height)
            corrupted = cv2.morphologyEx(corrupted, cv2.MORPH_CLOSE, np.ones((3, size), np.uint8))
        else:
            max_axes = (0.035, 0.08) if kind == "bite" else (0.07, 0.14)
            axes = (rng.uniform(0.2, 1, 2) * max_axes * height).astype(int).tolist()
            patch, centre = np.zeros_like(coverage), edge[rng.integers(len(edge))].tolist()
            cv2.ellipse(patch, centre, axes, rng.normal(0, 20), 0, 360, 255, -1)
            patch *= sample_smooth_noise(rng, patch.shape, height / 20) > -0.8
            if kind == "shadow":
                patch &= np.roll(coverage, round(rng.uniform(-0.03, 0.03) * height), axis=1)
            corrupted = corrupted & ~patch if kind == "bite" else corrupted | patch
    return corrupted
