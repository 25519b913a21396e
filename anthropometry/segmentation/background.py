"""Background subtraction: a difference from the empty-room photo is the person or a shadow."""

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Image
from anthropometry.segmentation.colour import brightness_and_tints
from anthropometry.segmentation.features import compute_colour_distance
from anthropometry.segmentation.logit_map import LogitMap
from anthropometry.segmentation.window import Pyramid, Window

BACKGROUND_ROW_COUNT = 480
MIN_INLIER_COUNT = 6  # tracked corners that must agree on the camera motion
MAX_NOISE_LEVEL = 14  # in colour levels: above this, the background shows a different scene


def compute_background_logits(photo: Pyramid, background: Image) -> LogitMap | None:
    """Return per-cell foreground log-odds, or None if `background` shows a different scene."""
    window = Window.whole(photo.shape, BACKGROUND_ROW_COUNT)
    image = photo.view(window)
    reference = cv2.resize(background, image.shape[1::-1], interpolation=cv2.INTER_AREA)
    reference, valid = align_background(reference, image)
    image, reference = cv2.blur(image, (3, 3)), cv2.blur(match_exposure(reference, image), (3, 3))
    colours = brightness_and_tints(image)
    noise = (
        float(np.quantile(compute_colour_distance(colours, brightness_and_tints(reference)), 0.6))
        + 2
    )
    if noise > MAX_NOISE_LEVEL:
        return None
    # Wall-coloured clothes match in patches; only background matches over a 5 x 5 neighbourhood.
    mismatch = cv2.blur(compute_colour_distance(colours, brightness_and_tints(reference)), (5, 5))
    unchanged = np.clip(1.5 - 1.5 * mismatch / noise, 0, 1)
    # Alignment is inexact, so any colour in the background's 3 x 3 range counts as unchanged.
    kernel = np.ones((3, 3), np.uint8)
    reference = np.clip(image, cv2.erode(reference, kernel), cv2.dilate(reference, kernel))
    # So does a darkened background colour: it may be a shadow, which also shifts chroma slightly.
    shadow_gain = np.clip(
        (colours[..., 0] + 1.0) / (cv2.cvtColor(reference, cv2.COLOR_RGB2GRAY) + 1.0), 0.3, 1
    )
    shaded = brightness_and_tints((reference * shadow_gain[..., None]).astype(np.uint8))
    changed = np.clip(
        compute_colour_distance(colours, shaded) / (noise + 25 * (1 - shadow_gain)) - 1.5, 0, 2
    )
    # The blur extends the difference beyond the person's edge; erode it to avoid a width bias.
    changed = cv2.erode(changed, np.ones((5, 5), np.uint8))
    return LogitMap(window, ((changed - 1.5 * unchanged) * valid).astype(np.float32))


def align_background(background: Image, image: Image) -> tuple[Image, Array]:
    """Warp `background` onto `image`, and return it with the mask of its valid pixels."""
    source_grey, target_grey = (
        cv2.cvtColor(i, cv2.COLOR_RGB2GRAY) for i in (match_exposure(background, image), image)
    )
    transform: Array = np.eye(2, 3)
    corners = cv2.goodFeaturesToTrack(source_grey, 300, 0.01, 8)
    if corners is not None and len(corners) >= MIN_INLIER_COUNT:
        tracked_corners, is_tracked, _ = cv2.calcOpticalFlowPyrLK(
            source_grey, target_grey, corners, corners.copy()
        )
        fitted, is_inlier = cv2.estimateAffinePartial2D(
            corners, tracked_corners, ransacReprojThreshold=1
        )
        if fitted is not None and np.logical_and(is_inlier, is_tracked).sum() >= MIN_INLIER_COUNT:
            transform = fitted
    size = image.shape[1::-1]
    valid = cv2.warpAffine(np.ones(source_grey.shape, np.float32), transform, size)
    return cv2.warpAffine(
        background, transform, size, borderMode=cv2.BORDER_REPLICATE
    ), valid > 0.99


def match_exposure(background: Image, image: Image) -> Image:
    """Scale each channel of `background` by the median ratio of `image` to `background`."""
    ratios = (image[::4, ::4] + 1.0) / (background[::4, ::4] + 1.0)
    return cv2.transform(background, np.diag(np.median(ratios, axis=(0, 1))))
