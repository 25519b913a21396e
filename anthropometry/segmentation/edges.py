"""Histogram equalisation and Canny's edge detector."""

import cv2

from anthropometry.core.arrays import Array, Image, Mask


def equalise(image: Image, clip_limit: float = 2.0) -> Array:
    """Convert to grey and apply contrast-limited adaptive histogram equalisation (Zuiderveld 1994).

    Each level v maps to 255 cdf(v), with a separate histogram for each of 4 x 4 tiles.

    Parameters
    ----------
    image : (H, W, 3) array of RGB uint8
    clip_limit : float
        Each histogram is clipped at this multiple of its mean count, so that the noise of a plain
        wall is not amplified into edges.

    Returns
    -------
    (H, W) uint8 array
    """
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return cv2.createCLAHE(clip_limit, (4, 4)).apply(grey)


def canny_edges(grey: Array, low: float = 30, high: float = 90, sigma_px: float = 1.0) -> Mask:
    """Detect edges as gradient maxima with hysteresis thresholding (Canny 1986).

    Parameters
    ----------
    grey : (H, W) uint8 array
    low, high : float
        Thresholds on the L2 magnitude of the Sobel gradient. An edge starts above `high`, and
        continues while it stays above `low`.
    sigma_px : float
        The standard deviation of the Gaussian blur.

    Returns
    -------
    (H, W) bool array
    """
    blurred = cv2.GaussianBlur(grey, (0, 0), sigma_px)
    return cv2.Canny(blurred, low, high, L2gradient=True) > 0
