"""Local triangulation of a point cloud, and orientation of its normals."""

from itertools import product

import numpy as np
from scipy.spatial import KDTree

from anthropometry.core.arrays import Array, Points

_NEIGHBOUR_COUNT = 10  # enough to surround a point on a grid with a 2:1 spacing ratio
_MAX_ANGULAR_GAP = 0.8 * np.pi  # a wider angle between two neighbours marks a boundary
_VIEW_DIRECTIONS = np.array([view for view in product((-1.0, 0.0, 1.0), repeat=3) if any(view)])
_MIN_VISIBILITY_MARGIN = 0.3  # by which one side's visibility must exceed the other's


def build_triangle_fans(points: Points, max_edge_length: float) -> Array:
    """Join each point to its neighbours in angular order on their best-fit plane.

    Parameters
    ----------
    points : (n, 3) array
        Distinct points on a surface; n > 10.
    max_edge_length : float
        More distant neighbours are not joined, which preserves holes.

    Returns
    -------
    (m, 3) array of indices
        The triangles overlap and have inconsistent winding, so use them for sampling only.
    """
    distances, neighbours = (
        result[:, 1:] for result in KDTree(points).query(points, _NEIGHBOUR_COUNT + 1)
    )
    offsets = points[neighbours] - points[:, None]
    # the two principal axes
    plane = np.linalg.eigh(offsets.transpose(0, 2, 1) @ offsets)[1][..., 1:]
    angles = np.arctan2(*(offsets @ plane).transpose(2, 0, 1))
    order = angles.argsort(axis=1)
    neighbours, angles, distances = (
        np.take_along_axis(a, order, 1) for a in (neighbours, angles, distances)
    )
    angular_gaps = (np.roll(angles, -1, axis=1) - angles) % (2 * np.pi)
    is_short = np.maximum(distances, np.roll(distances, -1, axis=1)) < max_edge_length
    centres = np.broadcast_to(np.arange(len(points))[:, None], neighbours.shape)
    return np.stack([centres, neighbours, np.roll(neighbours, -1, axis=1)], -1)[
        is_short & (angular_gaps < _MAX_ANGULAR_GAP)
    ]


def orient_normals_outward(points: Points, normals: Points, cell_size: float) -> Points:
    """Flip each normal toward the side from which its point is visible.

    Visibility is tested from 26 directions with a depth buffer. A point that is occluded, or
    equally visible from both sides, keeps its normal.

    Parameters
    ----------
    points, normals : (n, 3) arrays
    cell_size : float
        The buffer's pixel size. It must span several points, and be less than the solid's
        thickness.
    """
    signed_visibility, total_visibility = np.zeros(len(points)), np.zeros(len(points))
    for direction in _VIEW_DIRECTIONS / np.linalg.norm(_VIEW_DIRECTIONS, axis=1, keepdims=True):
        image_axes = np.linalg.svd(direction[None])[2][1:]
        depths, pixels = points @ direction, (points @ image_axes.T // cell_size).astype(int)
        pixels -= pixels.min(axis=0)
        pixel = pixels[:, 0] * (pixels[:, 1].max() + 1) + pixels[:, 1]
        nearest = np.full(pixel.max() + 1, -np.inf)
        np.maximum.at(nearest, pixel, depths)
        visibility = (depths > nearest[pixel] - cell_size) * (normals @ direction)
        signed_visibility, total_visibility = (
            signed_visibility + visibility,
            total_visibility + np.abs(visibility),
        )
    return np.where(
        (signed_visibility < -_MIN_VISIBILITY_MARGIN * total_visibility)[:, None], -normals, normals
    )
