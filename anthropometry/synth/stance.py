"""Standing posture parameters, and their conversion to joint angles."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from anthropometry.body.model import JOINTS, REST_ARM_DEG, Body
from anthropometry.core.anatomy import SIDES
from anthropometry.core.arrays import Array
from anthropometry.core.indices import compute_bmi

Pair = tuple[float, float]  # left, right


@dataclass(frozen=True)
class Stance:
    """A standing posture. Angles are in degrees, and the default is the rest pose.

    Parameters
    ----------
    arms_out, arms_forward : tuple of float
        (left, right) shoulder abduction from vertical, and flexion.
    elbows, elbows_in, palms_forward : tuple of float
        (left, right) elbow flexion, forearm angle toward the body, and forearm twist.
    shrug, shoulders_forward : float
        Clavicle elevation and protraction.
    feet_apart_cm : float
        The distance between the ankles.
    toes_out, stride, knees : float
        Outward foot rotation, the left leg's forward and right leg's backward swing, and knee
        flexion.
    sway, hips_forward : float
        The whole body's forward tilt at the ankles, and the pelvis's forward shift.
    bend, lean, slouch : float
        Forward and sideways tilt at the waist, and flexion of the chest and neck.
    nod, head_turn : float
        The head's pitch and yaw.
    drape_arms_out : float, optional
        The abduction at which a top is draped, by default `arms_out`. Skinning pulls the armpits
        out with raised arms, and a top that hung from there would be wider down to its hem.
    """

    arms_out: Pair = (REST_ARM_DEG, REST_ARM_DEG)  # from hanging straight down
    arms_forward: Pair = (0, 0)
    elbows: Pair = (0, 0)
    elbows_in: Pair = (0, 0)  # the forearm back toward the body, as when the elbows bow out
    palms_forward: Pair = (0, 0)
    shrug: float = 0
    shoulders_forward: float = 0
    feet_apart_cm: float = 22  # between the ankles
    toes_out: float = 0
    stride: float = 0  # the left leg forward and the right leg back
    knees: float = 0
    sway: float = 0  # the whole body forward, from the ankles
    hips_forward: float = 0  # ahead of both ankles and shoulders
    bend: float = 0  # forward, from the waist
    lean: float = 0  # sideways, from the waist
    slouch: float = 0
    nod: float = 0
    head_turn: float = 0
    drape_arms_out: float | None = None


def compute_joint_angles(stance: Stance, body: Body, heel_deg: float = 0) -> dict[str, Array]:
    """Convert `stance` to rotation vectors in degrees, for `body.pose.compute_pose`."""
    hip, ankle = (body.joints_cm[JOINTS.index(name)] for name in ("hip_left", "ankle_left"))
    spread = np.degrees((stance.feet_apart_cm / 2 - ankle[0]) / (hip[1] - ankle[1]))
    angles = {
        "pelvis": (stance.sway - stance.hips_forward, 0, 0),
        "spine": (stance.bend, 0, stance.lean),
        "chest": (stance.slouch, 0, 0),
        "neck": (stance.slouch, stance.head_turn / 2, 0),
        "head": (stance.nod - 2 * stance.slouch, stance.head_turn / 2, 0),
    }
    rest = np.radians(REST_ARM_DEG)
    for index, (side, sign) in enumerate(zip(SIDES, (1, -1), strict=True)):
        along_arm = np.array([sign * np.sin(rest), -np.cos(rest), 0])
        hinge = np.cross(along_arm, (0, 0, 1))
        twist = -sign * along_arm * stance.palms_forward[index] / 2
        inward = np.array([0, 0, -sign * stance.elbows_in[index]])
        lift = stance.arms_out[index] - REST_ARM_DEG - stance.shrug
        swing = 2 * stance.hips_forward - sign * stance.stride - stance.knees / 2
        flat = stance.hips_forward - stance.sway - swing - stance.knees  # keeps the sole level
        angles |= {
            f"clavicle_{side}": (0, -sign * stance.shoulders_forward, sign * stance.shrug),
            f"shoulder_{side}": (-stance.arms_forward[index], 0, sign * lift),
            f"elbow_{side}": tuple(hinge * stance.elbows[index] + inward + twist),
            f"wrist_{side}": tuple(twist),
            f"hip_{side}": (swing, sign * stance.toes_out / 2, sign * spread),
            f"knee_{side}": (stance.knees, 0, 0),
            f"ankle_{side}": (flat + heel_deg, sign * stance.toes_out / 2, -sign * spread),
        }
    return {joint: np.array(angle, dtype=float) for joint, angle in angles.items()}


def sample_stances(rng: Generator, body: Body, follows_guide: bool) -> tuple[Stance, Stance]:
    """Sample the front and side stances, each with independent noise."""
    excess_bmi = max(
        compute_bmi(body.weight_kg, body.height_cm) - 20, 0
    )  # BMI above a slim person's
    hanging_deg, together_cm = 6 + 0.45 * excess_bmi, 12 + 0.4 * excess_bmi
    if follows_guide:
        arms, feet_cm = max(rng.triangular(15, 25, 45), hanging_deg + 6), rng.triangular(17, 25, 54)
    else:
        arms, feet_cm = (
            rng.triangular(hanging_deg, hanging_deg + 8, 75),
            rng.uniform(together_cm, 48),
        )
    posture = Stance(slouch=rng.normal(1, 2), shoulders_forward=rng.normal(0, 4))
    noise_scale = 1.0 if follows_guide else 1.5
    front = perturb_stance(rng, posture, arms, max(feet_cm, together_cm), noise_scale)
    if rng.random() < 0.5:  # many people hold the same stance and only turn
        side = perturb_stance(
            rng, posture, arms * rng.uniform(0.7, 1.05), front.feet_apart_cm, noise_scale
        )
    else:
        side = perturb_stance(
            rng, posture, hanging_deg + 2, together_cm + rng.exponential(5), noise_scale
        )
    return front, side


def perturb_stance(
    rng: Generator, posture: Stance, arms_deg: float, feet_cm: float, noise_scale: float
) -> Stance:
    """Sample a stance around `posture`. `noise_scale` is 1 for a person who follows the guide."""

    def sample_pair(mean: float, std: float) -> Pair:
        return mean + rng.normal(0, std), mean + rng.normal(0, std)

    return replace(
        posture,
        arms_out=sample_pair(arms_deg, 0.05 * abs(arms_deg)),
        arms_forward=sample_pair(rng.normal(-3, 4 * noise_scale), 2),
        elbows=sample_pair(rng.gamma(2.5, 3.5), 2),
        palms_forward=sample_pair(rng.normal(-8, 22), 6),
        shrug=rng.normal(1 + 0.12 * (arms_deg - REST_ARM_DEG), 3),
        feet_apart_cm=feet_cm + rng.normal(0, 1.5),
        toes_out=rng.normal(6, 6),
        stride=rng.normal(0, 0.8 * noise_scale),
        knees=rng.normal(0.5, 2.5),
        sway=rng.normal(-0.5, 1.1),
        hips_forward=rng.normal(0.7, 1.2),
        bend=rng.normal(0, 1.5 * noise_scale),
        lean=rng.normal(0, 0.8 * noise_scale),
        slouch=posture.slouch + rng.normal(0, noise_scale),
        nod=rng.normal(0, 5),
        head_turn=rng.normal(0, 4 * noise_scale),
    )
