"""Comparison of the clothes in two photos, which detects a pair that shows two different people."""

import cv2
import numpy as np

from anthropometry.core.anatomy import SIDES
from anthropometry.core.arrays import Array, Mask
from anthropometry.core.result import Flag
from anthropometry.core.view import View
from anthropometry.quality import definitions

# One person's two views rarely exceed a distance of 4; 95% of mismatched pairs exceed this.
MAX_OUTFIT_DISTANCE = 5
OUTFIT_BANDS = (("armpit", "waist"), ("waist", "crotch"), ("crotch", "knee"), ("knee", "ankle"))
COLOURS_PER_BAND = 32  # enough to hold each colour of a pattern
OUTFIT_CELLS_PER_HEIGHT = 120  # a cell of about 1.5 cm averages out weave and noise
ARM_WIDTH = 0.07  # of the height: a full upper arm
_ARM = ("shoulder", "elbow", "wrist")
LIGHTNESS_WEIGHT = 0.5  # shading changes a cloth's lightness more than its hue
# Gains between two photos: up to 1.5 stops of exposure, and a red-blue white balance shift.
_EXPOSURES = 2 ** np.linspace(-1.5, 1.5, 13)
_WHITE_BALANCE_GAINS = np.array([(1, 1, 1), (1.15, 1, 1 / 1.15), (1 / 1.15, 1, 1.15)])
_GAMMA = 2.2  # of sRGB, nearly: a gain g in light is g^(1 / 2.2) in pixel values
_GAINS = ((_EXPOSURES[:, None, None] * _WHITE_BALANCE_GAINS) ** (1 / _GAMMA)).reshape(-1, 1, 1, 3)


def check_outfit(front: View, side: View) -> list[Flag]:
    """Flag different clothes in `front` and `side`. Skip the check if either has no colours."""
    first, second = extract_outfit_colours(front), extract_outfit_colours(side)
    if first is None or second is None:
        return []
    return definitions.DIFFERENT_CLOTHES.flag_if_above(
        compute_outfit_distance(first, second), MAX_OUTFIT_DISTANCE
    )


def extract_outfit_colours(view: View) -> Array | None:
    """Sample the colours of the trunk and the legs in each band.

    Returns
    -------
    (4, 32, 3) array of RGB uint8, or None
        For each of `OUTFIT_BANDS`, colours at evenly spaced brightness quantiles. None for an
        input mask with no stored colours, or if a band has no pixels.
    """
    if view.capture.cutout is not None:
        return view.capture.mask_metadata.outfit if view.capture.mask_metadata else None
    cell_px = max(1, round(view.height_px / OUTFIT_CELLS_PER_HEIGHT))
    # Only the person's box is resized. It starts and ends on the whole frame's grid of cells.
    left, top, width, height = view.silhouette.box_px
    origin = np.array([left, top]) // cell_px
    left, top, right, bottom = cell_px * np.r_[origin, origin + np.r_[width, height] // cell_px + 2]
    image, coverage = (
        cv2.resize(
            pixels[top:bottom, left:right],
            None,
            fx=1 / cell_px,
            fy=1 / cell_px,
            interpolation=cv2.INTER_AREA,
        )
        for pixels in (view.capture.image, view.silhouette.coverage)
    )
    is_arm = _make_arm_mask(view, cell_px)[origin[1] :, origin[0] :]
    inside = (coverage == 255) & ~is_arm[: len(coverage), : coverage.shape[1]]
    colours, points_px = image[inside], (origin + np.argwhere(inside)[:, ::-1] + 0.5) * cell_px
    ranks = (np.arange(COLOURS_PER_BAND) + 0.5) / COLOURS_PER_BAND
    bands = []
    for band in OUTFIT_BANDS:
        top_px, bottom_px = (_get_landmark_y_px(view, landmark) for landmark in band)
        band_colours = colours[(top_px < points_px[:, 1]) & (points_px[:, 1] < bottom_px)]
        if not len(band_colours):
            return None
        by_brightness = np.argsort(band_colours.sum(axis=1), kind="stable")
        bands.append(band_colours[by_brightness[(ranks * len(band_colours)).astype(int)]])
    return np.array(bands)


def compute_outfit_distance(first: Array, second: Array) -> float:
    """Compute two outfits' colour distance: the maximum over bands, minimised over gains.

    In each band, every colour of one outfit is matched to the nearest of the other in CIELAB, and
    the median distance is taken. The smaller of the two directions is used, since one view may
    show what the other occludes, such as a shirt under an open jacket.

    Parameters
    ----------
    first, second : (bands, colours, 3) arrays of RGB uint8
        From `extract_outfit_colours`.

    Returns
    -------
    float
        In CIELAB units, with lightness at half weight.
    """
    # Brightening the darker photo clips it as the camera clipped the brighter one.
    first_lab, second_lab = (
        _to_weighted_lab(first * _GAINS.clip(min=1)),
        _to_weighted_lab(second * (1 / _GAINS).clip(min=1)),
    )
    squared_distances = sum(
        (first_lab[..., :, None, k] - second_lab[..., None, :, k]) ** 2 for k in range(3)
    )
    nearest = np.sqrt([np.min(squared_distances, axis=axis) for axis in (2, 3)])
    by_band = np.median(nearest, axis=-1).min(axis=0)
    return float(by_band.max(axis=1).min())


def _make_arm_mask(view: View, cell_px: int) -> Mask:
    """Mask the cells along each arm, which may be bare and overlaps the trunk in a side view."""
    cells = np.zeros(np.array(view.silhouette.coverage.shape) // cell_px + 1, np.uint8)
    for side in SIDES:
        shoulder, elbow, wrist = (view.landmarks[f"{name}_{side}"] for name in _ARM)
        fingers = wrist + 0.75 * (wrist - elbow)  # a hand is three quarters of a forearm
        line = (np.array([shoulder, elbow, wrist, fingers]) / cell_px).astype(np.int32)
        cv2.polylines(cells, [line], False, (1,), round(ARM_WIDTH * view.height_px / cell_px))
    return cells > 0


def _to_weighted_lab(colours: Array) -> Array:
    rgb = (colours / 255).clip(max=1).astype(np.float32).reshape(1, -1, 3)
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab).reshape(colours.shape)
    return lab * np.array([LIGHTNESS_WEIGHT, 1, 1], np.float32)


def _get_landmark_y_px(view: View, landmark: str) -> float:
    points = view.landmarks.points_px
    names = (landmark, f"{landmark}_left", f"{landmark}_right")
    return float(np.mean([points[name][1] for name in names if name in points]))
