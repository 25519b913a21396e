"""Tape girths of a mesh: the perimeter of the convex hull of a plane section.

After Yan and Kämäräinen (2021, section 3.3). A surface is its vertices and a list of edges, so
that a limb can be measured separately from the parts that touch it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from anthropometry.core.arrays import Array, Points
from anthropometry.core.compiled import jit_compile

_TILT_STEP_RAD = 0.15  # the trial tilt of a cutting plane, and half of its maximum rotation
_STATION_COUNT = 9  # cutting planes per limb


@dataclass(frozen=True, eq=False)
class Surface:
    """A mesh, or a part of one, whose girths are measured on plane sections.

    A girth is the perimeter of a section's convex hull (Yan and Kämäräinen 2021, section 3.3).

    Attributes
    ----------
    vertices : (n, 3) float64 array
        Girths are in the unit of these coordinates.
    edges : (k, 2) int array
        Indices into `vertices`. Only these edges are intersected.
    """

    vertices: Points  # (n, 3) float64
    edges: Array  # (k, 2) indices of vertices

    def compute_loop(self, point: Array, normal: Array) -> Points:
        """Return the convex hull (n, 3) of a plane section; empty if there is no intersection."""
        return _compute_section_hull(self.vertices, self.edges, point, normal)

    def girth(self, point: Array, normal: Array) -> float:
        """Return the perimeter of the hull in the plane through `point` with `normal`."""
        return perimeter(self.compute_loop(point, normal))

    def find_min_girth_normal(self, point: Array, initial_normal: Array) -> Array:
        """Find the normal near `initial_normal` that minimises the girth: the limb's axis."""
        normal = initial_normal / np.linalg.norm(initial_normal)
        for axis in _compute_plane_axes(normal):
            low, middle, high = (
                self.girth(point, normal + t * axis) for t in (-_TILT_STEP_RAD, 0, _TILT_STEP_RAD)
            )
            vertex_offset = (low - high) / max(2 * (low - 2 * middle + high), 1e-9)
            normal = normal + _TILT_STEP_RAD * min(max(vertex_offset, -2), 2) * axis
        return normal / np.linalg.norm(normal)

    def section(self, point: Array, normal: Array) -> Points:
        """Return the unordered points (n, 3) at which a plane intersects the edges."""
        return _intersect_edges(self.vertices, self.edges, point, normal)


def compute_hull_path(section: Points, start: Array, end: Array, toward: Array) -> Points:
    """Return a taut tape's path over `section`, on the side that faces `toward`.

    It is the convex hull of the points on that side of the chord from `start` to `end`.
    """
    chord = end - start
    outward = toward - chord * (toward @ chord) / (chord @ chord)
    chord_positions, heights = (
        (section - start) @ chord / (chord @ chord),
        (section - start) @ outward,
    )
    is_candidate = (chord_positions > 1e-6) & (chord_positions < 1 - 1e-6) & (heights > 1e-6)
    hull = _compute_convex_hull(
        np.r_[0, 1, chord_positions[is_candidate]], np.r_[0, 0, heights[is_candidate]]
    )
    # The hull runs from the start along the chord, and then back over the section.
    return np.vstack([start, end, section[is_candidate]])[np.roll(hull, -1)[::-1]]


def sample_stations(start: Array, end: Array) -> Points:
    """Return evenly spaced points from `start` to `end`, at which a girth search cuts sections."""
    return start + np.linspace(0, 1, _STATION_COUNT)[:, None] * (end - start)


def compute_planar_hull(points: Points) -> Points:
    """Project `points` onto their best-fit plane, and return their convex hull in it."""
    centre = points.mean(axis=0)
    axes = np.linalg.svd(points - centre, full_matrices=False)[2][:2]
    projected = (points - centre) @ axes.T
    return (
        centre
        + projected[_compute_convex_hull(projected[:, 0].copy(), projected[:, 1].copy())] @ axes
    )


@jit_compile
def perimeter(loop: Points) -> float:
    """Compute the length of a closed polygon: Σ |p_i - p_(i-1)|, including the closing edge.

    Parameters
    ----------
    loop : (n, 3) array
        The vertices in order.

    Returns
    -------
    float
        In the unit of `loop`; 0 if it is empty.
    """
    total = 0.0
    for i in range(len(loop)):
        a, b = loop[i - 1], loop[i]
        total += np.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2)
    return total


@jit_compile
def compute_volume(vertices: Points, faces: Array) -> float:
    """Return the volume of a closed mesh: the sum of the signed tetrahedra on its faces."""
    total = 0.0
    for face in faces:
        a, b, c = vertices[face[0]], vertices[face[1]], vertices[face[2]]
        for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
            total += a[i] * (b[j] * c[k] - b[k] * c[j])
    return total / 6


@jit_compile
def _compute_plane_axes(normal: Array) -> tuple[Array, Array]:
    least_aligned = np.zeros(3)
    least_aligned[np.argmin(np.abs(normal))] = 1.0
    u = np.cross(normal, least_aligned)
    v = np.cross(normal, u)
    return u / np.sqrt(_dot(u, u)), v / np.sqrt(_dot(v, v))


@jit_compile
def _dot(a: Array, b: Array) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@jit_compile
def _compute_section_hull(vertices: Points, edges: Array, point: Array, normal: Array) -> Points:
    u, v = _compute_plane_axes(normal)
    crossings = _intersect_edges(vertices, edges, point, normal)
    return crossings[_compute_convex_hull(_dot(crossings.T, u), _dot(crossings.T, v))]


@jit_compile
def _intersect_edges(vertices: Points, edges: Array, point: Array, normal: Array) -> Points:
    """Return the points at which a plane intersects `edges`."""
    plane_offset = _dot(point, normal)
    x, y, z = normal
    crossings, count = np.empty((len(edges), 3)), 0
    for edge in range(len(edges)):
        a, b = edges[edge, 0], edges[edge, 1]
        distance_a = vertices[a, 0] * x + vertices[a, 1] * y + vertices[a, 2] * z - plane_offset
        distance_b = vertices[b, 0] * x + vertices[b, 1] * y + vertices[b, 2] * z - plane_offset
        if (distance_a > 0) != (distance_b > 0):
            fraction = distance_a / (distance_a - distance_b)
            for axis in range(3):
                crossings[count, axis] = (
                    vertices[a, axis] * (1 - fraction) + vertices[b, axis] * fraction
                )
            count += 1
    return crossings[:count]


@jit_compile
def _compute_convex_hull(x: Array, y: Array) -> Array:
    """Return the indices of the convex hull, in order, by Andrew's monotone chain."""
    order = np.argsort(x + 1e-7 * y)  # y breaks ties in x
    hull, size = np.empty(2 * len(x), np.int64), 0
    for sweep in (order, order[::-1].copy()):
        first = size
        for c in sweep:
            while size >= first + 2:
                a, b = hull[size - 2], hull[size - 1]
                if (x[b] - x[a]) * (y[c] - y[a]) > (y[b] - y[a]) * (x[c] - x[a]):
                    break
                size -= 1
            hull[size] = c
            size += 1
        size = max(size - 1, 0)  # each half ends where the other begins
    return hull[:size]
