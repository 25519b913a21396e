"""From log-odds to a silhouette: the graph cut, edge refinement, and the uncertainty map."""

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Mask
from anthropometry.core.capture import Capture
from anthropometry.core.silhouette import Silhouette
from anthropometry.geometry.coverage import fill_rings
from anthropometry.segmentation.band import STEPS_PER_HEIGHT, Band, extract_rings
from anthropometry.segmentation.edges import canny_edges, equalise
from anthropometry.segmentation.graphcut import HARD_CONSTRAINT_LOGIT, graph_cut
from anthropometry.segmentation.guidance import Guidance
from anthropometry.segmentation.logit_map import LogitMap, sigmoid
from anthropometry.segmentation.morphology import find_largest_regions, make_disc_kernel
from anthropometry.segmentation.strokes import apply_strokes
from anthropometry.segmentation.trees import ProbeTrees
from anthropometry.segmentation.window import Window

CUT_SMOOTHNESS = 1.0
MAX_GRAPH_LOGIT = 4.5  # cells with larger absolute log-odds are excluded from the graph
DISAGREEMENT_LOGIT_FACTOR = 0.4  # scales a cell's log-odds where `coarse_logits` disagrees
# At these edge uncertainties, 0.3% and 30% of rendered edges have an error of 1 cm.
MIN_EDGE_UNCERTAINTY, MAX_EDGE_UNCERTAINTY = 0.5, 1.5
EDGE_ERROR_RADIUS = 0.02  # in person heights: the possible error of an uncertain edge


def refine_silhouette(
    capture: Capture,
    guidance: Guidance,
    logit_map: LogitMap,
    edge_trees: ProbeTrees,
    person_logit: float,
    coarse_logits: LogitMap | None = None,
) -> Silhouette:
    """Build the silhouette of the largest region in `logit_map`.

    `person_logit` is that region's log-odds of being a person. The uncertainty is increased where
    `coarse_logits`, from an earlier pass, disagrees with the mask.
    """
    mask = cut_largest_region(guidance, logit_map)
    rings = extract_rings(mask, logit_map.window)
    if not rings:
        return make_empty_silhouette(capture)
    band = Band.from_rings(rings, height_px=np.ptp(np.vstack(rings)[:, 1]))
    edge_logits = edge_trees.predict_pixel_logits(
        band.compute_feature_planes(guidance.photo, logit_map), band.get_search_cells()
    )
    coverage = fill_rings(band.refine_rings(edge_logits), capture.image.shape)
    frame = Window.whole(coverage.shape, min(len(coverage), 480))
    uncertainty_map = frame.resample(
        _compute_label_uncertainty(logit_map, mask, person_logit, coarse_logits),
        logit_map.window,
        fill_value=0,
    )
    uncertainty_map = np.maximum(
        uncertainty_map, _compute_edge_uncertainty_map(band, edge_logits, frame)
    )
    return apply_strokes(Silhouette(coverage, uncertainty_map), capture)


def make_empty_silhouette(capture: Capture) -> Silhouette:
    return apply_strokes(Silhouette(np.zeros(capture.image.shape[:2], np.uint8)), capture)


def cut_largest_region(guidance: Guidance, logit_map: LogitMap) -> Mask:
    """Run a graph cut over the cells within +-`MAX_GRAPH_LOGIT`, and return its largest region."""
    image, log_odds = guidance.photo.view(logit_map.window), logit_map.log_odds
    log_odds = np.where(
        np.abs(log_odds) < MAX_GRAPH_LOGIT, log_odds, HARD_CONSTRAINT_LOGIT * np.sign(log_odds)
    )
    mask = graph_cut(image, log_odds, CUT_SMOOTHNESS, canny_edges(equalise(image)))
    return next(iter(find_largest_regions(mask, 1)), mask)


def _compute_label_uncertainty(
    logit_map: LogitMap, mask: Mask, person_logit: float, coarse_logits: LogitMap | None
) -> Array:
    """Return twice the probability that each cell is mislabelled, clipped to 1."""
    label_logits = np.where(
        mask, np.minimum(logit_map.log_odds, 3 * person_logit), -logit_map.log_odds
    )
    if coarse_logits:
        disagreement = (coarse_logits.on(logit_map.window).log_odds > 0) != mask
        label_logits = np.where(
            disagreement,
            np.minimum(label_logits, label_logits * DISAGREEMENT_LOGIT_FACTOR),
            label_logits,
        )
    return np.minimum(2 * sigmoid(-label_logits), 1)


def _compute_edge_uncertainty_map(band: Band, edge_logits: Array, frame: Window) -> Array:
    """Map edge uncertainty onto `frame`. Log-odds can be confident where no edge is visible."""
    x, y = np.rint(frame.from_photo(np.vstack(band.rings))).astype(int).T
    levels = np.zeros((frame.rows, frame.columns), np.uint8)  # dilates faster than float32
    indices = y.clip(0, frame.rows - 1), x.clip(0, frame.columns - 1)
    levels[indices] = np.interp(
        band.compute_edge_uncertainty(edge_logits),
        (MIN_EDGE_UNCERTAINTY, MAX_EDGE_UNCERTAINTY),
        (0, 255),
    ).round()
    radius = round(EDGE_ERROR_RADIUS * STEPS_PER_HEIGHT * band.step_px / frame.cell_px)
    return cv2.dilate(levels, make_disc_kernel(max(radius, 1))) / np.float32(255)
