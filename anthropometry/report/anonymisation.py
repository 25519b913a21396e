"""Blurring a photo so that no face in it is recognisable."""

from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np

from anthropometry.core.anatomy import Part
from anthropometry.core.arrays import Image, Mask
from anthropometry.core.result import Flag
from anthropometry.core.view import View

# Any other warning, including one added later, may mean that the head is mislocated.
_RELIABLE_HEAD_CODES = {
    "front_only",
    "turned",
    "arms_against_body",
    "legs_together",
    "loose_clothes",
    "different_clothes",
    "shoes",
    "camera_angle",
    "no_weight",
    "no_tape",
    "tape_conflict",
}
_SUPPRESS_PHOTO_CODES = {"several_people", "not_upright"}  # another body, or a face at any position
# Fractions of the person's height, of which a face is about 0.1.
_MIN_HEAD_FRACTION = 0.17  # a chin is at about 0.13
_COARSE_CELL_FRACTION = 0.07  # leaves only a patch of colour
_UNCERTAIN_CELL_FRACTION = 0.025  # resolves an arm, but a face spans only four cells
_SHARP_MARGIN_FRACTION = 0.012  # shows the outline's alignment with the body's edge
_UNCERTAIN_MARGIN_FRACTION = 0.15  # includes an arm that the outline missed


def anonymise_view(view: View, flags: Iterable[Flag]) -> View | None:
    """Blur the head, and everything outside a margin around the outline.

    If the outline is uncertain, a face may be anywhere inside it. The body is then blurred too, at
    a finer scale that still allows the outline to be checked against it.

    Parameters
    ----------
    view : View
    flags : iterable of Flag
        The flags of the person's result.

    Returns
    -------
    View or None
        A copy with the blurred image, or None if the photo must not be shown.
    """
    warnings = [flag for flag in flags if flag.status != "ok"]
    if any(flag.status == "failed" or flag.code in _SUPPRESS_PHOTO_CODES for flag in warnings):
        return None
    landmarks, image = view.landmarks, np.ascontiguousarray(view.capture.image)
    top, sole = landmarks["head_top"][1], max(landmarks["sole_left"][1], landmarks["sole_right"][1])
    shoulders = max(landmarks["shoulder_left"][1], landmarks["shoulder_right"][1])
    chin_row = round(max(shoulders, top + _MIN_HEAD_FRACTION * (sole - top)))
    if not max(top, 0) < chin_row < sole:
        return None
    has_head = (view.parts.labels == Part.HEAD).any()
    is_uncertain = not has_head or any(flag.code not in _RELIABLE_HEAD_CODES for flag in warnings)
    # An uncertain mask may cover only part of the person, who usually spans half the frame or more.
    height_px = max(sole - top, is_uncertain * len(image) / 2)
    visible_mask = _dilate_outline_mask(
        view, (_UNCERTAIN_MARGIN_FRACTION if is_uncertain else _SHARP_MARGIN_FRACTION) * height_px
    )
    visible_mask[:chin_row] = False
    body = _blur_image(image, _UNCERTAIN_CELL_FRACTION * height_px) if is_uncertain else image
    image = np.where(
        visible_mask[..., None], body, _blur_image(image, _COARSE_CELL_FRACTION * height_px)
    )
    return replace(view, capture=replace(view.capture, image=image))


def _dilate_outline_mask(view: View, margin_px: float) -> Mask:
    outside = np.ones(view.capture.image.shape[:2], np.uint8)
    cv2.fillPoly(outside, [np.rint(ring).astype(np.int32) for ring in view.landmarks.outline_px], 0)
    return cv2.distanceTransform(outside, cv2.DIST_L2, 3) <= margin_px


def _blur_image(image: Image, cell_px: float) -> Image:
    """Average over cells of `cell_px`, which unlike a Gaussian blur is not invertible."""
    size = np.array(image.shape[1::-1])
    cell_counts = np.ceil(size / cell_px).astype(int)
    coarse = cv2.resize(image, cell_counts.tolist(), interpolation=cv2.INTER_AREA)
    return cv2.resize(coarse, size.tolist(), interpolation=cv2.INTER_CUBIC)
