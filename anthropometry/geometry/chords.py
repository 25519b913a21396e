"""Intersections of straight lines with an outline."""

import numpy as np

from anthropometry.core.arrays import Array, Points
from anthropometry.geometry.curves import compute_perpendiculars


def compute_chords(outline: list[Points], centres: Points, directions: Points) -> Array:
    """Return the endpoints of the chord through each centre, along its unit direction: (n, 2, 2).

    `outline` is a list of closed rings. A line may cross both arms and the trunk: the chord is
    the segment that contains the centre, or else the nearest one. No intersection gives NaN.
    """
    starts = np.vstack(outline)
    ends = np.vstack([np.roll(ring, -1, axis=0) for ring in outline])
    # Each vertex's signed distance from each line changes sign along an edge that crosses it.
    normals = compute_perpendiculars(directions)
    start_distances, end_distances = (
        (points[:, 0] - centres[:, :1]) * normals[:, :1]
        + (points[:, 1] - centres[:, 1:]) * normals[:, 1:]
        for points in (starts, ends)
    )
    lines, edges = np.nonzero((start_distances > 0) != (end_distances > 0))
    fractions = start_distances[lines, edges] / (start_distances - end_distances)[lines, edges]
    crossings = starts[edges] + fractions[:, None] * (ends[edges] - starts[edges])
    offsets = np.sum((crossings - centres[lines]) * directions[lines], axis=1)
    spans = np.array([_find_nearest_span(offsets[lines == line]) for line in range(len(centres))])
    return centres[:, None] + spans[:, :, None] * directions[:, None]


def _find_nearest_span(crossings: Array) -> Array:
    if len(crossings) < 2:
        return np.full(2, np.nan)
    # Crossings alternate between entering and leaving the outline.
    spans = np.sort(crossings).reshape(-1, 2)
    return spans[np.maximum(spans[:, 0], -spans[:, 1]).argmin()]
