"""A multi-scale sliding-window person detector.

The trees probe pooled colour and gradient planes: aggregate channel features (Dollar et al. 2014).
"""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Image
from anthropometry.segmentation.colour import brightness_and_tints
from anthropometry.segmentation.logit_map import PersonBox
from anthropometry.segmentation.trees import ProbeTrees, extract_probe_features
from anthropometry.segmentation.window import Pyramid, Window

PERSON_HEIGHT_CELLS = 26
HEIGHT_FRACTIONS = np.geomspace(0.34, 1.0, 9)  # person height / frame height at each scale
SMALL_HEIGHT_FRACTIONS = np.geomspace(0.2, 0.3, 4)  # slowest, so searched only as a fallback
CASCADE_KEEP_FRACTION = 0.12  # scored by all trees; the best window always ranked in the top 2%
_POOL_SIZE = 4
_ORIENTATION_COUNT = 6
# The weight of each orientation bin, indexed by the gradient's angle in 256ths of a turn.
_ORIENTATION_OFFSETS = (
    np.arange(256) / 128 * _ORIENTATION_COUNT - np.arange(_ORIENTATION_COUNT)[:, None]
)
_ORIENTATION_WEIGHTS = (
    255 * (np.abs(_ORIENTATION_OFFSETS % _ORIENTATION_COUNT - 3) - 2).clip(0)
).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class SlidingWindows:
    """Every candidate window at every scale, with its probe features."""

    boxes: Array  # (n, 3): the centre's x and y, and the person's height, in pixels
    features: Array  # (probes, n)

    @classmethod
    def from_pyramid(
        cls, photo: Pyramid, probes: Array, height_fractions: Array = HEIGHT_FRACTIONS
    ) -> SlidingWindows:
        boxes, features = [], []
        for height_fraction in height_fractions:
            grid = Window.whole(photo.shape, round(PERSON_HEIGHT_CELLS / height_fraction))
            fine_grid = Window(
                0, 0, grid.cell_px / _POOL_SIZE, grid.columns * _POOL_SIZE, grid.rows * _POOL_SIZE
            )
            inset = min(PERSON_HEIGHT_CELLS // 2 - 2, (grid.rows - 1) // 2)
            cells = np.arange(inset * grid.columns, (grid.rows - inset) * grid.columns)
            features.append(
                extract_probe_features(compute_pooled_planes(photo.view(fine_grid)), probes, cells)
            )
            centres = grid.to_photo(np.column_stack(np.divmod(cells, grid.columns)[::-1])) + 0.5
            boxes.append(np.insert(centres, 2, PERSON_HEIGHT_CELLS * grid.cell_px, axis=1))
        return cls(np.vstack(boxes), np.hstack(features))


def detect(
    photo: Pyramid,
    trees: ProbeTrees,
    count: int,
    score_boxes: Callable[[Array], Array] | None = None,
    height_fractions: Array = HEIGHT_FRACTIONS,
) -> list[tuple[PersonBox, float]]:
    """Detect people by aggregate channel features (Dollar et al. 2014) and non-maximum suppression.

    Parameters
    ----------
    photo : Pyramid
    trees : ProbeTrees
        The detector, `SegmenterModel.detector`.
    count : int
        The maximum number of detections.
    score_boxes : callable, optional
        Maps (n, 3) boxes (centre x, centre y and height, in pixels) to (n,) prior log-odds.
    height_fractions : (k,) array
        The scales to search, as person height over frame height.

    Returns
    -------
    list of (PersonBox, float)
        Horizontally separated boxes with their log-odds, highest first.
    """
    windows = SlidingWindows.from_pyramid(photo, trees.probes, height_fractions)
    prior = score_boxes(windows.boxes) if score_boxes else np.zeros(len(windows.boxes))
    log_odds = trees.predict_top_logits(windows.features, prior, CASCADE_KEEP_FRACTION)
    boxes, log_odds = windows.boxes[log_odds > -np.inf], log_odds[log_odds > -np.inf]
    detections: list[tuple[PersonBox, float]] = []
    while len(boxes) and len(detections) < count:
        best_index = log_odds.argmax()
        weights = np.exp((log_odds - log_odds[best_index]) / 2) * (
            compute_box_offsets(boxes, boxes[best_index]) < 0.15
        )
        x, y, height = np.average(boxes, axis=0, weights=weights)
        detections.append(
            (PersonBox.from_axis(x, y - height / 2, height), float(log_odds[best_index]))
        )
        is_separate = np.abs(boxes[:, 0] - x) > 0.2 * height
        boxes, log_odds = boxes[is_separate], log_odds[is_separate]
    return detections


def compute_box_offsets(boxes: Array, box: Array) -> Array:
    """Return each box's largest offset from `box` in axis, top or bottom, in heights of `box`."""
    dx, dy, height_difference = np.abs(boxes - box).T
    return np.maximum(1.5 * dx, dy + height_difference / 2) / box[2]


def compute_pooled_planes(image: Image) -> list[Array]:
    """Pool colour and six gradient orientations over blocks of 4 x 4 pixels."""
    colours = brightness_and_tints(image)
    dx, dy = (cv2.split(cv2.Sobel(colours, cv2.CV_32F, *order)) for order in ((1, 0), (0, 1)))
    # The structure tensor's principal axis over three channels (Di Zenzo 1986), as a doubled angle.
    tensor_difference = sum(x * x - y * y for x, y in zip(dx, dy, strict=True))
    tensor_cross = sum(2 * x * y for x, y in zip(dx, dy, strict=True))
    energy, doubled_angle = cv2.cartToPolar(np.asarray(tensor_difference), np.asarray(tensor_cross))
    magnitude = np.sqrt(energy)
    relative = cv2.convertScaleAbs(magnitude / (cv2.blur(magnitude, (11, 11)) + 12), alpha=90)
    angle = cv2.convertScaleAbs(doubled_angle, alpha=64 / np.pi)
    oriented = [
        cv2.multiply(relative, cv2.LUT(angle, weights), scale=1 / 255)
        for weights in _ORIENTATION_WEIGHTS
    ]
    planes = [*cv2.split(colours), cv2.convertScaleAbs(magnitude, alpha=0.5), relative, *oriented]
    return [cv2.pyrDown(cv2.resize(plane, None, fx=0.5, fy=0.5)) for plane in planes]
