"""Checks of the guide's stance: upright, aligned with the camera, and with the limbs apart."""

import math

import numpy as np

from anthropometry.core.anatomy import SIDES
from anthropometry.core.result import Flag
from anthropometry.core.view import View
from anthropometry.estimators.view_regressions import (
    DECISION_THRESHOLD,
    Posture,
    get_view_type,
)
from anthropometry.geometry.sampling import sample_rays
from anthropometry.quality import definitions

# A stoop is predicted more accurately from the side.
MAX_STOOP_DEG, SEATED_STOOP_DEG = {"front": 20, "side": 11}, {"front": 40, "side": 30}
MAX_TILT_DEG = 17  # exceeds the roll of a carelessly held camera
MAX_TURN_DEG = 13
# In person heights. Large people's upper arms and thighs touch in any stance.
MIN_WAIST_CLEARANCE, MIN_HIP_CLEARANCE, MIN_LEG_CLEARANCE = 0.002, 0.02, 0.012
MAX_CROTCH_GAP = 0.04  # a wider gap just below the crotch indicates a skirt
# In person heights: the levels below the hip and the distance ahead of it at which a hand may hang.
HAND_LEVELS, HAND_RAY_LENGTH = np.linspace(0, 0.12, 7), 0.25
MAX_HAND_GAP = 0.04
RAY_SAMPLE_COUNT = 100


def check_seated(view: View, posture: Posture) -> list[Flag]:
    return definitions.STOOPED.flag_if(
        posture.stoop_deg > SEATED_STOOP_DEG[get_view_type(view)], "failed"
    )


def check_stance(view: View, posture: Posture) -> list[Flag]:
    """Return the first stance flag. A raised or occluded arm also looks like trunk contact."""
    is_front = get_view_type(view) == "front"
    arm_contacts = [is_front and _is_arm_against_body(view, side) for side in SIDES]
    stooped = (
        posture.stoop_deg > MAX_STOOP_DEG[get_view_type(view)]
        or compute_tilt_deg(view) > MAX_TILT_DEG
    )
    # A turn is predicted mostly from the legs.
    turned = posture.turn_deg > MAX_TURN_DEG and not check_legs(view)
    return (
        definitions.RAISED_ARM.flag_if(posture.raised_arm > DECISION_THRESHOLD)
        or definitions.STOOPED.flag_if(stooped)
        or definitions.BODY_TURNED.flag_if(turned)
        or definitions.ARMS_AGAINST_BODY.flag_if(any(arm_contacts))
    )


def check_legs(view: View) -> list[Flag]:
    hidden = get_view_type(view) == "front" and (
        _are_legs_together(view) or measure_crotch_gap(view) > MAX_CROTCH_GAP
    )
    return definitions.LEGS_TOGETHER.flag_if(hidden)


def compute_tilt_deg(view: View) -> float:
    """Return the angle between the head-to-hip line and the image's vertical."""
    dx, dy = view.landmarks["hip"] - view.landmarks["head"]
    return abs(math.degrees(math.atan2(dx, dy)))


def measure_crotch_gap(front: View) -> float:
    """Measure the gap just below the crotch, in heights. It is small unless there is a hem."""
    start_px = front.landmarks["hip"]
    end_px = (front.landmarks["ankle_left"] + front.landmarks["ankle_right"]) / 2
    step_px, coverage = (end_px - start_px) / RAY_SAMPLE_COUNT, front.silhouette.coverage
    crotch_index = np.argmax(
        sample_rays(coverage, start_px[None], step_px[None], RAY_SAMPLE_COUNT)[0] < 128
    )
    below_px = start_px + (crotch_index + 2.5) * step_px
    horizontal_steps_px = (
        np.array([[-1.0, 0], [1, 0]]) * MAX_CROTCH_GAP * front.height_px / RAY_SAMPLE_COUNT
    )
    rays = sample_rays(
        coverage, np.array([below_px, below_px]), horizontal_steps_px, RAY_SAMPLE_COUNT
    )
    return (
        float(np.minimum.accumulate(rays < 128, axis=1).sum()) * MAX_CROTCH_GAP / RAY_SAMPLE_COUNT
    )


def _is_arm_against_body(front: View, side: str) -> bool:
    return (
        measure_clearance(front, "waist", f"forearm_{side}") < MIN_WAIST_CLEARANCE
        or measure_clearance(front, "hip", f"wrist_{side}") < MIN_HIP_CLEARANCE
    )


def _are_legs_together(front: View) -> bool:
    clearances = (
        measure_clearance(front, f"{level}_left", f"{level}_right") for level in ("knee", "calf")
    )
    return min(clearances) < MIN_LEG_CLEARANCE


def measure_clearance(view: View, start: str, end: str) -> float:
    """Measure the background length between landmarks `start` and `end`, in person heights."""
    start_px, end_px = view.landmarks[start], view.landmarks[end]
    step_px = (end_px - start_px) / RAY_SAMPLE_COUNT
    covered = sample_rays(view.silhouette.coverage, start_px[None], step_px[None], RAY_SAMPLE_COUNT)
    return float(1 - np.mean(covered) / 255) * math.dist(start_px, end_px) / view.height_px


def check_arm_forward(side: View) -> list[Flag]:
    """Flag a hand that hangs ahead of the belly, so that its arm crosses the waist's front edge."""
    return definitions.ARM_FORWARD.flag_if_above(compute_hand_gap(side), MAX_HAND_GAP)


def compute_hand_gap(side: View) -> float:
    """Return the widest background between a thigh and a hand ahead of it, in person heights."""
    origins_px = side.landmarks["hip"] + np.outer(HAND_LEVELS, (0, side.height_px))
    step_px = HAND_RAY_LENGTH * side.height_px / RAY_SAMPLE_COUNT
    steps_px = np.tile(
        (step_px if side.landmarks.facing == "right" else -step_px, 0), (len(HAND_LEVELS), 1)
    )
    inside = sample_rays(side.silhouette.coverage, origins_px, steps_px, RAY_SAMPLE_COUNT) > 127
    has_figure_behind = np.maximum.accumulate(inside, axis=1)
    has_figure_ahead = np.maximum.accumulate(inside[:, ::-1], axis=1)[:, ::-1]
    gap_counts = (~inside & has_figure_behind & has_figure_ahead).sum(axis=1)
    return float(gap_counts.max()) * HAND_RAY_LENGTH / RAY_SAMPLE_COUNT
