"""Plane curves, given as rows of (x, y)."""

import numpy as np

from anthropometry.core.arrays import Array, Points


def compute_path_length(points: Points) -> float:
    """Return the length of the open polyline through `points`.

    >>> compute_path_length(np.array([[0, 0], [3, 4], [3, 5]]))
    6.0
    """
    return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())


def clip_path(points: Points, depths: Array) -> Points:
    """Clip a polyline to the section where `depths`, one for each point, is positive.

    Its endpoints are interpolated to a depth of zero. There must be one such section.

    >>> clip_path(np.array([[0.0, 0], [4, 0], [4, 4]]), np.array([-1, 3, 1])).tolist()
    [[1.0, 0.0], [4.0, 0.0], [4.0, 4.0]]
    """
    first, last = np.flatnonzero(depths > 0)[[0, -1]]

    def interpolate_end(inner: int, outer: int) -> Points:
        if not 0 <= outer < len(points):
            return points[:0]
        fraction = depths[inner] / (depths[inner] - depths[outer])
        return points[[inner]] + fraction * (points[outer] - points[inner])

    return np.concatenate(
        [
            interpolate_end(first, first - 1),
            points[first : last + 1],
            interpolate_end(last, last + 1),
        ]
    )


def resample_ring(ring: Points, count: int) -> Points:
    """Return `count` points at equal arc-length steps along the closed curve `ring`."""
    closed = np.vstack([ring, ring[:1]])
    arc_lengths = np.append(0, np.cumsum(np.hypot(*np.diff(closed, axis=0).T)))
    positions = np.linspace(0, arc_lengths[-1], count, endpoint=False)
    return np.column_stack([np.interp(positions, arc_lengths, axis) for axis in closed.T])


def compute_perpendiculars(directions: Points) -> Points:
    """Rotate `directions` by 90° and normalise them: image-down maps to image-right."""
    rotated = directions[..., ::-1] * (1, -1)
    return rotated / np.maximum(np.linalg.norm(rotated, axis=-1, keepdims=True), 1e-12)


def compute_ring_normals(ring: Points) -> Points:
    """Return the unit normals of `ring`, outward if it runs anticlockwise on the screen."""
    return compute_perpendiculars(np.roll(ring, 1, axis=0) - np.roll(ring, -1, axis=0))


def apply(transform: Array, points: Points) -> Points:
    """Apply an affine transform to plane points: A p + t.

    Parameters
    ----------
    transform : (2, 3) array
        [A | t].
    points : (..., 2) array

    Returns
    -------
    (..., 2) array
    """
    return points @ transform[:, :2].T + transform[:, 2]
