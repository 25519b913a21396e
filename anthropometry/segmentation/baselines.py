"""The two textbook segmenters that serve as baselines for the learned one."""

from dataclasses import dataclass

import numpy as np

from anthropometry.core.arrays import Mask
from anthropometry.core.capture import Capture
from anthropometry.core.silhouette import Silhouette
from anthropometry.segmentation.colour import brightness_and_tints, colour_bins, colour_log_odds
from anthropometry.segmentation.edges import canny_edges, equalise
from anthropometry.segmentation.graphcut import graph_cut
from anthropometry.segmentation.guidance import Guidance
from anthropometry.segmentation.logit_map import LogitMap
from anthropometry.segmentation.morphology import (
    close_gaps,
    fill_holes,
    find_largest_regions,
    remove_specks,
)
from anthropometry.segmentation.strokes import apply_strokes
from anthropometry.segmentation.window import Pyramid, Window


@dataclass(frozen=True)
class CannySegmenter:
    """Fills the region enclosed by Canny edges. It requires a plain wall and floor."""

    rows: int = 480

    def segment(self, capture: Capture) -> Silhouette:
        window = Window.whole(capture.image.shape, self.rows)
        edges = canny_edges(equalise(Pyramid(capture.image).view(window)))
        mask = remove_specks(fill_holes(close_gaps(edges, 2)), 2)
        return _extract_largest_silhouette(mask, window, capture, "canny")


@dataclass(frozen=True)
class GraphCutSegmenter:
    """Alternates colour models and graph cuts, starting from a centred shape prior."""

    rows: int = 400
    iteration_count: int = 3
    smoothness: float = 8.0

    def segment(self, capture: Capture) -> Silhouette:
        window = Window.whole(capture.image.shape, self.rows)
        guidance = Guidance(capture, Pyramid(capture.image))
        image = guidance.photo.view(window)
        bins, edges = colour_bins(brightness_and_tints(image)), canny_edges(equalise(image))
        y, x = np.ogrid[-1 : 1 : window.rows * 1j, -1 : 1 : window.columns * 1j]
        prior = 1 - (x / 0.35) ** 2 - (y / 0.8) ** 4
        mask = prior > 0
        for _ in range(self.iteration_count):
            log_odds = colour_log_odds(bins, mask, ~mask) + 1 + 0.5 * prior
            log_odds = guidance.add_background_logits(
                LogitMap(window, log_odds.astype(np.float32))
            ).log_odds
            mask = graph_cut(image, log_odds, self.smoothness, edges)
        return _extract_largest_silhouette(mask, window, capture, "graphcut")


def _extract_largest_silhouette(
    mask: Mask, window: Window, capture: Capture, source: str
) -> Silhouette:
    (region,) = find_largest_regions(mask, 1) or [mask]
    coverage = Window.from_image_shape(capture.image.shape).resample(region * np.uint8(255), window)
    return apply_strokes(Silhouette(coverage, source=source), capture)
