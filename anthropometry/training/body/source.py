"""Bodies of the open anny model, in our frame and rest pose. Needs the `train` extra."""

from collections.abc import Mapping

import anny
import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from anthropometry.body.skeleton import JOINTS, REST_ARM_DEG
from anthropometry.core.arrays import Array, Points
from anthropometry.geometry.skinning import apply_skinning, compute_joint_transforms

# The anny bone that starts at each of our joints. Other bones map to their nearest such ancestor.
_ANNY_BONES = {
    "pelvis": "root", "spine": "spine04", "chest": "spine02", "neck": "neck01", "head": "head",
    "clavicle": "clavicle", "shoulder": "upperarm01", "elbow": "lowerarm01", "wrist": "wrist",
    "hip": "upperleg01", "knee": "lowerleg01", "ankle": "foot",
}  # fmt: skip
_ANNY_TO_MODEL_FRAME_CM = 100 * np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
# An adult with flat ears, and as if in a bra, which is how a bust is measured.
_ADULT_SETTINGS = {"age": 0.8, "firmness": 0.9, "ear-flap-incr": -0.5, "ear-wing-incr": -0.5}

# The rest pose of the left side: bone -> (the bone at its tip, its target direction).
_ARM_DIRECTION = np.array([np.sin(np.radians(REST_ARM_DEG)), -np.cos(np.radians(REST_ARM_DEG)), 0])
_FINGER_DIRECTION = _ARM_DIRECTION + np.array([-0.2, -0.1, 0])
_REST_DIRECTIONS = {
    "upperarm01": ("lowerarm01", _ARM_DIRECTION),
    "lowerarm01": ("wrist", _ARM_DIRECTION),
    "wrist": ("finger3-1", _ARM_DIRECTION),
    "finger1-1": ("finger1-3", _FINGER_DIRECTION + np.array([-0.2, -0.1, 0.4])),
    **{f"finger{digit}-1": (f"finger{digit}-2", _FINGER_DIRECTION) for digit in range(2, 6)},
    "upperleg01": ("lowerleg01", np.array([-0.01, -1, 0.0])),
    "lowerleg01": ("foot", np.array([0.02, -1, -0.07])),  # people stand leaning a little forward
}


class AnnySource:
    """The anny skin mesh, without the disconnected eyes and tongue, reposed with straight limbs."""

    def __init__(self) -> None:
        self._anny = anny.Anny(
            skinning_method="lbs",
            local_changes="default",
            phenotypes="all",
            extrapolate_phenotypes=True,
        )
        self._bones = list(self._anny.bone_labels)
        self._parents = [int(parent) for parent in self._anny.bone_parents]
        self._vertex_indices, self.faces = _extract_largest_component(self._anny.faces.numpy())
        self._bone_weights = np.zeros((len(self._vertex_indices), len(self._bones)))
        np.add.at(
            self._bone_weights,
            (
                np.arange(len(self._vertex_indices))[:, None],
                self._anny.vertex_bone_indices.numpy()[self._vertex_indices],
            ),
            self._anny.vertex_bone_weights.numpy()[self._vertex_indices],
        )
        self._joint_bones = [self._bones.index(_get_bone_name(joint)) for joint in JOINTS]
        self._rotations = self._compute_rest_rotations(self._build_unposed_body({})[1])

    def build_body(self, settings: Mapping[str, float]) -> tuple[Points, Points]:
        """Return vertices and joints in cm for `settings`: phenotypes and bilateral changes."""
        vertices, bones = self._build_unposed_body(settings)
        motions = compute_joint_transforms(bones, self._parents, self._rotations)
        joints = apply_skinning(bones, np.eye(len(bones)), motions)[self._joint_bones]
        return apply_skinning(vertices, self._bone_weights, motions), joints

    def compute_skin_weights(self) -> Array:
        """Return (n, joints) weights, adding each bone's to its nearest ancestor in `JOINTS`."""
        weights = np.zeros((len(self._vertex_indices), len(JOINTS)))
        for bone in range(len(self._bones)):
            ancestor = bone
            while ancestor not in self._joint_bones:
                ancestor = self._parents[ancestor]
            weights[:, self._joint_bones.index(ancestor)] += self._bone_weights[:, bone]
        return weights

    def _build_unposed_body(self, settings: Mapping[str, float]) -> tuple[Points, Points]:
        phenotypes, changes = {}, {}
        for name, value in {**_ADULT_SETTINGS, **settings}.items():
            if name in self._anny.phenotype_labels:
                phenotypes[name] = value
            elif name in self._anny.local_change_labels:
                changes[name] = value
            else:
                changes |= {f"l-{name}": value, f"r-{name}": value}
        output = self._anny(phenotype_kwargs=phenotypes, local_changes_kwargs=changes)
        vertices = output["rest_vertices"][0].numpy()[self._vertex_indices]
        return vertices @ _ANNY_TO_MODEL_FRAME_CM, output["rest_bone_heads"][
            0
        ].numpy() @ _ANNY_TO_MODEL_FRAME_CM

    def _compute_rest_rotations(self, bone_heads: Points) -> Array:
        """Compute each bone's rotation, relative to its parent, that gives the rest pose."""
        global_rotations: dict[int, Rotation] = {-1: Rotation.identity()}
        local_rotations = []
        for bone, (label, parent) in enumerate(zip(self._bones, self._parents, strict=True)):
            name, _, side = label.partition(".")
            global_rotations[bone] = (
                Rotation.identity() if name == "foot" else global_rotations[parent]
            )
            if name in _REST_DIRECTIONS:
                tip, target_direction = _REST_DIRECTIONS[name]
                current_direction = global_rotations[bone].apply(
                    bone_heads[self._bones.index(f"{tip}.{side}")] - bone_heads[bone]
                )
                target_direction = target_direction * [1 if side == "L" else -1, 1, 1]
                global_rotations[bone] = (
                    Rotation.align_vectors(target_direction, current_direction)[0]
                    * global_rotations[bone]
                )
            local_rotations.append(
                (global_rotations[parent].inv() * global_rotations[bone]).as_matrix()
            )
        return np.array(local_rotations)


def _get_bone_name(joint: str) -> str:
    name, _, side = joint.partition("_")
    return f"{_ANNY_BONES[name]}.{side[0].upper()}" if side else _ANNY_BONES[name]


def _extract_largest_component(faces: Array) -> tuple[Array, Array]:
    """Return the vertex indices of the largest connected component, and its reindexed faces."""
    components = trimesh.graph.connected_components(trimesh.geometry.faces_to_edges(faces))
    vertex_indices = np.sort(max(components, key=len))
    return vertex_indices, np.searchsorted(
        vertex_indices, faces[np.isin(faces[:, 0], vertex_indices)]
    ).astype(np.int32)
