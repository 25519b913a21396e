"""User strokes: the supervised graph cut of Nguyen and Nguyen, applied near each stroke."""

from dataclasses import replace

import cv2
import numpy as np
lazy from skimage.graph import MCP_Geometric  # slow to import, and rarely needed

from anthropometry.core.arrays import Array, Image, Mask
from anthropometry.core.capture import Capture
from anthropometry.core.silhouette import Silhouette
from anthropometry.segmentation.colour import brightness_and_tints
from anthropometry.segmentation.features import compute_colour_gradients, compute_geodesic_distance
from anthropometry.segmentation.graphcut import HARD_CONSTRAINT_LOGIT, graph_cut
from anthropometry.segmentation.window import Pyramid, Window

STROKE_CELLS_PER_HEIGHT = 400
STROKE_RADIUS_CELLS = 14  # about 6 cm: half a limb, so one stroke along its axis covers it
COLOUR_DECAY_DISTANCE = 25  # the geodesic distance at which a stroke's log-odds fall to 1/e
STROKE_LOGIT = 4.0  # for a pixel of the stroke's own colour
PREVIOUS_LABEL_LOGIT = 0.6  # in favour of a pixel's existing label
STROKE_SMOOTHNESS = 2.0


def apply_strokes(silhouette: Silhouette, capture: Capture) -> Silhouette:
    """Repeat the graph cut within `STROKE_RADIUS_CELLS` (about 6 cm) of the user's strokes.

    Painted pixels are hard constraints. Each stroke also adds log-odds that decay with geodesic
    colour distance (Criminisi et al. 2008), so its influence stops at an edge.

    Parameters
    ----------
    silhouette : Silhouette
    capture : Capture
        Its `hints`, (H, W) int8, are positive for foreground and negative for background.

    Returns
    -------
    Silhouette
        Unchanged beyond that radius, or if there are no strokes.
    """
    hints, coverage = capture.hints, silhouette.coverage.copy()
    if hints is None or not hints.any():
        return silhouette
    cell_px = max(
        max(cv2.boundingRect(coverage)[3], len(coverage) / 3) / STROKE_CELLS_PER_HEIGHT, 1
    )
    frame, window = (
        Window.from_image_shape(coverage.shape),
        Window.whole(coverage.shape, round(len(coverage) / cell_px)),
    )
    previous_mask = Pyramid(coverage).view(window) > 127
    stroke_values = Pyramid(hints.astype(np.float32)).view(window)
    stroke_labels = np.sign(stroke_values) * (np.abs(stroke_values) > 0.05)
    image = Pyramid(capture.image).view(window)
    updated_mask = _connect_painted_regions(
        _cut_near_strokes(image, previous_mask, stroke_labels), stroke_labels > 0, image
    )
    updated_coverage = frame.resample(updated_mask * np.uint8(255), window)
    for changed, combine in (
        (updated_mask & ~previous_mask, np.maximum),
        (previous_mask & ~updated_mask, np.minimum),
    ):
        dilated = cv2.dilate(changed.view(np.uint8), np.ones((3, 3), np.uint8))
        combine(coverage, updated_coverage, out=coverage, where=frame.resample(dilated, window) > 0)
    coverage[hints > 0], coverage[hints < 0] = 255, 0
    uncertainty_map = silhouette.doubt
    if uncertainty_map is not None:  # the user has corrected the area near the strokes
        uncertainty_map = uncertainty_map * (
            cv2.resize(_compute_distance_to(stroke_labels != 0), uncertainty_map.shape[::-1])
            > STROKE_RADIUS_CELLS / 2
        )
    return replace(silhouette, coverage=coverage, doubt=uncertainty_map)


def _cut_near_strokes(image: Image, previous_mask: Mask, stroke_labels: Array) -> Mask:
    gradients = compute_colour_gradients(brightness_and_tints(image))
    log_odds = np.where(previous_mask, HARD_CONSTRAINT_LOGIT, -HARD_CONSTRAINT_LOGIT)
    for sign in (1, -1):
        distance = _compute_distance_to(stroke_labels == sign)
        colour_distance = compute_geodesic_distance(stroke_labels == sign, *gradients) / np.float32(
            COLOUR_DECAY_DISTANCE
        )
        stroke_logits = (
            STROKE_LOGIT * np.exp(-colour_distance) * (1 - distance / STROKE_RADIUS_CELLS)
        )
        # A stroke changes labels only toward its own sign.
        conflicting = (previous_mask != (sign > 0)) & (distance < STROKE_RADIUS_CELLS)
        log_odds[conflicting] = sign * (stroke_logits[conflicting] - PREVIOUS_LABEL_LOGIT)
    return graph_cut(
        image,
        np.where(stroke_labels == 0, log_odds, HARD_CONSTRAINT_LOGIT * stroke_labels),
        STROKE_SMOOTHNESS,
    )


def _connect_painted_regions(mask: Mask, painted: Mask, image: Image) -> Mask:
    """Connect each painted region near the body to it, since a detached region would be dropped.

    The connecting path minimises the summed colour gradient.
    """
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    body = labels == np.argmax([0, *stats[1:, cv2.CC_STAT_AREA]])
    near_body = painted & ~body & (_compute_distance_to(body) < 2 * STROKE_RADIUS_CELLS)
    path = np.zeros(mask.shape, np.uint8)
    for label in np.unique(labels[near_body]):
        search = MCP_Geometric(
            1 + np.maximum(*compute_colour_gradients(image)) / COLOUR_DECAY_DISTANCE
        )
        costs, _ = search.find_costs(np.argwhere(labels == label))
        end = np.unravel_index(np.where(body, costs, np.inf).argmin(), mask.shape)
        path[tuple(np.transpose(search.traceback(end)))] = 1
    return mask | (cv2.dilate(path, np.ones((3, 3), np.uint8)) > 0)


def _compute_distance_to(region: Mask) -> Array:
    return cv2.distanceTransform((~region).view(np.uint8), cv2.DIST_L2, 5).clip(0, 1e4)
