"""The joints that move a body, and the 17 segments of Yan and Kämäräinen (2021, figure 3)."""

from anthropometry.core.anatomy import SIDES, Part


def _build_symmetric_tree(trunk: dict[str, str], limbs: dict[str, str]) -> dict[str, str]:
    """Build a child-to-parent mapping with a left and a right copy of `limbs`."""
    return trunk | {
        f"{child}_{side}": parent if parent in trunk else f"{parent}_{side}"
        for side in SIDES
        for child, parent in limbs.items()
    }


JOINT_PARENTS = _build_symmetric_tree(
    {"pelvis": "", "spine": "pelvis", "chest": "spine", "neck": "chest", "head": "neck"},
    {"clavicle": "chest", "shoulder": "clavicle", "elbow": "shoulder", "wrist": "elbow"}
    | {"hip": "pelvis", "knee": "hip", "ankle": "knee"},
)
SEGMENT_PARENTS = _build_symmetric_tree(
    {"pelvis": "", "abdomen": "pelvis", "chest": "abdomen", "neck": "chest", "head": "neck"},
    {"upper_arm": "chest", "forearm": "upper_arm", "hand": "forearm"}
    | {"thigh": "pelvis", "calf": "thigh", "foot": "calf"},
)
JOINTS = tuple(JOINT_PARENTS)
SEGMENTS = tuple(SEGMENT_PARENTS)

SEGMENT_PARTS = (
    dict.fromkeys(("pelvis", "abdomen", "chest"), Part.TORSO)
    | dict.fromkeys(("neck", "head"), Part.HEAD)
    | {f"{name}_left": Part.ARM_LEFT for name in ("upper_arm", "forearm", "hand")}
    | {f"{name}_right": Part.ARM_RIGHT for name in ("upper_arm", "forearm", "hand")}
    | {f"{name}_left": Part.LEG_LEFT for name in ("thigh", "calf", "foot")}
    | {f"{name}_right": Part.LEG_RIGHT for name in ("thigh", "calf", "foot")}
)

REST_ARM_DEG = 30.0  # abduction of the straight arms in the rest pose
