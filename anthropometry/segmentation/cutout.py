"""Inputs that are already masks: two-level images of either polarity, and alpha cut-outs."""

import cv2
import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.capture import Capture
from anthropometry.core.silhouette import Silhouette

MAX_SOLIDITY = 0.95  # area / convex hull area: a neck is concave, a vignette or a border is not
MIN_SIZE_FRACTION = 0.15  # of the frame's height
MIN_HOLE_HEIGHT_FRACTION = 0.04  # of the person's height: a shorter hole is a mask defect


def ready_silhouette(capture: Capture) -> Silhouette | None:
    """Extract the silhouette from an input that is already a mask.

    The largest region is kept, and its spurious holes are filled.

    Parameters
    ----------
    capture : Capture

    Returns
    -------
    Silhouette or None
        None if `capture.cutout` is None, or its largest region is too small or too convex to be
        a person.
    """
    if capture.cutout is None:
        return None
    coverage = capture.cutout.copy()
    _, mask = cv2.threshold(coverage, 127, 255, cv2.THRESH_BINARY)
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    # Outer contours and holes have opposite orientations, so their areas have opposite signs.
    areas = np.array([-cv2.contourArea(contour, oriented=True) for contour in contours])
    if not contours or not _is_person_shaped(
        main_contour := contours[int(areas.argmax())], len(mask)
    ):
        return None
    height_px = cv2.boundingRect(main_contour)[3]
    other_areas = [0.0]
    for contour, area in zip(contours, areas, strict=True):
        if area >= 0 and contour is not main_contour:
            cv2.drawContours(coverage, [contour], -1, 0, cv2.FILLED)
            other_areas.append(area)
        elif area < 0 and _is_spurious_hole(contour, main_contour, height_px):
            cv2.drawContours(coverage, [contour], -1, 255, cv2.FILLED)
    if metadata := capture.mask_metadata:
        return Silhouette(coverage, metadata.doubt, metadata.second_person, metadata.source)
    return Silhouette(coverage, second_person=float(max(other_areas) / areas.max()), source="given")


def _is_person_shaped(outline: Array, frame_height_px: int) -> bool:
    is_large = max(cv2.boundingRect(outline)[2:]) >= MIN_SIZE_FRACTION * frame_height_px
    hull_area = cv2.contourArea(cv2.convexHull(outline))
    return is_large and 0 < cv2.contourArea(outline) < MAX_SOLIDITY * hull_area


def _is_spurious_hole(hole: Array, main_contour: Array, height_px: int) -> bool:
    """Test for a mask defect. A real gap, beside an arm or between the legs, is tall and narrow."""
    _, _, width, height = cv2.boundingRect(hole)
    is_enclosed = cv2.pointPolygonTest(main_contour, hole[0, 0].tolist(), False) >= 0
    return is_enclosed and height < max(MIN_HOLE_HEIGHT_FRACTION * height_px, width)
