"""Sub-pixel contours of a silhouette."""

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Points
from anthropometry.core.errors import CaptureError
from anthropometry.core.silhouette import Silhouette
from anthropometry.geometry.curves import compute_ring_normals, resample_ring
from anthropometry.geometry.sampling import sample_rays

OUTER_POINT_COUNT = 720
MIN_RING_LENGTH_PX = 40
MIN_HOLE_LENGTH_FRACTION = 0.02  # of the outer ring's length; a smaller hole is a mask defect
SEARCH_PX = 1.5
SEARCH_STEP_COUNT = 6
_NO_PERSON_ERROR = (
    "no_person",
    "Nobody was found standing whole in the picture. "
    "Retake it with head and feet in view, in good light.",
)


def require_person(silhouette: Silhouette) -> None:
    """Raise `CaptureError` if `silhouette` is empty, or under 5 pixels wide or high."""
    if min(silhouette.box_px[2:]) < MIN_RING_LENGTH_PX / 8:
        raise CaptureError(*_NO_PERSON_ERROR)


def trace_outline(silhouette: Silhouette) -> list[Points]:
    """Trace the contours of `silhouette` to sub-pixel accuracy.

    Parameters
    ----------
    silhouette : Silhouette

    Returns
    -------
    list of (n, 2) arrays
        Closed rings of evenly spaced (x, y) pixels: the outer contour (720 points), then any
        holes, such as the one that a hand on the thigh encloses between arm and trunk.

    Raises
    ------
    CaptureError
        If no contour has `MIN_RING_LENGTH_PX` pixels.
    """
    contours, hierarchy = cv2.findContours(
        silhouette.mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE
    )
    if max(map(len, contours), default=0) < MIN_RING_LENGTH_PX:
        raise CaptureError(*_NO_PERSON_ERROR)
    outer_index = int(np.argmax([cv2.contourArea(contour) for contour in contours]))
    length = len(contours[outer_index])
    holes = [
        contour
        for contour, parent in zip(contours, hierarchy[0, :, 3], strict=True)
        if parent == outer_index and len(contour) > MIN_HOLE_LENGTH_FRACTION * length
    ]
    rings = [
        resample_ring(contour[:, 0], OUTER_POINT_COUNT * len(contour) // length)
        for contour in [contours[outer_index], *holes]
    ]
    return [_snap_to_edge(ring, silhouette.coverage) for ring in rings]


def _snap_to_edge(ring: Points, coverage: Array) -> Points:
    """Move `ring` to the sub-pixel edge, whose offset is the coverage summed along each normal."""
    outward = compute_ring_normals(ring)
    step_px = 2 * SEARCH_PX / SEARCH_STEP_COUNT
    inner = ring - outward * (SEARCH_PX - 0.5)  # a traced pixel lies half a pixel inside
    covered = sample_rays(coverage, inner, outward * step_px, SEARCH_STEP_COUNT).sum(axis=1) / 255
    return inner + outward * step_px * covered[:, None]
