"""Colour histogram models: the likelihood ratio of foreground to background for each colour."""

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Image

_LOGARITHM = np.log(np.arange(256, dtype=np.float32) + 16)  # +16 damps noise in dark pixels
_TO_CHROMA = np.array([[0, 0, 0, 0], [110, -110, 0, 128], [50, 50, -100, 128]], np.float32)

_BINS_PER_CHANNEL = 12
_LUMA_BINS = np.arange(256) * _BINS_PER_CHANNEL // 256
# Most surfaces are nearly grey, so the chroma bins are finest near zero.
_CHROMA_BINS = np.digitize(np.arange(256) - 128, [-40, -22, -12, -5, 0, 5, 11, 19, 30, 45, 70])
_BINS = np.dstack([_LUMA_BINS, _CHROMA_BINS, _CHROMA_BINS]).astype(np.uint8)


def brightness_and_tints(image: Image) -> Array:
    """Convert RGB to luma and two log-chroma planes, which are nearly invariant to shadow.

    Parameters
    ----------
    image : (H, W, 3) array of RGB uint8

    Returns
    -------
    (H, W, 3) uint8 array
        The grey level, 128 + 110 (r - g) and 128 + 50 (r + g - 2 b), where r = log(R + 16), and
        likewise g and b.
    """
    chroma = cv2.transform(cv2.LUT(image, _LOGARITHM), _TO_CHROMA)
    colours = cv2.convertScaleAbs(np.maximum(chroma, 0))
    colours[..., 0] = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return colours


def colour_bins(colours: Array) -> Array:
    """Quantise each pixel to one of 12 x 12 x 12 histogram bins.

    Parameters
    ----------
    colours : (H, W, 3) uint8 array
        From `brightness_and_tints`.

    Returns
    -------
    (H, W) int array
        Bin indices from 0 to 1727.
    """
    luma, red, yellow = cv2.split(cv2.LUT(colours, _BINS))
    return (luma.astype(np.intp) * _BINS_PER_CHANNEL + red) * _BINS_PER_CHANNEL + yellow


def colour_log_odds(
    bins: Array, foreground: Array, background: Array, band_count: int = 1
) -> Array:
    """Compute log(foreground count / background count) of each pixel's colour bin.

    Parameters
    ----------
    bins : (H, W) int array
        From `colour_bins`.
    foreground, background : (H, W) arrays
        Each pixel's weight in the two histograms: masks or probabilities.
    band_count : int
        The number of horizontal bands. A pixel uses the counts of its own band and the two
        adjacent ones only, so that dark shoes do not affect a dark shelf.

    Returns
    -------
    (H, W) float32 array
        Log-odds of foreground. Each count is smoothed by adding 0.5.
    """
    band = np.arange(len(bins))[:, None] * band_count // len(bins)
    cells = bins + band * _BINS_PER_CHANNEL**3

    def log_counts(weights: Array) -> Array:
        counts = np.bincount(
            cells.ravel(), weights.ravel(), band_count * _BINS_PER_CHANNEL**3
        ).astype(np.float32)
        return np.log(cv2.blur(counts.reshape(band_count, -1), (1, 3)) + 0.5)

    return (log_counts(foreground) - log_counts(background)).take(cells)
