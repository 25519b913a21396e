"""The captioned views that show where each measurement is taken."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from anthropometry.body.model import load_body_model
from anthropometry.body.tailor import Tailoring, measure_body
from anthropometry.core.arrays import Image, Points
from anthropometry.core.mesh import Mesh
from anthropometry.drawing.tapes import draw_tapes

_CLOSE_UP_HEIGHT_PX, _FULL_LENGTH_HEIGHT_PX, _LINE_PX = 440, 620, 28
_DIMENSION_SPACING_CM = 7


@dataclass(frozen=True)
class TapeView:
    """One view, with tapes that overlap on no body."""

    caption: str
    yaw_deg: float
    keys: str  # space-separated keys of `Tailoring.tapes`: a paired measurement names its side
    is_close_up: bool = False


# fmt: off
TAPE_VIEWS = (
    TapeView("Main girths", 0, "neck chest waist high_hip hip", True),
    TapeView("Other girths", 0,
             "neck_base high_bust underbust natural_waist abdomen trouser_waist", True),
    TapeView("Shoulders and front", 0, "shoulder_length_right shoulder_slope_left "
             "neck_front_to_bust chest_between_armholes high_bust_front bust_to_underbust_left "
             "crotch_length_front", True),
    TapeView("Bodice front", 0, "across_shoulder_front neck_point_to_bust_left front_length "
             "neck_point_to_waist_front_right bust_span", True),
    TapeView("Back", 180, "across_shoulder back_length neck_point_to_waist_back_left "
             "natural_waist_back hip_back", True),
    TapeView("Head and limbs", 0, "head bicep_left full_bicep_right forearm_left wrist_right "
             "thigh_left mid_thigh_right knee_left calf_right ankle_left"),
    TapeView("Front lengths", 0, "arm_length_right shoulder_to_elbow_left chest_front inside_leg"),
    TapeView("Back lengths", 180, "sleeve_length_left shoulder_breadth outside_leg"),
    TapeView("Side", -90, "armscye_left shoulder_to_crotch_left crotch_length heel_left"),
    TapeView("Heights from the floor", -90, "knee_height_left thigh_height_left hip_height "
             "trouser_waist_height waist_height natural_waist_height underbust_height "
             "armpit_height"),
)
# fmt: on


def draw_tape_views(mesh: Mesh, labels: Mapping[str, str]) -> dict[TapeView, Image]:
    """Draw each view that shows one of `labels`, which maps a measurement's name to its text."""
    tailoring, model = measure_body(mesh), load_body_model()
    trunk_cm = mesh.vertices_cm[model.select_vertices("neck", "chest", "abdomen", "pelvis")]
    images = {}
    for view in TAPE_VIEWS:
        paths_cm = compute_view_paths(view, tailoring, mesh)
        if tapes_cm := {labels[name]: path for name, path in paths_cm.items() if name in labels}:
            height_px = _CLOSE_UP_HEIGHT_PX if view.is_close_up else _FULL_LENGTH_HEIGHT_PX
            frame_cm = trunk_cm if view.is_close_up else None
            images[view] = draw_tapes(mesh, tapes_cm, view.yaw_deg, height_px, frame_cm, _LINE_PX)
    return images


def compute_view_paths(view: TapeView, tailoring: Tailoring, mesh: Mesh) -> dict[str, Points]:
    """Return the path of each measurement in `view`, by name."""
    paths_cm = {}
    for index, key in enumerate(view.keys.split()):
        name = key.removesuffix("_left").removesuffix("_right")
        path_cm = tailoring.tapes(name)[key].points_cm
        paths_cm[name] = (
            _build_dimension_line(path_cm, index, mesh) if name.endswith("_height") else path_cm
        )
    return paths_cm


def _build_dimension_line(drop_cm: Points, index: int, mesh: Mesh) -> Points:
    """Route a height from the body to a vertical in front of it or, for an odd `index`, behind."""
    offset_cm, depths_cm = _DIMENSION_SPACING_CM * (index // 2 + 0.5), mesh.vertices_cm[:, 2]
    z_cm = depths_cm.min() - offset_cm if index % 2 else depths_cm.max() + offset_cm
    (x_cm, y_cm, level_z_cm), _ = drop_cm
    start_z_cm = level_z_cm + np.copysign(_DIMENSION_SPACING_CM / 2, z_cm - level_z_cm)
    return np.array([[x_cm, y_cm, start_z_cm], [x_cm, y_cm, z_cm], [x_cm, 0, z_cm]])
