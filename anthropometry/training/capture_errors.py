"""Simulated capture errors of pose and framing, for rendered people."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from anthropometry.core.arrays import Array
from anthropometry.synth import Stance, ViewConfig
from anthropometry.synth.sampling import sample_key

MIN_RAISED_FORWARD_DEG = 55  # of the upper arm
MIN_RAISED_FOREARM_DEG = 80  # a lower forearm is in the `arm_forward` pose, which the fits learn
MIN_RAISED_OUT_DEG = 80
MIN_BOTH_OUT_DEG, MAX_STRAIGHT_ELBOW_DEG = 70, 30


def inject_pose_error(view_config: ViewConfig, rng: Generator) -> ViewConfig:
    """Return `view_config` turned, stooped, with a raised arm, with closed limbs, or unchanged."""
    stance = view_config.stance
    weights = {"turn": 4, "bend": 1, "lean": 0.5, "crouch": 1.5, "arm": 3, "stiff": 0.7, "none": 7}
    match sample_key(rng, weights):
        case "turn":
            return replace(view_config, turn_deg=view_config.turn_deg + rng.uniform(-45, 45))
        case "bend":
            stance = replace(stance, bend=rng.uniform(5, 45))
        case "lean":
            stance = replace(stance, lean=rng.uniform(-25, 25))
        case "crouch":
            stance = replace(stance, knees=rng.uniform(10, 130), bend=rng.uniform(0, 15))
        case "arm":
            stance = _raise_arm(stance, rng)
        case "stiff":
            arms_deg, feet_cm = rng.uniform(0, 8), rng.uniform(6, 14)
            stance = replace(stance, arms_out=(arms_deg, arms_deg), feet_apart_cm=feet_cm)
    return replace(view_config, stance=stance)


def _raise_arm(stance: Stance, rng: Generator) -> Stance:
    """Raise one or both arms. Ranges are (out, forward, elbow) degrees: wave, reach and selfie."""
    ranges = (
        ((MIN_RAISED_OUT_DEG, -10, 0), (170, 30, 90)),
        ((0, MIN_RAISED_FORWARD_DEG, 0), (25, 100, 20)),
        ((5, 0, MIN_RAISED_FOREARM_DEG), (40, 50, 135)),
    )
    raised_angles = rng.uniform(*ranges[rng.integers(len(ranges))])
    arms = np.array([stance.arms_out, stance.arms_forward, stance.elbows]).T
    arms[list(sample_key(rng, {(0,): 1, (1,): 1, (0, 1): 1}))] = raised_angles
    out, forward, elbows = map(tuple, arms.T)
    return replace(stance, arms_out=out, arms_forward=forward, elbows=elbows)


def has_raised_arm(stance: Stance) -> bool:
    """Test for a raised arm, except in a T-pose or with both overhead, which the fits learn."""
    if min(stance.arms_out) >= MIN_BOTH_OUT_DEG and max(stance.elbows) < MAX_STRAIGHT_ELBOW_DEG:
        return False
    return bool(
        max(stance.arms_forward) >= MIN_RAISED_FORWARD_DEG
        or np.add(stance.arms_forward, stance.elbows).max() >= MIN_RAISED_FOREARM_DEG
        or max(stance.arms_out) >= MIN_RAISED_OUT_DEG
    )


def compute_stoop_deg(stance: Stance) -> float:
    """Return the norm of the bend, lean and leg tilt, which is half of the knee angle."""
    return float(np.linalg.norm([stance.bend, stance.lean, stance.knees / 2]))


def crop_figure(coverage: Array, head_fraction: float = 0, feet_fraction: float = 0) -> Array:
    """Clear `head_fraction` of the figure's height at the top and `feet_fraction` at the bottom."""
    rows = np.flatnonzero(coverage.any(axis=1))
    top, bottom = np.rint(np.quantile(rows, (head_fraction, 1 - feet_fraction))).astype(int)
    cropped = np.zeros_like(coverage)
    cropped[top : bottom + 1] = coverage[top : bottom + 1]
    return cropped


def add_second_person(coverage: Array, other_coverage: Array, rng: Generator) -> Array:
    """Pad `coverage`, and composite `other_coverage` beside its figure, close enough to touch."""
    margin_px = len(coverage) // 2
    padded = np.pad(coverage, ((0, 0), (margin_px, margin_px)))
    (left, top, width, height), other_box = (
        cv2.boundingRect(padded),
        cv2.boundingRect(other_coverage),
    )
    scale = rng.uniform(0.8, 1.1) * height / other_box[3]
    offset_px = rng.choice([-1, 1]) * rng.uniform(0.3, 0.85) * (width + scale * other_box[2]) / 2
    x = left + width / 2 + offset_px - scale * (other_box[0] + other_box[2] / 2)
    y = top + height - scale * (other_box[1] + other_box[3])
    warped = cv2.warpAffine(
        other_coverage, np.array([[scale, 0, x], [0, scale, y]]), padded.shape[::-1]
    )
    return np.maximum(padded, warped)
