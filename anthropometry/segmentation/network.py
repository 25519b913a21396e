"""A small network supplies the data term; the graph cut and edge refinement produce the outline."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Mask
from anthropometry.core.capture import Capture
from anthropometry.core.errors import InputError
from anthropometry.core.silhouette import Silhouette
from anthropometry.learning.inference import InferenceSession
from anthropometry.models import get_model_path, load_model
from anthropometry.segmentation.cascade import CascadeStage
from anthropometry.segmentation.guidance import Guidance
from anthropometry.segmentation.learned import (
    MIN_SEPARATION,
    Candidate,
    LearnedSegmenter,
    rank_candidates,
)
from anthropometry.segmentation.logit_map import MAX_LOGIT, LogitMap, PersonBox
from anthropometry.segmentation.morphology import remove_specks
from anthropometry.segmentation.refine import make_empty_silhouette
from anthropometry.segmentation.window import Pyramid, Window

NETWORK_FILE, NETWORK_KIND = "network.npz", "network"
INPUT_ROWS, INPUT_COLUMNS = 288, 192
PADDING_LEVEL = 115  # the grey level of input pixels outside the photo
CROP_MARGIN = 0.07  # around the person in the second pass, in person heights
MIN_CROP_ZOOM = 1.1  # a crop that magnifies less is no more accurate than the full frame
MIN_PERSON_HEIGHT_FRACTION = 0.1  # of the window: less is a wall picture or a distant person
AMBIGUOUS_LOGIT_RANGE = -5, 3
AMBIGUOUS_OPENING_RADIUS = 0.015  # in person heights: removes the outline's halo and the arms
MAX_AMBIGUOUS_RATIO = 0.05  # above it the trees search too, as for 8% of rendered lone people
DETECTION_LOGIT = 2.5  # log-odds of being a person, assigned to each network candidate
# The network's output is nearly correct, so this is coarser than the cascade's last stage.
SHARPENING_STAGE = CascadeStage(rows=280, margin=0.03, logit_threshold=3)


class NetworkSegmenter:
    """Runs the network on the full frame to locate the person, and on a crop if that is finer.

    Parameters
    ----------
    learned : LearnedSegmenter
        Its last stage sharpens the network's coarse output, and its edge trees refine the outline.
    model : Path, optional
        A file from `anthropometry train network`. By default, the shipped one.
    """

    def __init__(self, learned: LearnedSegmenter, model: Path | None = None) -> None:
        self.learned, self.path = learned, model or get_model_path(NETWORK_FILE)

    @cached_property
    def _network(self) -> InferenceSession:
        """Loaded on first use, since a photo with a plain background may not need it."""
        try:
            onnx_bytes = load_model(self.path, NETWORK_KIND).arrays["onnx"]
            return InferenceSession(cv2.dnn.readNetFromONNX(onnx_bytes))
        except cv2.error as error:
            raise InputError(f"{self.path} holds a network that cannot be run.") from error

    def segment(self, capture: Capture) -> Silhouette:
        return self.segment_with_guidance(capture, Guidance(capture, Pyramid(capture.image)))

    def segment_with_guidance(
        self, capture: Capture, guidance: Guidance, tree_candidates: list[Candidate] | None = None
    ) -> Silhouette:
        """Segment `capture`, reusing `tree_candidates` if the trees' search has already run."""
        frame_window = get_full_frame_window(guidance.photo.shape)
        frame_logits = self.predict_logits(guidance.photo, frame_window)
        candidates = _extract_candidates(frame_logits, guidance)
        is_ambiguous = (
            not candidates
            or compute_ambiguous_ratio(frame_logits, candidates[0]) > MAX_AMBIGUOUS_RATIO
        )
        # The trees detect a small or a second person more reliably.
        if tree_candidates is not None:
            candidates = _merge_candidates(candidates, tree_candidates)
        elif not candidates:
            candidates = self.learned.find_candidates(guidance)
        elif is_ambiguous:
            candidates += self.learned.find_other_candidates(guidance, candidates[0])
        if not candidates:
            return make_empty_silhouette(capture)
        crop_window = get_crop_window(*candidates[0].belief.compute_bounds_px())
        zoom = frame_window.cell_px / crop_window.cell_px
        if is_ambiguous or len(candidates) > 1 or zoom > MIN_CROP_ZOOM:
            crop_logits = self.predict_logits(guidance.photo, crop_window)
        else:
            crop_logits = frame_logits
        best = Candidate(crop_logits.update_box(candidates[0].box), crop_logits, DETECTION_LOGIT)
        _, last_trees = self.learned.model.stages[-1]
        logit_map = self.learned.run_stage(best, guidance, SHARPENING_STAGE, last_trees).belief
        # The trees' errors are less correlated with `logit_map` than those of the full-frame pass.
        coarse_logits = (tree_candidates or candidates)[0].belief
        return self.learned.build_silhouette(
            capture, guidance, logit_map, candidates, "network", coarse_logits
        )

    def predict_logits(self, photo: Pyramid, window: Window) -> LogitMap:
        """Run the network on `window`, which has its input size. The output has a stride of 2."""
        (logits,) = self._network.predict(
            standardise_images(photo.view(window, fill_value=PADDING_LEVEL)[None]).copy()
        )
        output_window = replace(
            window, cell_px=2 * window.cell_px, columns=INPUT_COLUMNS // 2, rows=INPUT_ROWS // 2
        )
        return LogitMap(output_window, logits[0, 0].clip(-MAX_LOGIT, MAX_LOGIT))


def _extract_candidates(frame_logits: LogitMap, guidance: Guidance) -> list[Candidate]:
    """Return the people in the output of a full-frame pass. The first is the one to measure."""
    frame_logits = guidance.add_background_logits(frame_logits)
    candidates = [_make_candidate(frame_logits, region) for region in frame_logits.find_regions(3)]
    window = frame_logits.window
    min_height_px = MIN_PERSON_HEIGHT_FRACTION * window.rows * window.cell_px
    return rank_candidates(
        [candidate for candidate in candidates if candidate.box.height_px > min_height_px], guidance
    )


def compute_ambiguous_ratio(frame_logits: LogitMap, person: Candidate) -> float:
    """Return the area beside `person` that may be another person, as a fraction of their own.

    The network was trained on one person per photo, so it gives a second one weak log-odds.
    """
    window, box = frame_logits.window, person.box
    min_logit, max_logit = AMBIGUOUS_LOGIT_RANGE
    is_confident = person.belief.log_odds > max_logit
    is_outside = cv2.dilate(is_confident.view(np.uint8), np.ones((3, 3), np.uint8)) == 0
    x_px = window.left_px + (np.arange(window.columns) + 0.5) * window.cell_px
    is_beside = np.abs(x_px - box.axis_px) > MIN_SEPARATION * box.height_px
    ambiguous = remove_specks(
        (frame_logits.log_odds > min_logit) & is_outside & is_beside,
        radius_px=max(round(AMBIGUOUS_OPENING_RADIUS * box.height_px / window.cell_px), 1),
    )
    return int(np.count_nonzero(ambiguous)) * window.cell_px**2 / person.area_px


def _merge_candidates(primary: list[Candidate], secondary: list[Candidate]) -> list[Candidate]:
    """Append to `primary` each of `secondary` that is separate from its first candidate."""
    return primary + [
        candidate
        for candidate in secondary
        if not primary or candidate.is_separate_from(primary[0])
    ]


def _make_candidate(frame_logits: LogitMap, region: Mask) -> Candidate:
    region_logits = LogitMap(
        frame_logits.window, np.where(region, frame_logits.log_odds, -MAX_LOGIT)
    )
    return Candidate(
        PersonBox.from_mask(region, frame_logits.window), region_logits, DETECTION_LOGIT
    )


def standardise_images(images: Array) -> Array:
    """Normalise RGB `images` (n, rows, columns, 3) by ImageNet's statistics, channels first."""
    mean, std = np.array([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]], np.float32)
    # NumPy broadcasts whole rows several times faster than single pixels.
    mean_row, std_row = (np.tile(values, (images.shape[2], 1)) for values in (mean, std))
    return ((images - mean_row) / std_row).transpose(0, 3, 1, 2)


def get_full_frame_window(shape: tuple[int, ...]) -> Window:
    """Return the smallest window of the network's input size that contains the whole photo."""
    return _get_centred_window(
        shape[1] / 2, shape[0] / 2, max(shape[0] / INPUT_ROWS, shape[1] / INPUT_COLUMNS)
    )


def get_crop_window(left_px: float, top_px: float, right_px: float, bottom_px: float) -> Window:
    """Return the smallest window of the network's input size that contains a box and its margin."""
    margins_px = 2 * CROP_MARGIN * (bottom_px - top_px)
    width_px, height_px = right_px - left_px + margins_px, bottom_px - top_px + margins_px
    cell_px = max(height_px / INPUT_ROWS, width_px / INPUT_COLUMNS)
    return _get_centred_window((left_px + right_px) / 2, (top_px + bottom_px) / 2, cell_px)


def _get_centred_window(x_px: float, y_px: float, cell_px: float) -> Window:
    return Window(
        x_px - cell_px * INPUT_COLUMNS / 2,
        y_px - cell_px * INPUT_ROWS / 2,
        cell_px,
        INPUT_COLUMNS,
        INPUT_ROWS,
    )
