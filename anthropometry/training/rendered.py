"""Converts rendered people to pipeline inputs: photos, or degraded silhouettes."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from anthropometry import camera, synth
from anthropometry.core.arrays import Array
from anthropometry.core.capture import Capture
from anthropometry.core.silhouette import Silhouette
from anthropometry.core.view import View
from anthropometry.core.viewpoint import Viewpoint
from anthropometry.landmarks import analyse
from anthropometry.segmentation.cutout import ready_silhouette
from anthropometry.synth.poses import ArmPose, apply_arm_pose

SILHOUETTE_HEIGHT_PX = 720
DEGRADATION_PROBABILITY = 0.7
CORRUPTION_PROBABILITY = 0.05  # per view
TRUNCATION_PROBABILITY = 0.2  # per degraded side view with the feet apart
MAX_TRUNCATED_FRACTION = 0.3  # of the figure's height
POSED_SCENE_STRIDE = 7  # coprime with the strides that select clothes and cameras
# Overhead arms differ most from other poses, and have two front views, so they recur most.
TRAINING_POSES: tuple[ArmPose, ...] = (
    *("arms_overhead", "t_pose", "hands_on_hips", "arms_overhead"),
    *("arm_forward", "t_pose", "arms_overhead"),
)


def sample_training_scene(seed: int, index: int) -> synth.Scene:
    """Sample a scene: 60% are everyday, 30% follow the guide and 10% violate it."""
    if index % 10 in (0, 3, 6, 9):
        return synth.sample_scene(seed, index, follows_guide=index % 10 != 9)
    return synth.everyday_scene(seed, index)


def add_training_pose(scene: synth.Scene, index: int) -> synth.Scene:
    """Put the arms of every `POSED_SCENE_STRIDE`-th scene in one of `TRAINING_POSES`."""
    pose_index, remainder = divmod(index, POSED_SCENE_STRIDE)
    if remainder != POSED_SCENE_STRIDE - 1:
        return scene
    return apply_arm_pose(scene, TRAINING_POSES[pose_index % len(TRAINING_POSES)])


def sample_any_pose_scene(seed: int, index: int) -> synth.Scene:
    return add_training_pose(sample_training_scene(seed, index), index)


def build_mask_capture(coverage: Array, focal_px: float | None = None) -> Capture:
    image = np.broadcast_to(coverage[..., None], (*coverage.shape, 3))
    return Capture(image, coverage.shape[::-1], focal_px, cutout=coverage)


def analyse_coverage(coverage: Array, viewpoint: Viewpoint | None = None) -> View:
    """Analyse `coverage` at an arbitrary height, for features that are scale-invariant."""
    return analyse(build_mask_capture(coverage), Silhouette(coverage), 170, viewpoint)


def to_mask_capture(view: synth.Rendering) -> Capture:
    return build_mask_capture(view.coverage, view.focal_px)


def to_photo_capture(view: synth.Rendering) -> Capture:
    assert view.image is not None
    return Capture(view.image, view.coverage.shape[::-1], view.focal_px)


def render_degraded_views(
    scene: synth.Scene, rng: Generator, corruption_probability: float = CORRUPTION_PROBABILITY
) -> list[tuple[synth.Rendering, Silhouette]]:
    """Render the front and side views, each with a silhouette that has simulated mask errors."""
    is_degraded = rng.random() < DEGRADATION_PROBABILITY
    views = []
    for truth in synth.render_silhouettes(scene, SILHOUETTE_HEIGHT_PX):
        coverage = truth.coverage
        if rng.random() < corruption_probability:
            coverage = synth.spoil(coverage, truth.parts, rng)
        coverage = synth.degrade(coverage, rng) if is_degraded else coverage
        has_feet_apart = truth.facing != "front" and not scene.at_home
        if is_degraded and has_feet_apart and rng.random() < TRUNCATION_PROBABILITY:
            coverage = truncate_legs(coverage, rng)
        views.append(
            (truth, ready_silhouette(build_mask_capture(coverage)) or Silhouette(coverage))
        )
    return views


def truncate_legs(coverage: Array, rng: Generator) -> Array:
    """Clear the bottom rows: with the feet apart, the nearer leg often leaves the frame."""
    _, top, _, height = cv2.boundingRect(coverage)
    truncated = coverage.copy()
    truncated[top + round(height * (1 - rng.triangular(0, 0.05, MAX_TRUNCATED_FRACTION))) :] = 0
    return truncated


def render_with_viewpoints(
    scene: synth.Scene, rng: Generator, corruption_probability: float = CORRUPTION_PROBABILITY
) -> list[tuple[synth.Rendering, Silhouette, Viewpoint]]:
    """Render degraded views, each with a simulated estimate of its `Viewpoint`.

    Most files lack EXIF tags, some are cropped, and many rooms have no detectable edges.
    """
    is_cropped, has_focal_length, has_pitch_sensor, has_room_edges = rng.random(4) < (
        0.15,
        0.3,
        0.12,
        0.5,
    )
    views = []
    for truth, silhouette in render_degraded_views(scene, rng, corruption_probability):
        if is_cropped:
            _, top, _, height = silhouette.box_px
            rows = np.s_[
                rng.integers(top + 1) : rng.integers(top + height, SILHOUETTE_HEIGHT_PX + 1)
            ]
            points = {name: point - (0, rows.start) for name, point in truth.landmarks_px.items()}
            truth = replace(truth, landmarks_px=points, parts=truth.parts[rows])
            silhouette = Silhouette(silhouette.coverage[rows])
        keystone_std = np.exp(rng.uniform(np.log(0.02), np.log(0.12)))
        true_keystone = (
            np.tan(np.radians(truth.pitch_deg)) * len(silhouette.coverage) / truth.focal_px
        )
        viewpoint = camera.fuse(
            silhouette.coverage,
            rng.normal(truth.pitch_deg, 1.5) if has_pitch_sensor and not is_cropped else None,
            rng.normal(1, 0.02) * truth.focal_px if has_focal_length and not is_cropped else None,
            camera.Keystone(rng.normal(true_keystone, keystone_std), keystone_std)
            if has_room_edges
            else None,
        )
        views.append((truth, silhouette, viewpoint))
    return views
