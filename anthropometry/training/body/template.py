"""Labels the template's anatomy. Coordinates are cm on the neutral body, 170 cm tall."""

import numpy as np
from scipy.spatial import KDTree

from anthropometry.body.model import MODEL_HEIGHT_CM, BodyModel
from anthropometry.body.skeleton import JOINTS, SEGMENTS
from anthropometry.core.arrays import Array, Points

_MIDLINE_ANCHORS = {
    "nape": (145.9, 0.5),
    "brow": (162.3, 17),
    "navel": (103.2, 16),
    "crotch": (82.7, 5.8),
}
_PER_SIDE_ANCHORS: dict[str, list[tuple[float, float, float]]] = {
    "shoulder": [(17.8, 141.5, 5), (20, 140.2, 5)],  # between these two vertices
    "armpit": [(15.8, 128.8, 5)],
    "kneecap": [(10.8, 48, 8.5)],
}
_BILATERAL_ANCHORS = {
    "nipples": (10, 124.2, 19),
    "flanks": (13.6, 106.7, 6),
    "buttocks": (7, 89, -7),
    "neck_base": (6, 146.5, 5),
    "neck_top": (5, 150, 6),
    "deltoids": (23.5, 133.5, 5),
}
_BREAST_RADIUS_CM = 6.0
_JOINT_KERNEL_WIDTH_CM = 3.0


def build_template(
    vertices: Points, joints: Points, faces: Array, skin_weights: Array
) -> BodyModel:
    vertices, joints = (normalise_points(points, vertices, joints) for points in (vertices, joints))
    segments = _label_segments(vertices, dict(zip(JOINTS, joints, strict=True)), skin_weights)
    return BodyModel(
        vertices.astype(np.float32),
        faces,
        segments,
        skin_weights.astype(np.float32),
        np.array([_compute_joint_weights(vertices, joint) for joint in joints], np.float32),
        _find_anchors(vertices),
    )


def normalise_points(points: Points, vertices: Points, joints: Points) -> Points:
    """Transform `points` so that the body is 170 cm tall, with the origin below its ankles."""
    origin = [0, vertices[:, 1].min(), joints[JOINTS.index("ankle_left"), 2]]
    return (points - origin) * MODEL_HEIGHT_CM / np.ptp(vertices[:, 1])


def compute_arm_weights(skin_weights: Array) -> Array:
    """Return each vertex's total skinning weight on the arm joints, from 0 to 1."""
    in_arm = [joint.startswith(("shoulder", "elbow", "wrist")) for joint in JOINTS]
    return skin_weights[:, in_arm].sum(axis=1)


def _label_segments(vertices: Points, joints: dict[str, Array], skin_weights: Array) -> Array:
    """Label segments by cutting planes, which give cleaner seams than the largest skin weight."""
    x, y, z = np.abs(vertices[:, 0]), vertices[:, 1], vertices[:, 2]
    outside_armhole = x > 15.6 + 0.27 * (y - 129)
    arm = np.where(y > 129, outside_armhole, compute_arm_weights(skin_weights) > 0.5)
    forearm = joints["wrist_left"] - joints["elbow_left"]
    past_elbow = (np.c_[x, y, z] - joints["elbow_left"]) @ forearm / (forearm @ forearm)
    segment_masks = {
        "hand": arm & (past_elbow > 1),
        "forearm": arm & (past_elbow > 0),
        "upper_arm": arm,
        "foot": y < 9,
        "calf": y < 48.5,
        "thigh": (y < 81.3 + 0.2 * x) & (x > 0.1),
        "pelvis": y < 100.5,
        "abdomen": y < 116.5,
        "head": y + 0.55 * z > 154.7,
        "neck": (y + 0.4 * z > 145.8) & (x < 7.5),
    }
    names = np.select(list(segment_masks.values()), list(segment_masks), "chest")
    sides = np.where(vertices[:, 0] > 0, "_left", "_right")
    labels = [
        name if name in SEGMENTS else name + side for name, side in zip(names, sides, strict=True)
    ]
    return np.array([SEGMENTS.index(label) for label in labels], np.uint8)


def _compute_joint_weights(vertices: Points, joint: Array) -> Array:
    """Compute the most uniform weights on nearby vertices whose weighted mean equals `joint`."""
    distances = np.linalg.norm(vertices - joint, axis=1)
    excess_distances = np.maximum(distances - np.sort(distances)[40], 0) / _JOINT_KERNEL_WIDTH_CM
    kernel_weights = np.where(excess_distances < 3, np.exp(-(excess_distances**2) / 2), 0)
    offsets = np.c_[vertices - joint, np.ones(len(vertices))]
    return kernel_weights * (
        offsets @ np.linalg.solve(offsets.T * kernel_weights @ offsets, [0, 0, 0, 1])
    )


def _find_anchors(vertices: Points) -> dict[str, list[int]]:
    tree = KDTree(vertices)
    midline = np.flatnonzero(np.abs(vertices[:, 0]) < 0.02)
    anchors = {
        name: midline[[np.linalg.norm(vertices[midline, 1:] - point, axis=1).argmin()]]
        for name, point in _MIDLINE_ANCHORS.items()
    }
    for name, (x, y, z) in _BILATERAL_ANCHORS.items():
        anchors[name] = tree.query([(x, y, z), (-x, y, z)])[1]
    for name, points in _PER_SIDE_ANCHORS.items():
        anchors[f"{name}_left"] = tree.query(points)[1]
        anchors[f"{name}_right"] = tree.query(np.multiply(points, [-1, 1, 1]))[1]
    around_nipples = tree.query_ball_point(vertices[anchors["nipples"]], _BREAST_RADIUS_CM)
    anchors["breasts"] = np.concatenate(around_nipples)
    y, z = vertices[midline, 1], vertices[midline, 2]
    back = midline[(z < 3) & (y > 95) & (y <= vertices[anchors["nape"][0], 1])]
    anchors["spine"] = back[np.argsort(-vertices[back, 1])]
    return {name: indices.tolist() for name, indices in anchors.items()}
