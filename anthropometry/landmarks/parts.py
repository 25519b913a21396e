"""Head, torso, arms and legs, by a multi-label graph cut."""

import cv2
import numpy as np

from anthropometry.core.anatomy import Part
from anthropometry.core.arrays import Array, Mask
from anthropometry.core.view import BodyParts
from anthropometry.geometry.expansion import run_alpha_expansion
from anthropometry.landmarks.normalise import GRID_SIZE, NormalisedSilhouette
from anthropometry.landmarks.templates import Template

PARTS = np.array([part for part in Part if part != Part.BACKGROUND], np.uint8)
PART_SMOOTHNESS = 6.0


def label_parts(
    figure: NormalisedSilhouette, template: Template, smoothness: float = PART_SMOOTHNESS
) -> BodyParts:
    """Label the head, torso, arms and legs by alpha-expansion (Boykov, Veksler and Zabih 2001).

    The data cost is a cell's distance from the same part in `template`. The boundary cost is the
    squared coverage between two cells, so boundaries pass through the neck, armpits and crotch.

    Parameters
    ----------
    figure : NormalisedSilhouette
    template : Template
    smoothness : float
        The weight of the boundary cost, relative to a distance of one cell.

    Returns
    -------
    BodyParts
        A `Part` for each of 96 x 96 cells. Background cells take the nearest foreground label.
    """
    inside = figure.thumbnail >= min(0.3, figure.thumbnail.max())
    costs = np.column_stack(
        [_compute_distance_to(template.labels == part)[inside] for part in PARTS]
    )
    pairs = _find_neighbour_pairs(inside)
    boundary_weights = figure.thumbnail[inside][pairs].min(axis=0) ** 2
    labels = run_alpha_expansion(costs, pairs, smoothness * boundary_weights, max_iterations=1)
    # Foreground cells are indexed in row-major order; a background cell gets the nearest's index.
    _, nearest = cv2.distanceTransformWithLabels(
        (~inside).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    to_cell = np.vstack([figure.to_cell, (0, 0, 1)])
    return BodyParts(PARTS[labels][nearest.astype(int) - 1], inside, to_cell)


def _compute_distance_to(region: Mask) -> Array:
    return np.minimum(cv2.distanceTransform((~region).view(np.uint8), cv2.DIST_L2, 3), GRID_SIZE)


def _find_neighbour_pairs(inside: Mask) -> Array:
    """Return the indices (2, pairs) of the 4-connected pairs of foreground cells."""
    indices = np.cumsum(inside).reshape(inside.shape) - 1
    horizontal, vertical = inside[:, :-1] & inside[:, 1:], inside[:-1] & inside[1:]
    return np.hstack(
        [
            [indices[:, :-1][horizontal], indices[:, 1:][horizontal]],
            [indices[:-1][vertical], indices[1:][vertical]],
        ]
    )
