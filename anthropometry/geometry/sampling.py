"""Sub-pixel sampling of an image."""

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Points


def sample_rays(image: Array, origins: Points, steps: Points, sample_count: int) -> Array:
    """Sample `image` bilinearly at origin + (i + ½) step, for each i below `sample_count`.

    The result has the shape (rays, sample_count). Samples outside the image are 0.
    """
    positions = np.arange(sample_count, dtype=np.float32) + 0.5
    origins, steps = origins.astype(np.float32), steps.astype(np.float32)
    x, y = (origins[:, axis, None] + steps[:, axis, None] * positions for axis in (0, 1))
    return cv2.remap(image, x, y, cv2.INTER_LINEAR)
