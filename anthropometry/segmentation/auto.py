"""The default segmenter: the tree cascade for a plain scene, and the network for any other."""

from dataclasses import dataclass

import cv2
import numpy as np

from anthropometry.core.capture import Capture
from anthropometry.core.silhouette import Silhouette
from anthropometry.segmentation.colour import brightness_and_tints
from anthropometry.segmentation.features import compute_colour_distance
from anthropometry.segmentation.guidance import Guidance
from anthropometry.segmentation.learned import COARSE_STAGE_COUNT, Candidate
from anthropometry.segmentation.logit_map import LogitMap
from anthropometry.segmentation.network import NetworkSegmenter
from anthropometry.segmentation.window import Pyramid, Window

THUMBNAIL_ROW_COUNT = 128
SIDE_STRIP_FRACTION = 0.2  # of the frame's width, on each side
# Thresholds on the horizontal colour gradient, in colour levels:
MIN_WEAK_GRADIENT, MIN_CLUTTER_GRADIENT, MIN_STRONG_GRADIENT = 10, 16, 50
MAX_CLUTTER_FRACTION = 0.05  # of the side strips' cells; four in five rendered plain rooms pass
MAX_WEAK_EDGE_FRACTION = 0.69  # above it, the trees are confident in one plain room in five
# Stage count -> the expected error rate above which `auto` falls back to the network. At twice
# these values, the trees sometimes confidently label the person's back as background.
MAX_EXPECTED_ERROR_RATES = {COARSE_STAGE_COUNT: 0.003, 6: 0.0022}
MIN_ERROR_PROBABILITY = 0.02  # lower values occur across the background and would accumulate


@dataclass(frozen=True, eq=False)
class AutoSegmenter:
    """Runs the trees only where `is_plain_scene`, and keeps their outline only if confident."""

    network: NetworkSegmenter

    def segment(self, capture: Capture) -> Silhouette:
        learned, guidance = self.network.learned, Guidance(capture, Pyramid(capture.image))
        if not is_plain_scene(guidance.photo):
            return self.network.segment_with_guidance(capture, guidance)
        candidates = learned.find_candidates(guidance)
        if candidates and (logit_map := self._run_fine_stages(candidates[0], guidance)):
            return learned.build_silhouette(capture, guidance, logit_map, candidates)
        return self.network.segment_with_guidance(capture, guidance, candidates)

    def _run_fine_stages(self, candidate: Candidate, guidance: Guidance) -> LogitMap | None:
        """Return the final log-odds, or None as soon as they exceed `MAX_EXPECTED_ERROR_RATES`."""
        learned, completed_count = self.network.learned, COARSE_STAGE_COUNT
        for stage_count, max_error_rate in MAX_EXPECTED_ERROR_RATES.items():
            candidate = learned.follow(candidate, guidance, slice(completed_count, stage_count))
            completed_count = stage_count
            if compute_expected_error_rate(candidate.belief) > max_error_rate:
                return None
        return learned.follow(candidate, guidance, slice(completed_count, None)).belief


def is_plain_scene(photo: Pyramid) -> bool:
    """Test for a uniform background that contrasts with the person, on a thumbnail of `photo`.

    The side strips must have few edges, and the whole frame few weak ones, which shadows and
    wall-coloured clothes cause. Only horizontal gradients count, so a skirting board has none.
    """
    colours = brightness_and_tints(photo.view(Window.whole(photo.shape, THUMBNAIL_ROW_COUNT)))
    if (strip_width := int(SIDE_STRIP_FRACTION * (colours.shape[1] - 2))) < 1:
        return False
    gradient = compute_colour_distance(colours[:, 2:], colours[:, :-2])
    side_strips = np.hstack([gradient[:, :strip_width], gradient[:, -strip_width:]])
    edges = gradient[gradient > MIN_WEAK_GRADIENT]
    return bool(
        np.mean(side_strips > MIN_CLUTTER_GRADIENT) < MAX_CLUTTER_FRACTION
        and np.sum(edges <= MIN_STRONG_GRADIENT) < MAX_WEAK_EDGE_FRACTION * len(edges)
    )


def compute_expected_error_rate(logit_map: LogitMap) -> float:
    """Return the expected mislabelled area of `logit_map` as a fraction of the foreground area.

    Cells on the outline are always uncertain, so a 3 x 3 erosion keeps only wider regions.
    """
    probability = logit_map.probability
    error_probability = cv2.erode(
        np.minimum(probability, 1 - probability), np.ones((3, 3), np.uint8)
    )
    return float(error_probability[error_probability > MIN_ERROR_PROBABILITY].sum()) / max(
        int(np.count_nonzero(probability > 0.5)), 1
    )
