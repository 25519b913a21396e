"""Binary morphology and mask metrics."""

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Mask


def close_gaps(mask: Mask, radius_px: int) -> Mask:
    """Apply morphological closing: dilation, then erosion, by a disc.

    Parameters
    ----------
    mask : (H, W) bool array
    radius_px : int
        The disc's radius. Gaps narrower than the disc are filled.

    Returns
    -------
    (H, W) bool array
    """
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_CLOSE, make_disc_kernel(radius_px)) > 0


def remove_specks(mask: Mask, radius_px: int) -> Mask:
    """Apply morphological opening: erosion, then dilation, by a disc.

    Parameters
    ----------
    mask : (H, W) bool array
    radius_px : int
        The disc's radius. Regions thinner than the disc are removed.

    Returns
    -------
    (H, W) bool array
    """
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, make_disc_kernel(radius_px)) > 0


def fill_holes(mask: Mask) -> Mask:
    """Fill every background region that `mask` encloses.

    Parameters
    ----------
    mask : (H, W) bool array

    Returns
    -------
    (H, W) bool array
    """
    filled = mask.astype(np.uint8)
    contours, _ = cv2.findContours(filled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(filled, contours, -1, 1, cv2.FILLED) > 0


def find_largest_regions(mask: Mask, count: int) -> list[Mask]:
    """Return up to `count` connected components of `mask`, largest first."""
    _, labels = cv2.connectedComponents(mask.astype(np.uint8))
    by_area = 1 + np.argsort(-np.bincount(labels[labels > 0].astype(int))[1:])
    return [labels == int(label) for label in by_area[:count]]


def compute_signed_distance_px(mask: Mask) -> Array:
    """Return each pixel's distance to the boundary of `mask`: positive inside, negative outside."""
    inside, outside = (
        cv2.distanceTransform(region.astype(np.uint8), cv2.DIST_L2, 3) for region in (mask, ~mask)
    )
    return inside - outside


def make_disc_kernel(radius_px: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius_px + 1, 2 * radius_px + 1))


def iou(first: Mask, second: Mask) -> float:
    """Compute the intersection over union, |A and B| / |A or B|.

    Parameters
    ----------
    first, second : bool arrays of the same shape

    Returns
    -------
    float
        1 for equal masks, and 0 for disjoint or empty ones.
    """
    return int(np.count_nonzero(first & second)) / max(int(np.count_nonzero(first | second)), 1)
