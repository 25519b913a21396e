"""Initial log-odds from MediaPipe's pose network (Bazarevsky et al. 2020), then our graph cut."""

from pathlib import Path

import cv2
import numpy as np

from anthropometry.core.capture import Capture
from anthropometry.core.errors import InputError
from anthropometry.core.silhouette import Silhouette
from anthropometry.learning.inference import InferenceSession
from anthropometry.segmentation.guidance import Guidance
from anthropometry.segmentation.learned import Candidate, LearnedSegmenter
from anthropometry.segmentation.logit_map import MAX_LOGIT, LogitMap, PersonBox
from anthropometry.segmentation.refine import make_empty_silhouette
from anthropometry.segmentation.window import Pyramid, Window

_INPUT_SIZE = 256
_OUTPUTS = ("Identity", "Identity_1", "Identity_2")  # landmarks, presence, mask
# The two landmarks that define the next crop.
_HIP_CENTRE_INDEX, _SCALE_POINT_INDEX = 33, 34


class PoseSegmenter:
    """Runs `pose_landmark_full.tflite`, which is neither shipped nor downloaded."""

    def __init__(self, model: Path, learned: LearnedSegmenter) -> None:
        self.learned = learned
        try:
            self.network = InferenceSession(cv2.dnn.readNetFromTFLite(np.fromfile(model, np.uint8)))
            self._run_network(Pyramid(np.zeros((8, 8, 3), np.uint8)), _get_square_window(4, 4, 8))
        except (OSError, cv2.error, ValueError) as error:
            message = f"{model} cannot be read as MediaPipe's pose_landmark_full.tflite."
            raise InputError(message) from error

    def segment(self, capture: Capture) -> Silhouette:
        guidance = Guidance(capture, Pyramid(capture.image))
        # The network expects a crop around one person, which the trees' search supplies.
        candidates = self.learned.find_candidates(guidance)
        height, width = capture.image.shape[:2]
        box = candidates[0].box if candidates else PersonBox.from_axis(width / 2, 0, height)
        logit_map, presence = self.predict_two_pass(guidance.photo, box)
        if presence < 0.5:
            return make_empty_silhouette(capture)
        seed = Candidate(logit_map.update_box(box), logit_map, detection_logit=MAX_LOGIT)
        best = self.learned.follow(seed, guidance, slice(-1, None))
        return self.learned.build_silhouette(
            capture, guidance, best.belief, [seed, *candidates[1:]], "pose"
        )

    def predict_two_pass(self, photo: Pyramid, box: PersonBox) -> tuple[LogitMap, float]:
        """Return the log-odds and presence probability on the crop that a first pass selects."""
        _, window, _ = self._run_network(photo, box.get_square_window(_INPUT_SIZE))
        logit_map, _, presence = self._run_network(photo, window)
        return logit_map, presence

    def _run_network(self, photo: Pyramid, window: Window) -> tuple[LogitMap, Window, float]:
        """Return the log-odds on `window`, the next crop, and the presence probability."""
        blob = cv2.dnn.blobFromImage(photo.view(window, fill_value=0), 1 / 255)
        landmarks, presence, mask = self.network.predict(blob, _OUTPUTS)
        hips, scale_point = window.to_photo(
            landmarks.reshape(39, 5)[[_HIP_CENTRE_INDEX, _SCALE_POINT_INDEX], :2]
        )
        side_px = max(2.5 * float(np.linalg.norm(scale_point - hips)), 8)
        logit_map = LogitMap(
            window, mask.reshape(_INPUT_SIZE, _INPUT_SIZE).clip(-MAX_LOGIT, MAX_LOGIT)
        )
        return logit_map, _get_square_window(hips[0], hips[1], side_px), presence.item()


def _get_square_window(x_px: float, y_px: float, side_px: float) -> Window:
    return Window(
        x_px - side_px / 2, y_px - side_px / 2, side_px / _INPUT_SIZE, _INPUT_SIZE, _INPUT_SIZE
    )
