"""User-supplied evidence for one photo, in a form that every cascade stage can use."""

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Points
from anthropometry.core.capture import Capture
from anthropometry.segmentation.background import compute_background_logits
from anthropometry.segmentation.logit_map import MAX_LOGIT, LogitMap
from anthropometry.segmentation.window import Pyramid, Window


class Guidance:
    """A photo with its optional evidence: strokes that select a person, and a background photo.

    With neither, its methods leave every score unchanged.

    Parameters
    ----------
    capture : Capture
        Its `hints` and `background` are used if present.
    photo : Pyramid
        The pyramid of `capture.image`.

    Attributes
    ----------
    photo : Pyramid
    strokes : Pyramid or None
        Of `capture.hints`: positive for foreground and negative for background.
    background_logits : LogitMap or None
        From background subtraction. None if there is no background photo of the same scene.
    """

    def __init__(self, capture: Capture, photo: Pyramid) -> None:
        self.photo = photo
        self.strokes = None if capture.hints is None else Pyramid(capture.hints.astype(np.float32))
        background = capture.background
        self.background_logits = (
            None if background is None else compute_background_logits(photo, background)
        )

    def get_stroke_sign(self, logit_map: LogitMap) -> float:
        """Return the sign (1, -1 or 0) of the summed strokes over the foreground of `logit_map`."""
        if self.strokes is None:
            return 0
        return float(np.sign(self.strokes.view(logit_map.window)[logit_map.log_odds > 0].sum()))

    def score_boxes(self, boxes: Array) -> Array:
        """Return prior log-odds for `boxes`, from background subtraction over each one's trunk."""
        if self.background_logits is None:
            return np.zeros(len(boxes))
        window = Window.whole(self.photo.shape, 120)
        centres, half_sizes = (
            window.from_photo(boxes[:, :2]),
            boxes[:, 2:] / window.cell_px * (0.08, 0.4),
        )
        return 2 * _compute_box_means(
            window.resample(self.background_logits.log_odds, self.background_logits.window),
            centres,
            half_sizes,
        )

    def add_background_logits(self, logit_map: LogitMap) -> LogitMap:
        """Add the background-subtraction log-odds, if any, to `logit_map`."""
        if self.background_logits is None:
            return logit_map
        resampled = logit_map.window.resample(
            self.background_logits.log_odds, self.background_logits.window
        )
        return LogitMap(
            logit_map.window, (logit_map.log_odds + resampled).clip(-MAX_LOGIT, MAX_LOGIT)
        )


def _compute_box_means(values: Array, centres: Points, half_sizes: Array) -> Array:
    integral = cv2.integral(values.astype(np.float64))
    corners = np.rint([centres - half_sizes, centres + half_sizes + 1]).clip(0, values.shape[::-1])
    (left, top), (right, bottom) = corners.astype(int).transpose(0, 2, 1)
    total = (
        integral[bottom, right]
        - integral[top, right]
        - integral[bottom, left]
        + integral[top, left]
    )
    return total / np.maximum((right - left) * (bottom - top), 1)
