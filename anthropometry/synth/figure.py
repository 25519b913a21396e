"""Builds the dressed and posed mesh of a scene's person, in world coordinates."""

from dataclasses import dataclass, replace

import numpy as np

from anthropometry.body.model import load_body_model
from anthropometry.body.pose import compute_pose
from anthropometry.core.arrays import Array, Points
from anthropometry.core.mesh import Mesh
from anthropometry.synth.attachments import build_garments, build_headwear, build_top
from anthropometry.synth.clothes import Layer, compute_layer_depths, offset_by_layers
from anthropometry.synth.cut import sample_cut
from anthropometry.synth.scene import Scene, ViewConfig
from anthropometry.synth.solids import apply_material, merge_solids, rotate_about_y
from anthropometry.synth.stance import Stance, compute_joint_angles


@dataclass(frozen=True, eq=False)
class PosedPerson:
    mesh: Mesh
    parts: Array  # a `Part` for each vertex
    layer_depths_cm: Array  # (vertices, layers), from `clothes.compute_layer_depths`
    uv_cm: Points
    landmarks_cm: dict[str, Array]


class DressedBody:
    """A scene's body in its outfit, at rest."""

    def __init__(self, scene: Scene) -> None:
        self.body, self.outfit = scene.body, scene.outfit
        self.landmarks_cm = scene.tailoring.landmarks_cm
        self.cut = sample_cut(self.outfit, self.landmarks_cm, male=self.body.sex == "male")
        self.layer_depths_cm = compute_layer_depths(self.body, self.landmarks_cm, self.cut)
        self.vertices_cm = offset_by_layers(
            self.body, self.landmarks_cm, self.cut, self.layer_depths_cm
        )

    def apply_pose(self, view_config: ViewConfig) -> PosedPerson:
        model = load_body_model()
        stance = view_config.stance
        trunk_pose = vertices, landmarks = self._pose_body(stance)
        if (out_deg := stance.drape_arms_out) is not None:
            trunk_pose = self._pose_body(replace(stance, arms_out=(out_deg, out_deg), shrug=0))
        attachments = [
            *build_top(*trunk_pose, self.outfit, self.cut),
            *build_garments(vertices, landmarks, self.outfit, self.cut),
            *build_headwear(vertices, landmarks, self.outfit),
        ]
        skin = apply_material(Mesh(vertices, model.faces), Layer.SKIN)
        merged = merge_solids(
            [skin, *(apply_material(item.mesh, item.layer) for item in attachments)]
        )
        parts = [np.full(len(item.mesh.vertices_cm), item.part) for item in attachments]
        attachment_depths = (
            2 * np.eye(len(Layer), dtype=np.float32)[merged.material[len(vertices) :]] - 1
        )

        def transform_points(points_cm: Points) -> Points:
            x, z = view_config.position_cm
            return rotate_about_y(points_cm, view_config.turn_deg) + np.array(
                [x, self.cut.sole_cm, z]
            )

        return PosedPerson(
            Mesh(transform_points(merged.mesh.vertices_cm), merged.mesh.faces),
            np.concatenate([model.parts, *parts]).astype(np.uint8),
            np.concatenate([self.layer_depths_cm, attachment_depths]),
            merged.uv_cm,
            dict(zip(landmarks, transform_points(np.array(list(landmarks.values()))), strict=True)),
        )

    def _pose_body(self, stance: Stance) -> tuple[Points, dict[str, Array]]:
        """Return the posed vertices and landmarks, with the lowest vertex at y = 0."""
        pose = compute_pose(self.body, compute_joint_angles(stance, self.body, self.cut.heel_deg))
        vertices = pose.transform_vertices(self.vertices_cm)
        lowest = np.array([0, vertices[:, 1].min(), 0])
        moved = pose.transform_landmarks(self.landmarks_cm)
        return vertices - lowest, {name: point - lowest for name, point in moved.items()}
