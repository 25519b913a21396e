"""Checks that an image is large, bright and sharp enough to locate an edge to a few millimetres."""

import numpy as np

from anthropometry.core.result import Flag
from anthropometry.core.view import View
from anthropometry.geometry.curves import compute_ring_normals
from anthropometry.geometry.sampling import sample_rays
from anthropometry.quality import definitions

# Minimum heights of the person. At 300, one pixel is 2 cm of girth.
REVIEW_HEIGHT_PX, FAILURE_HEIGHT_PX = 300, 120
MIN_HIGHLIGHT_LEVEL = 50  # of 255
MAX_EDGE_WIDTH = 0.014  # of the person's height
EDGE_STEP, EDGE_STEP_COUNT = 0.002, 21


def check_image_quality(view: View) -> list[Flag]:
    return definitions.TOO_SMALL.flag_if_above(
        -view.height_px, -REVIEW_HEIGHT_PX, -FAILURE_HEIGHT_PX
    ) or check_exposure_and_blur(view)


def check_exposure_and_blur(view: View) -> list[Flag]:
    """Flag a dark or blurred photo. A saved mask stores its source photo's result."""
    if metadata := view.capture.mask_metadata:
        return [
            definition.make_flag("review")
            for definition in (definitions.TOO_DARK, definitions.BLURRED)
            if definition.code in metadata.faults
        ]
    if view.capture.cutout is not None:
        return []
    exposure_flags = definitions.TOO_DARK.flag_if(
        compute_highlight_level(view) < MIN_HIGHLIGHT_LEVEL
    )
    return exposure_flags or definitions.BLURRED.flag_if_above(
        compute_edge_width(view), MAX_EDGE_WIDTH
    )


def compute_highlight_level(view: View) -> float:
    """Return the frame's 98th-percentile level, so that dark skin or clothes are not flagged."""
    image = view.capture.image
    step = max(len(image) // 64, 1)
    return float(np.quantile(image[::step, ::step].max(axis=2), 0.98))


def compute_edge_width(view: View) -> float:
    """Return the median contrast / maximum slope of the high-contrast edges, in person heights."""
    ring = view.landmarks.outline_px[0][::4]
    steps = compute_ring_normals(ring) * EDGE_STEP * view.height_px
    colours = sample_rays(
        view.capture.image, ring - steps * EDGE_STEP_COUNT / 2, steps, EDGE_STEP_COUNT
    )
    colours = colours.astype(np.float32)
    contrast = np.linalg.norm(colours[:, -1] - colours[:, 0], axis=1)
    slope = np.linalg.norm(np.diff(colours, axis=1), axis=2).max(axis=1)
    is_high_contrast = contrast >= np.median(contrast)
    return float(np.median(contrast[is_high_contrast] / (slope[is_high_contrast] + 1))) * EDGE_STEP
