"""Random sampling helpers shared by the scene generators."""

from collections.abc import Mapping

import cv2
import numpy as np
from numpy.random import Generator

from anthropometry.core.arrays import Array


def sample_key[T](rng: Generator, weights: Mapping[T, float]) -> T:
    """Sample a key of `weights` with probability proportional to its value."""
    cumulative = np.cumsum(list(weights.values()))
    return list(weights)[np.searchsorted(cumulative, rng.uniform(0, cumulative[-1]))]


def sample_smooth_noise(rng: Generator, shape: tuple[int, ...], cell_px: float) -> Array:
    """Sample 2-D noise with a standard deviation near 1 and a correlation length of `cell_px`."""
    height, width = shape
    cells = (int(height / cell_px) + 2, int(width / cell_px) + 2)
    coarse = rng.standard_normal(cells, dtype=np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
