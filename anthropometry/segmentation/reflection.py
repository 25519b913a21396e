"""Removal of the legs' reflection in a glossy floor from a finished silhouette.

Going down, the outline widens from the ankles to the feet, and then ends. With a reflection it
narrows to a second, fainter pair of ankles, and continues.
"""

from dataclasses import replace

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from anthropometry.core.arrays import Array, Image
from anthropometry.core.silhouette import Silhouette

# Lengths are fractions of the silhouette's height.
REFLECTION_LENGTH_RANGE = 0.045, 0.3
# The network leaves out most reflections, so a short one in its outline is more often a real shoe.
MIN_NETWORK_REFLECTION_LENGTH = 0.15
FOOT_LENGTH = 0.1  # the most from an ankle to the feet's widest row
MAX_NEAR_FOOT_LENGTH = 0.15  # from the side, a second bulge within this length is the nearer foot
MIN_NEAR_FOOT_WIDENING = 0.12  # of the first bulge's width
MAX_ANKLE_RATIO = 0.73  # of an ankle's width, real or reflected, to the feet's
MAX_CONTRAST_RATIO = 0.7  # of the reflection's edges to the feet's


def remove_reflection(silhouette: Silhouette, image: Image) -> Silhouette:
    """Clear the rows below the soles, if `silhouette` includes the legs' reflection in `image`.

    Parameters
    ----------
    silhouette : Silhouette
    image : (H, W, 3) array of RGB uint8

    Returns
    -------
    Silhouette
        `silhouette` itself if it has no reflection.
    """
    left, top, width, height = silhouette.box_px
    window = np.s_[top : top + height, max(left - 2, 0) : left + width + 2]
    coverage = silhouette.coverage[window]
    if FOOT_LENGTH * height < 1 or not (foot_rows := _find_foot_rows(coverage)):
        return silhouette
    smoothed = cv2.GaussianBlur(image[window], (0, 0), height / 400)
    dx, dy = (
        np.abs(cv2.Sobel(smoothed, cv2.CV_32F, *order)).sum(axis=2) for order in ((1, 0), (0, 1))
    )
    mask = coverage > 127
    edge_strengths = np.average(dy[foot_rows], axis=1, weights=mask[foot_rows] + 1e-6)
    sole_row = foot_rows.start + int(edge_strengths.argmax())
    if silhouette.source == "network" and sole_row > (1 - MIN_NETWORK_REFLECTION_LENGTH) * height:
        return silhouette
    on_outline = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0
    real, reflected = (
        np.hypot(dx[rows], dy[rows])[on_outline[rows]].mean()
        for rows in (np.s_[2 * sole_row - height : sole_row], np.s_[sole_row + 1 :])
    )
    if reflected >= MAX_CONTRAST_RATIO * real:
        return silhouette
    trimmed = silhouette.coverage.copy()
    trimmed[top + sole_row + 1 :] = 0
    return replace(silhouette, coverage=trimmed)


def _find_foot_rows(coverage: Array) -> slice | None:
    """Return the rows from the feet's widest to the reflected ankles, or None if there are none."""
    height = len(coverage)
    widths = cv2.reduce(coverage, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32F).ravel()
    radius = round(FOOT_LENGTH * height)
    last, first = (height - round(length * height) for length in REFLECTION_LENGTH_RANGE)
    windows = sliding_window_view(np.pad(widths, radius), 2 * radius + 1)[first:last]
    is_bulge = (widths[first:last] == windows[:, radius // 2 : -radius // 2].max(axis=1)) & (
        windows[:, :radius].min(axis=1) < MAX_ANKLE_RATIO * widths[first:last]
    )
    for peak in first + np.flatnonzero(is_bulge):
        ankle = peak + int(np.argmax(widths[peak:] < MAX_ANKLE_RATIO * widths[peak]))
        widening = (widths[ankle:] - np.minimum.accumulate(widths[ankle:])).max() / widths[peak]
        has_near_foot = (
            height - ankle < MAX_NEAR_FOOT_LENGTH * height and widening > MIN_NEAR_FOOT_WIDENING
        )
        if peak < ankle < min(last, int(peak) + radius) and not has_near_foot:
            return slice(peak, ankle)
    return None
