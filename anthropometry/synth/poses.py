"""Scenes of people who are told to pose, and choose an arm pose that the photo guide lacks."""

from dataclasses import replace
from typing import Literal, get_args

import numpy as np
from numpy.random import Generator

from anthropometry.geometry.camera import Camera, aim
from anthropometry.synth.everyday import (
    compute_resting_arm_deg,
    everyday_scene,
    held_out_everyday_scene,
)
from anthropometry.synth.scene import Scene, compute_arm_reach_cm, zoom_to_fit_arms
from anthropometry.synth.stance import Stance

ArmPose = Literal["t_pose", "arms_overhead", "hands_on_hips", "arm_forward"]
ARM_POSES: tuple[ArmPose, ...] = get_args(ArmPose)
POSE_COUNT = 100  # people in the fixed test set, each in every pose
DRAPE_ARM_DEG = 45
OVERHEAD_REACH = 1.27  # the height of raised fingertips, over the stature


def make_posed_scene(pose: ArmPose, seed: int, index: int = 0) -> Scene:
    """Sample an everyday scene, and put its person's arms in `pose`.

    Parameters
    ----------
    pose : {"t_pose", "arms_overhead", "hands_on_hips", "arm_forward"}
        `t_pose` and `hands_on_hips` apply to the front view, and to the side view with
        probability 0.5. `arms_overhead` applies to the side view, after a front view in a T-pose
        or, with probability 0.25, with the arms overhead too. `arm_forward` puts an arm ahead of
        the belly in the side view.
    seed : int
        Selects the series.
    index : int
        The person's index in the series.

    Returns
    -------
    Scene
        With the body, outfit and room of ``everyday_scene(seed, index)``.
    """
    return apply_arm_pose(everyday_scene(seed, index), pose)


def make_held_out_posed_scene(pose: ArmPose, index: int) -> Scene:
    """Return a scene of the fixed test set of poses, whose people are the everyday test set's.

    Parameters
    ----------
    pose : {"t_pose", "arms_overhead", "hands_on_hips", "arm_forward"}
    index : int
        From 0 to 99.

    Returns
    -------
    Scene
    """
    return apply_arm_pose(held_out_everyday_scene(index), pose)


def apply_arm_pose(scene: Scene, pose: ArmPose) -> Scene:
    """Put the arms of `scene` in `pose`, as `make_posed_scene` describes, and frame them."""
    rng = np.random.default_rng([4, ARM_POSES.index(pose), scene.room_seed])
    front_pose: ArmPose | None
    side_pose: ArmPose | None
    match pose:
        case "arms_overhead":
            front_pose, side_pose = pose if rng.random() < 0.25 else "t_pose", pose
        case "arm_forward":
            front_pose, side_pose = None, pose
        case _:
            front_pose, side_pose = pose, pose if rng.random() < 0.5 else None
    resting_deg = compute_resting_arm_deg(scene.body)
    front, side = (
        replace(view, stance=_sample_arms(rng, view.stance, view_pose, resting_deg))
        for view, view_pose in ((scene.front, front_pose), (scene.side, side_pose))
    )
    if pose == "arm_forward":
        return replace(scene, side=side)
    top_cm = scene.body.height_cm * (OVERHEAD_REACH if pose == "arms_overhead" else 1)
    reach_cm = compute_arm_reach_cm(scene.body, front.stance)
    camera = _frame_arms(rng, scene.front.camera, top_cm, reach_cm)
    front, side = (replace(view, camera=camera, position_cm=(0, 0)) for view in (front, side))
    return replace(scene, front=front, side=side)


def _sample_arms(
    rng: Generator, stance: Stance, pose: ArmPose | None, resting_deg: float
) -> Stance:
    """Replace the arm angles of `stance`. A hanging arm touches the body at `resting_deg`."""

    def sample_pair(low: float, high: float, std: float = 2) -> tuple[float, float]:
        left, right = rng.normal(rng.uniform(low, high), std, 2)
        return left, right

    straight = replace(
        stance, elbows_in=(0, 0), elbows=sample_pair(0, 10), drape_arms_out=DRAPE_ARM_DEG
    )
    match pose:
        case "t_pose":
            return replace(straight, arms_out=sample_pair(78, 98), shrug=rng.uniform(4, 16))
        case "arms_overhead":
            return replace(
                straight,
                arms_out=sample_pair(150, 176),
                arms_forward=sample_pair(-6, 18),
                elbows=sample_pair(0, 15),
                elbows_in=sample_pair(-25, 0),
                shrug=rng.uniform(18, 32),
            )
        case "hands_on_hips":
            out_deg = resting_deg + rng.uniform(28, 42)
            in_deg = 2 * out_deg - resting_deg
            return replace(
                straight,
                arms_out=sample_pair(out_deg, out_deg, 1),
                arms_forward=sample_pair(-22, -8),
                elbows=sample_pair(10, 25),
                elbows_in=sample_pair(in_deg - 4, in_deg + 6),
            )
        case "arm_forward":
            return replace(
                stance, arms_forward=sample_pair(8, 28, 4), elbows=sample_pair(10, 45, 5)
            )
    return stance


def _frame_arms(rng: Generator, camera: Camera, top_cm: float, reach_cm: float) -> Camera:
    """Move `camera` back and aim it, to frame a figure `top_cm` high and 2 `reach_cm` wide."""
    distance_cm = max(camera.distance_cm, 2.2 * reach_cm, 1.1 * top_cm)
    aimed = aim(top_cm, distance_cm, camera.height_cm, rng.uniform(0.75, 0.95))
    return zoom_to_fit_arms(replace(aimed, roll_deg=camera.roll_deg), reach_cm)
