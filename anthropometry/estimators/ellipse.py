"""The geometric baseline: girths as ellipse perimeters, and lengths between landmarks."""

import numpy as np

from anthropometry.core.anatomy import LANDMARKS, SIDES
from anthropometry.core.arrays import Array
from anthropometry.core.capture import Person
from anthropometry.core.estimate import Estimate
from anthropometry.core.measurements import BASIC_GIRTHS, BASIC_MEASUREMENTS, DEFINITIONS
from anthropometry.core.rules import Between, DownSpine, Drop, Joined, Rule, Straight
from anthropometry.core.view import View
from anthropometry.estimators.features import extract_shape_features
from anthropometry.geometry.curves import compute_path_length
from anthropometry.geometry.ellipse import ellipse_perimeter

# From the side, one leg overlaps the other and the chin occludes the neck, so the neck and limbs
# are assumed circular. The other girths have these ratios of depth to width without a side view.
DEFAULT_DEPTH_RATIOS = {
    "head": 1.21,
    "chest": 0.78,
    "underbust": 0.78,
    "waist": 0.76,
    "abdomen": 0.75,
    "hip": 0.72,
}
# Just under the armpits, a chord often extends into the arms.
MAX_CHEST_OVER_UNDERBUST = 1.04
# A tape spans the shoulder blades and the bust, so it is longer than the ellipse. This is the
# median ratio on rendered people, whose other girths are within 3% of an ellipse's.
CHEST_OVER_ELLIPSE = 1.047


class EllipseEstimator:
    """Treats the outline as the body surface, so clothing adds to the girths."""

    name = "ellipse"

    def estimate(self, front: View, side: View | None, person: Person) -> Estimate:
        values_cm = compute_ellipse_girths(front, side) | compute_landmark_lengths(front, side)
        fractions = [values_cm.get(name, 0) / person.height_cm for name in BASIC_MEASUREMENTS]
        return Estimate(
            values_cm,
            np.concatenate(
                [*extract_shape_features(front, side).values(), np.divide(fractions, 2)]
            ),
        )


def compute_ellipse_girths(front: View, side: View | None) -> dict[str, float]:
    """Compute perimeters in cm, with the front chord and the side chord as the two axes."""
    widths_cm = {name: width_cm for name in BASIC_GIRTHS if (width_cm := front.chord_cm(name))}
    if "chest" in widths_cm and "underbust" in widths_cm:
        max_cm = MAX_CHEST_OVER_UNDERBUST * widths_cm["underbust"]
        widths_cm["chest"] = min(widths_cm["chest"], max_cm)
    girths_cm = {}
    for name, width_cm in widths_cm.items():
        side_chord_cm = side.chord_cm(name) if side and name in DEFAULT_DEPTH_RATIOS else None
        depth_cm = side_chord_cm or width_cm * DEFAULT_DEPTH_RATIOS.get(name, 1)
        girths_cm[name] = ellipse_perimeter(width_cm, depth_cm)
    if "chest" in girths_cm:
        girths_cm["chest"] *= CHEST_OVER_ELLIPSE
    return girths_cm


def compute_landmark_lengths(front: View, side: View | None) -> dict[str, float]:
    """Apply each length's tape rule to the landmarks, and average left and right, in cm."""
    return {
        name: sum(
            _compute_length_cm(DEFINITIONS[name].rule, body_side, front, side)
            for body_side in SIDES
        )
        / 2
        for name in BASIC_MEASUREMENTS
        if name not in BASIC_GIRTHS
    }


def _compute_length_cm(rule: Rule, body_side: str, front: View, side: View | None) -> float:
    def get_point_px(landmark: object, view: View = front) -> Array:
        if isinstance(landmark, Between):
            start_px, end_px = get_point_px(landmark.start, view), get_point_px(landmark.end, view)
            return start_px + landmark.fraction * (end_px - start_px)
        name = str(landmark).removesuffix("_side")
        return view.level_points(
            view.landmarks[name if name in LANDMARKS else f"{name}_{body_side}"]
        )

    def compute_span_cm(*landmarks: object, view: View = front) -> float:
        return (
            compute_path_length(np.array([get_point_px(landmark, view) for landmark in landmarks]))
            * view.cm_per_px
        )

    match rule:
        case Straight(("waist_side", "hip_side")):  # the chords' ends, not landmarks
            flare_cm = ((front.chord_cm("hip") or 0) - (front.chord_cm("waist") or 0)) / 2
            return float(np.hypot(compute_span_cm("waist", "hip"), flare_cm))
        case Straight(landmarks):
            return compute_span_cm(*landmarks)
        case DownSpine(level):  # the side view shows its curvature
            return compute_span_cm("nape", level, view=side or front)
        case Drop(upper, lower):
            soles = (get_point_px("sole_left") + get_point_px("sole_right")) / 2
            up = get_point_px("head_top") - soles
            drop_px = get_point_px(upper) - (get_point_px(lower) if lower else soles)
            return float(drop_px @ up / np.linalg.norm(up)) * front.cm_per_px
        case Joined(first, second):
            return sum(_compute_length_cm(part, body_side, front, side) for part in (first, second))
    raise NotImplementedError(f"A photo's landmarks do not show {rule}.")
