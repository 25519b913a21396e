"""A triangle mesh of a body."""

from dataclasses import dataclass

from anthropometry.core.arrays import Array, Points
from anthropometry.core.drawable import Drawable


@dataclass(frozen=True, eq=False)
class Mesh(Drawable):
    """A triangle mesh of a body that stands on y = 0 and faces +z, with its left hand toward +x.

    Attributes
    ----------
    vertices_cm : (n, 3) array of float
    faces : (m, 3) array of int
        Vertex indices, anticlockwise when seen from outside.
    """

    vertices_cm: Points  # (n, 3)
    faces: Array  # (m, 3), anticlockwise seen from outside
