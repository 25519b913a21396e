"""The tree cascade: each stage adds a correction to the previous stage's log-odds."""

from dataclasses import dataclass

import cv2
import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.segmentation.features import SHAPE_CELLS, compute_feature_planes
from anthropometry.segmentation.logit_map import MAX_LOGIT, LogitMap, PersonBox
from anthropometry.segmentation.window import Pyramid


@dataclass(frozen=True, eq=False)
class StageInput:
    """The feature planes and active cells that one stage's trees take."""

    logit_map: LogitMap
    planes: list[Array]
    cells: Array  # flat indices of the cells to predict

    def add_logits(self, logits: Array) -> LogitMap:
        log_odds = self.logit_map.log_odds.copy()
        log_odds.ravel()[self.cells] += logits
        return LogitMap(self.logit_map.window, np.clip(log_odds, -MAX_LOGIT, MAX_LOGIT))


@dataclass(frozen=True)
class CascadeStage:
    """The resolution and extent of one stage."""

    rows: int  # per person height
    margin: float  # around the person, in person heights
    logit_threshold: float  # cells beyond these log-odds are skipped, except near the outline

    def extract_features(
        self, photo: Pyramid, logit_map: LogitMap, box: PersonBox, shapes: Array
    ) -> StageInput:
        logit_map = logit_map.on(box.get_window(self.rows, self.margin, photo.shape))
        planes = compute_feature_planes(photo.view(logit_map.window), logit_map, box, shapes)
        kernel = np.ones((3, 3), np.uint8)
        local_max, local_min = (
            cv2.dilate(logit_map.log_odds, kernel),
            cv2.erode(logit_map.log_odds, kernel),
        )
        cells = np.flatnonzero(
            (local_max > -self.logit_threshold) & (local_min < self.logit_threshold)
        )
        return StageInput(logit_map, list(planes.values()), cells)


def first_guess(box: PersonBox, shapes: Array) -> LogitMap:
    """Initialise the cascade's log-odds with the mean shape, placed at a detection.

    Parameters
    ----------
    box : PersonBox
        A detection from `detect`, in photo pixels.
    shapes : (n, 40, 40) array
        The model's shape prototypes, as foreground probabilities.

    Returns
    -------
    LogitMap
        logit(0.015 + 0.9 m) on a square around `box`, where m is the blurred mean of `shapes`.
    """
    probability = 0.015 + 0.9 * cv2.blur(shapes.mean(axis=0), (3, 3))
    return LogitMap(box.get_square_window(SHAPE_CELLS), np.log(probability / (1 - probability)))
