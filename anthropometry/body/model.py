"""The template mesh that all bodies share, and a body with that template's topology."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from anthropometry.body.skeleton import JOINTS, REST_ARM_DEG, SEGMENT_PARTS, SEGMENTS
from anthropometry.core.arrays import Array, Points
from anthropometry.core.capture import Sex
from anthropometry.core.mesh import Mesh
from anthropometry.models import cache_per_model_directory, get_model_path, load_model, save_model

__all__ = ["JOINTS", "REST_ARM_DEG", "SEGMENTS", "Body", "BodyModel", "load_body_model"]

MODEL_HEIGHT_CM = 170.0  # shapes are stored at one stature, and scaled
TEMPLATE_FILE = "body_template.npz"


@dataclass(frozen=True, eq=False)
class BodyModel:
    """A watertight template mesh whose vertices correspond anatomically across all bodies."""

    mean_cm: Points  # (n, 3) the average body
    faces: Array  # (m, 3)
    segments: Array  # (n,) index into SEGMENTS
    skin_weights: Array  # (n, joints) linear blend skinning weights
    joint_weights: Array  # (joints, n) each joint as a weighted mean of vertices
    anchors: dict[str, list[int]]  # vertex indices of the anatomical landmarks
    _edges: dict[tuple[str, ...], Array] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def parts(self) -> Array:
        """The `Part` of each vertex."""
        return np.array([SEGMENT_PARTS[name] for name in SEGMENTS], np.uint8)[self.segments]

    def select_vertices(self, *segments: str) -> Array:
        """Return a boolean mask of the vertices that belong to any of `segments`."""
        return np.isin(self.segments, [SEGMENTS.index(name) for name in segments])

    def edges(self, *segments: str) -> Array:
        """Return the edges (k, 2) that have a vertex in any of `segments`."""
        if segments not in self._edges:
            edges = self.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
            is_unique = edges[:, 0] < edges[:, 1]
            self._edges[segments] = edges[
                is_unique & self.select_vertices(*segments)[edges].any(axis=1)
            ]
        return self._edges[segments]

    def compute_joints(self, vertices_cm: Points) -> dict[str, Array]:
        positions = self.joint_weights @ vertices_cm.astype(np.float32)
        return dict(zip(JOINTS, positions.astype(float), strict=True))

    def save(self, directory: Path) -> None:
        names = ("mean_cm", "faces", "segments", "skin_weights", "joint_weights")
        arrays = {name: getattr(self, name) for name in names}
        save_model(directory / TEMPLATE_FILE, "body template", arrays, self.anchors)


@cache_per_model_directory
def load_body_model() -> BodyModel:
    """Load the shipped body template. The result is cached.

    Returns
    -------
    BodyModel
        The mean body `mean_cm` (13348, 3) at a stature of 170 cm, its `faces`, the index of each
        vertex's segment in `segments`, and the skinning and joint regression weights.
    """
    file = load_model(get_model_path(TEMPLATE_FILE), "body template")
    return BodyModel(**file.arrays, anchors=file.settings)


def scale_to_height(vertices_cm: Points, height_cm: float) -> Points:
    """Scale `vertices_cm` to the stature `height_cm` and translate the soles to y = 0."""
    heights = vertices_cm[:, 1]
    scaled = vertices_cm * float(height_cm / np.ptp(heights))
    scaled[:, 1] -= scaled[:, 1].min()
    return scaled


@dataclass(frozen=True, eq=False)
class Body:
    """A naked person in the rest pose: upright, feet a little apart, straight arms held out."""

    vertices_cm: Points
    sex: Sex
    height_cm: float
    weight_kg: float
    muscle: float  # rank from 0 to 1 of the slimness of the waist, at equal height and weight

    @property
    def joints_cm(self) -> Points:
        return load_body_model().joint_weights @ self.vertices_cm

    @property
    def mesh(self) -> Mesh:
        return Mesh(self.vertices_cm, load_body_model().faces)
