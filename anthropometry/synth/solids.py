"""Mesh primitives for rooms, hair, hats and draped cloth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from anthropometry.core.arrays import Array, Points
from anthropometry.core.mesh import Mesh

_RING_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
RING_NORMALS = np.column_stack(
    [np.sin(_RING_ANGLES), np.cos(_RING_ANGLES)]
)  # (x, z) of the corners of a ring


@dataclass(frozen=True, eq=False)
class Solid:
    """A mesh with texture coordinates and a material index for each vertex."""

    mesh: Mesh
    uv_cm: Points  # (n, 2)
    material: Array  # (n,) index into a list of materials


def apply_material(mesh: Mesh, material: int) -> Solid:
    """Assign `material` and texture coordinates to an upright `mesh`."""
    x, y, z = mesh.vertices_cm.T
    return Solid(mesh, np.column_stack([x + z, y]), np.full(len(x), material))


def merge_solids(solids: Sequence[Solid]) -> Solid:
    starts = np.cumsum([0] + [len(solid.material) for solid in solids[:-1]])
    vertices = np.concatenate([solid.mesh.vertices_cm for solid in solids], dtype=float)
    faces = [solid.mesh.faces + start for solid, start in zip(solids, starts, strict=True)]
    return Solid(
        Mesh(vertices, np.concatenate(faces, dtype=np.int32)),
        np.concatenate([solid.uv_cm for solid in solids]),
        np.concatenate([solid.material for solid in solids]),
    )


def build_tube(rings_cm: Array) -> Mesh:
    """Triangulate `rings_cm`, with shape (rings, corners, 3) and ordered from top to bottom."""
    index = np.arange(rings_cm.size // 3).reshape(rings_cm.shape[:2])
    next_index = np.roll(index, -1, axis=1)
    faces = [(index[:-1], index[1:], next_index[1:]), (index[:-1], next_index[1:], next_index[:-1])]
    return Mesh(rings_cm.reshape(-1, 3), np.moveaxis(np.array(faces), 1, -1).reshape(-1, 3))


def build_ellipsoid(centre_cm: ArrayLike, radii_cm: ArrayLike) -> Mesh:
    polar_angles = np.linspace(0, np.pi, 13)[:, None]
    x, z = np.sin(polar_angles) * RING_NORMALS[:, 0], np.sin(polar_angles) * RING_NORMALS[:, 1]
    sphere = np.stack(np.broadcast_arrays(x, np.cos(polar_angles), z), axis=-1)
    return build_tube(sphere * np.asarray(radii_cm) + np.asarray(centre_cm))


# For each face of a unit cube: its normal axis and two tangent axes, then its corners.
_CUBE_FACE_AXES = [(axis, (axis + 1) % 3, (axis + 2) % 3) for axis in range(3)]
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
_CUBE = np.concatenate(
    [
        np.eye(3)[across] * far + (_SQUARE if far else _SQUARE[::-1]) @ np.eye(3)[along]
        for across, *along in _CUBE_FACE_AXES
        for far in (0, 1)
    ]
)
_CUBE_FACES = (np.arange(0, 24, 4)[:, None, None] + [[0, 1, 2], [0, 2, 3]]).reshape(-1, 3)
_CUBE_UV_AXES = np.repeat([[2, 1], [0, 2], [0, 1]], 8, axis=0)


def build_box(corner_cm: ArrayLike, size_cm: ArrayLike, material: int) -> Solid:
    """Build a box from its minimum corner. Its faces share no vertices, so its edges stay sharp."""
    local = _CUBE * np.asarray(size_cm)
    uv = np.take_along_axis(local, _CUBE_UV_AXES, axis=1)
    return Solid(Mesh(local + np.asarray(corner_cm), _CUBE_FACES), uv, np.full(24, material))


def rotate_about_y(points_cm: Points, turn_deg: float) -> Points:
    """Rotate `points_cm` about the vertical axis, so that +90 degrees maps +z to +x."""
    cos, sin = np.cos(np.radians(turn_deg)), np.sin(np.radians(turn_deg))
    return points_cm @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])
