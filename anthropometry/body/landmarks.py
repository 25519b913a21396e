"""Resolves the landmarks, surfaces and directions that measurement rules name, on one body."""

import numpy as np
from scipy.special import softmax

from anthropometry.body.model import BodyModel
from anthropometry.body.parts import pieces
from anthropometry.core.anatomy import SIDES, Part
from anthropometry.core.arrays import Array, Points
from anthropometry.geometry.sections import Surface, compute_planar_hull

UP = np.array([0.0, 1.0, 0.0])
DIRECTIONS = {
    "up": UP,
    "forward": np.array([0.0, 0.0, 1.0]),
    "backward": np.array([0.0, 0.0, -1.0]),
    "over_yoke": np.array([0.0, 1.0, -1.0]),  # up and back: the shortest way across the shoulders
    "leftward": np.array([1.0, 0.0, 0.0]),
    "rightward": np.array([-1.0, 0.0, 0.0]),
}
_AXES = {
    "up": UP,
    "neck": np.array([0.0, 1.0, 0.35]),  # a neck leans forward
    "over_bust": np.array([0.0, 1.0, -0.27]),  # a tape that climbs 15° to clear the breasts
}
_BONE_JOINTS = {
    "upper_arm": ("shoulder_joint", "elbow_joint"),
    "forearm": ("elbow_joint", "wrist_joint"),
    "shin": ("ankle_joint", "knee_joint"),
}
# The segments in each surface. Others are excluded, so that a chest section omits the arms.
_SURFACES = {
    "head": ("head",),
    "throat": ("chest", "neck", "head"),
    "yoke": ("chest", "neck"),
    "torso": ("chest", "abdomen", "pelvis"),
    "trunk": ("chest", "abdomen", "pelvis", "thigh_left", "thigh_right"),
    "thigh": ("pelvis", "thigh_{}"),
    "leg": ("thigh_{}", "calf_{}"),
    "shin": ("calf_{}", "foot_{}"),
    "arm": ("upper_arm_{}", "forearm_{}"),
    "cuff": ("forearm_{}", "hand_{}"),
}
# Template vertex indices that supplement `BodyModel.anchors`. They correspond across bodies.
_LANDMARK_VERTICES = {
    "neck_front": [1522],  # the notch between the collarbones
    "neck_point_left": [7516],  # where the side of the neck turns into the shoulder
    "neck_point_right": [821],
    "ridge_inner_left": [7517],  # the ends of the shoulder's outline, short of where it rounds off
    "ridge_inner_right": [822],
    "ridge_outer_left": [8219],
    "ridge_outer_right": [1557],
    "armhole_front_left": [8034],  # halfway from the shoulder point to the armpit
    "armhole_front_right": [1358],
    "heel_tip_left": [12788],  # where the back of the heel leaves the floor
    "heel_tip_right": [6207],
    "instep_left": [12811],  # where the shin meets the top of the foot
    "instep_right": [6230],
}
# From the nape round the left of the neck to the notch, and back round the right.
_NECKLINE = [858, 7721, 7547, 7540, 7528, 7516, 7460, 7481, 7506, 7495, 1522]
_NECKLINE += [796, 810, 778, 757, 821, 833, 845, 852, 1045]
_BELOW_NAVEL = [4099, 4094, 4351, 4301, 4307]  # down the middle of the belly, for 10 cm
_MIDLINE_TOLERANCE_CM = 0.02  # the template is symmetric to within this
_PROMINENCE_SOFTMAX_CM = 0.5  # bulges this close in depth are indistinguishable by hand


class BodyLandmarks:
    """Named points, axes and surfaces of a body with the template's topology, in cm."""

    def __init__(self, model: BodyModel, vertices_cm: Points) -> None:
        self.model = model
        self.vertices = vertices = np.array(vertices_cm, float, order="C")
        vertex_indices = model.anchors | _LANDMARK_VERTICES
        self.points = points = {
            name: vertices[indices].mean(axis=0) for name, indices in vertex_indices.items()
        }
        for name, joint in model.compute_joints(vertices_cm).items():
            stem, _, side = name.partition("_")
            points[f"{stem}_joint_{side}".rstrip("_")] = joint
        for side, nipple in zip(SIDES, vertices[vertex_indices["nipples"]], strict=True):
            points[f"nipple_{side}"], points[f"elbow_{side}"] = (
                nipple,
                points[f"elbow_joint_{side}"],
            )
        points["low_neck"], points["high_neck"] = points.pop("neck_base"), points.pop("neck_top")
        points["head_top"] = vertices[vertices[:, 1].argmax()]
        points["armpits"] = (points["armpit_left"] + points["armpit_right"]) / 2
        points["under_breasts"] = UP * vertices[vertex_indices["breasts"], 1].min()
        belly = vertices[_BELOW_NAVEL]
        points["belly"] = softmax(belly[:, 2] / _PROMINENCE_SOFTMAX_CM) @ belly

    def find_point(self, name: str, side: str) -> Array | None:
        """Return the landmark `name` on `side` or on the midline, or None if there is none."""
        return self.points.get(f"{name}_{side}", self.points.get(name))

    def get_axis(self, name: str, side: str) -> Array:
        if name in _AXES:
            return _AXES[name]
        start, end = (self.points[f"{joint}_{side}"] for joint in _BONE_JOINTS[name])
        return end - start

    def get_surface(self, name: str, side: str) -> Surface:
        edges = self.model.edges(*(segment.format(side) for segment in _SURFACES[name]))
        if name == "thigh":  # with only its half of the pelvis: a buttock may hang below the crotch
            edge_x = self.model.mean_cm[edges[:, 0], 0]
            edges = edges[edge_x > 0 if side == "left" else edge_x < 0]
        return Surface(self.vertices, edges)

    def compute_ring(self, name: str, side: str) -> Points:
        """Return the neckline or armhole curve, smoothed because its vertices zigzag."""
        if name == "neckline":  # a tilted, saddle-shaped oval has three Fourier terms
            terms = np.fft.rfft(self.vertices[_NECKLINE], axis=0, norm="forward")[:3]
            return np.fft.irfft(terms, 4 * len(_NECKLINE), axis=0, norm="forward")
        return compute_planar_hull(self.vertices[pieces()[f"upper_arm_{side}"].seam])

    @property
    def midline(self) -> Points:
        """The trunk's vertices on the sagittal plane. Unlike a section, it excludes the thighs."""
        on_line = np.abs(self.model.mean_cm[:, 0]) < _MIDLINE_TOLERANCE_CM
        return self.vertices[on_line & (self.model.parts == Part.TORSO)]

    @property
    def spine(self) -> Points:
        """The spine's vertices, from the nape downward."""
        return self.vertices[self.model.anchors["spine"]]
