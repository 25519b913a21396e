"""Poses a rest-pose body by linear blend skinning."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from anthropometry.body.model import Body, load_body_model
from anthropometry.body.skeleton import JOINT_PARENTS, JOINTS
from anthropometry.core.arrays import Array, Points
from anthropometry.geometry.skinning import apply_skinning, compute_joint_transforms

Angles = Mapping[str, Sequence[float] | Array]

_PARENTS = [JOINTS.index(parent) if parent else -1 for parent in JOINT_PARENTS.values()]
_LANDMARK_JOINTS = {  # the joint whose transform applies to each landmark
    "head_top": "head", "head": "head", "neck": "neck", "nape": "chest", "chest": "chest",
    "underbust": "chest", "waist": "spine", "abdomen": "spine", "hip": "pelvis", "crotch": "pelvis",
    "shoulder": "clavicle", "armpit": "clavicle", "bicep": "shoulder", "elbow": "shoulder",
    "forearm": "elbow", "wrist": "elbow", "thigh": "hip", "knee": "hip", "calf": "knee",
    "ankle": "knee", "sole": "ankle",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Pose:
    transforms: Array  # (joints, 3, 4)

    def transform_vertices(self, vertices_cm: Points) -> Points:
        """Pose the body's vertices, or a clothed copy of them."""
        return apply_skinning(vertices_cm, load_body_model().skin_weights, self.transforms)

    def transform_landmarks(self, landmarks_cm: Mapping[str, Array]) -> dict[str, Array]:
        return {
            name: self.transforms[JOINTS.index(_get_landmark_joint(name))] @ np.append(point, 1)
            for name, point in landmarks_cm.items()
        }


def compute_pose(body: Body, angles_deg: Angles) -> Pose:
    """Rotate joints by rotation vectors in degrees, about the rest pose's axes.

    Child joints inherit the transform. +z lifts a left limb outward; +x bends the spine forward and
    swings a limb backward.
    """
    return Pose(compute_pose_transforms(body.joints_cm, angles_deg))


def compute_pose_transforms(joints_cm: Points, angles_deg: Angles) -> Array:
    vectors = np.zeros((len(JOINTS), 3))
    for joint, vector in angles_deg.items():
        vectors[JOINTS.index(joint)] = vector
    return compute_joint_transforms(
        joints_cm, _PARENTS, Rotation.from_rotvec(vectors, degrees=True).as_matrix()
    )


def _get_landmark_joint(landmark: str) -> str:
    if landmark in _LANDMARK_JOINTS:
        return _LANDMARK_JOINTS[landmark]
    name, side = landmark.split("_")
    return f"{_LANDMARK_JOINTS[name]}_{side}"
