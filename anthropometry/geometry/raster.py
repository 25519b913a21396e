"""A z-buffer rasteriser.

Triangles are tested in homogeneous pixel coordinates (Olano and Greer, 1997). Interpolation is
then perspective-correct, and triangles that extend behind the camera need no clipping.
"""

from dataclasses import dataclass

import numpy as np

from anthropometry.core.arrays import Array, Mask, Points
from anthropometry.core.compiled import jit_compile
from anthropometry.geometry.camera import Pinhole


@dataclass(frozen=True, eq=False)
class Raster:
    """The visible face and the inverse depth at each pixel."""

    face: Array  # (height, width) int32: the nearest face, or -1
    inverse_depth: Array  # (height, width) float32: 1 / depth in cm, or 0
    faces: Array
    homogeneous: Array

    @property
    def hit(self) -> Mask:
        return self.face >= 0

    def interpolate(self, values: Array) -> Array:
        """Interpolate (vertices, k) `values` per pixel: (height, width, k), 0 for background."""
        values = np.ascontiguousarray(values, np.float32)
        return _interpolate(self.face, self.homogeneous, self.faces, values)


def rasterise(vertices_cm: Points, faces: Array, pinhole: Pinhole) -> Raster:
    """Rasterise the faces whose winding is anticlockwise from `pinhole`."""
    homogeneous = pinhole.project_homogeneous(vertices_cm)
    faces = np.ascontiguousarray(faces, np.int32)
    face, inverse_depth = _fill_depth_buffer(homogeneous, faces, *pinhole.size_px)
    return Raster(face, inverse_depth, faces, homogeneous)


@jit_compile
def compute_vertex_normals(vertices: Points, faces: Array) -> Points:
    """Return unit vertex normals: the area-weighted mean of the adjacent faces' normals."""
    normals = np.zeros((len(vertices), 3))
    for a, b, c in faces:
        corners = _compute_edge_functions(vertices, a, b, c)
        for axis in range(3):
            twice_area = corners[0][axis] + corners[1][axis] + corners[2][axis]
            for vertex in (a, b, c):
                normals[vertex, axis] += twice_area
    return normals / (np.sqrt((normals**2).sum(axis=1)) + 1e-12).reshape(-1, 1)


_Triple = tuple[float, float, float]


@jit_compile
def _cross(points: Array, a: int, b: int) -> _Triple:
    return (
        points[a, 1] * points[b, 2] - points[a, 2] * points[b, 1],
        points[a, 2] * points[b, 0] - points[a, 0] * points[b, 2],
        points[a, 0] * points[b, 1] - points[a, 1] * points[b, 0],
    )


@jit_compile
def _compute_edge_functions(
    points: Array, a: int, b: int, c: int
) -> tuple[_Triple, _Triple, _Triple]:
    """Return the line opposite each vertex. At a pixel, they give unscaled barycentric weights."""
    return _cross(points, b, c), _cross(points, c, a), _cross(points, a, b)


@jit_compile
def _evaluate_line(line: _Triple, x: float, y: float) -> float:
    return line[0] * x + line[1] * y + line[2]


@jit_compile(error_model="numpy")
def _compute_pixel_range(
    points: Array, a: int, b: int, c: int, axis: int, size: int
) -> tuple[int, int]:
    """Return the range of pixels along `axis` that a triangle may cover."""
    if min(points[a, 2], points[b, 2], points[c, 2]) <= 0:
        return 0, size
    p, q = points[a, axis] / points[a, 2], points[b, axis] / points[b, 2]
    r = points[c, axis] / points[c, 2]
    return int(np.ceil(max(min(p, q, r), 0))), int(np.floor(min(max(p, q, r), size - 1))) + 1


@jit_compile(error_model="numpy")
def _fill_depth_buffer(points: Array, faces: Array, width: int, height: int) -> tuple[Array, Array]:
    face = np.full((height, width), -1, np.int32)
    inverse_depth = np.zeros((height, width), np.float32)
    for index in range(len(faces)):
        a, b, c = faces[index, 0], faces[index, 1], faces[index, 2]
        u, v, w = _compute_edge_functions(points, a, b, c)
        volume = u[0] * points[a, 0] + u[1] * points[a, 1] + u[2] * points[a, 2]
        if volume >= 0 or max(points[a, 2], points[b, 2], points[c, 2]) <= 0:
            continue  # back-facing, or behind the camera
        left, right = _compute_pixel_range(points, a, b, c, 0, width)
        top, bottom = _compute_pixel_range(points, a, b, c, 1, height)
        for y in range(top, bottom):
            for x in range(left, right):
                p, q, r = _evaluate_line(u, x, y), _evaluate_line(v, x, y), _evaluate_line(w, x, y)
                if max(p, q, r) <= 0 and p + q + r < inverse_depth[y, x] * volume:
                    inverse_depth[y, x] = (p + q + r) / volume
                    face[y, x] = index
    return face, inverse_depth


@jit_compile(error_model="numpy")
def _interpolate(face: Array, points: Array, faces: Array, values: Array) -> Array:
    image = np.zeros((face.shape[0], face.shape[1], values.shape[1]), np.float32)
    for (y, x), index in np.ndenumerate(face):
        if index >= 0:
            a, b, c = faces[index, 0], faces[index, 1], faces[index, 2]
            u, v, w = _compute_edge_functions(points, a, b, c)
            p, q, r = _evaluate_line(u, x, y), _evaluate_line(v, x, y), _evaluate_line(w, x, y)
            scale = 1 / (p + q + r)
            for k in range(values.shape[1]):
                image[y, x, k] = (p * values[a, k] + q * values[b, k] + r * values[c, k]) * scale
    return image
