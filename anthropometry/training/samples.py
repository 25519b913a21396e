"""Rendered training samples, shared by the default method and the deep regressor."""

import math
import zlib
from dataclasses import replace
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from anthropometry import synth
from anthropometry.core.arrays import Array
from anthropometry.core.indices import compute_bmi
from anthropometry.core.measurements import DEFINITIONS
from anthropometry.core.silhouette import Silhouette
from anthropometry.estimators.deep import Frame
from anthropometry.estimators.features import extract_shape_features
from anthropometry.landmarks import analyse
from anthropometry.synth.bmi import compute_body_bmi, morph_to_bmi
from anthropometry.synth.everyday import (
    OVERHEAD_CAMERA_RANGE_CM,
    compute_resting_arm_deg,
    resample_camera,
    resample_everyday_camera,
    resample_guided_stance,
)
from anthropometry.synth.poses import apply_arm_pose
from anthropometry.synth.scene import sample_view_configs
from anthropometry.training import capture_errors
from anthropometry.training.deep.presets import PRESETS
from anthropometry.training.job import Job
from anthropometry.training.rendered import (
    TRAINING_POSES,
    build_mask_capture,
    render_with_viewpoints,
    sample_training_scene,
)
from anthropometry.training.stages import RENDERER_RECIPE

POSE_ERROR_PROBABILITY, CROP_ERROR_PROBABILITY = (
    0.07,
    0.02,
)  # per view; intervals must cover them
FRAME = Frame("silhouette", PRESETS["compact"].height_px, PRESETS["compact"].width_px)
CAMERA_COHORT_START, CLOTHING_COHORT_START = 15_000, 22_000
HIGH_BMI_COHORT_START, POSE_COHORT_START, OVERHEAD_COHORT_START = 27_000, 27_600, 32_000
MIN_SOURCE_BMI, HIGH_BMI_RANGE = 32, (45, 65)  # the population's maximum BMI is 50
MAX_RARITY_WEIGHT = 6
LOOSENESS_BY_FIT = {"tight": 0.0, "regular": 0.6, "loose": 1.0}
MIN_ARM_CLEARANCE_DEG = 5  # beyond the resting angle, which leaves a gap beside the trunk
# Upper bound on each capture condition of a compliant sample. Levelling permits any camera angle.
COMPLIANCE_THRESHOLDS = {
    "loose_clothes": 0.1,
    "shoes": 0.5,
    "arms_against_body": 0.5,
    "mishap": 0.5,
}
MAX_GUIDE_CAMERA_ANGLE = 0.65  # views from the floor or overhead are noisier


class TrainingSample(NamedTuple):
    """One rendered person's features and capture conditions."""

    features: dict[str, Array]
    capture_conditions: dict[str, float]  # 0 when the guide is followed, and about 1 at worst
    compressed_crops: bytes  # the shipped deep regressor's input, zlib-compressed
    wears_retail_clothes: bool  # tight retail clothes drape differently from the guide's
    has_bare_waist: bool
    has_chosen_pose: bool  # one of `TRAINING_POSES`

    @property
    def is_compliant(self) -> bool:
        return not (self.wears_retail_clothes or self.has_chosen_pose) and all(
            self.capture_conditions[name] < threshold
            for name, threshold in COMPLIANCE_THRESHOLDS.items()
        )

    @property
    def follows_guide(self) -> bool:
        return (
            self.is_compliant and self.capture_conditions["camera_angle"] <= MAX_GUIDE_CAMERA_ANGLE
        )

    @property
    def crops(self) -> Array:
        return np.frombuffer(zlib.decompress(self.compressed_crops), np.uint8).reshape(
            2, *FRAME.shape
        )


def render_samples(job: Job) -> dict[int, tuple[TrainingSample, dict[str, float]]]:
    """Map each person index to its sample and ground truth. Stages of one seed share a cache."""
    shared_job = replace(job, cache_directory=job.cache_directory.parent / "people")
    parents = ("population", "camera", "landmarks")
    rules = {name: repr(definition.rule) for name, definition in DEFINITIONS.items()}
    samples = shared_job.map(
        partial(render_sample, job.seed), job.person_indices, "Rendering", RENDERER_RECIPE, parents
    )
    truths = shared_job.map(
        partial(compute_ground_truth, job.seed),
        job.person_indices,
        "Tailoring",
        RENDERER_RECIPE | rules,
        parents[:1],
    )
    people = zip(job.person_indices, samples, truths, strict=True)
    return {index: (sample, truth) for index, sample, truth in people if sample}


def sample_person_scene(seed: int, index: int) -> synth.Scene:
    """Sample the scene at `index`, from one of six consecutive cohorts.

    Half of the first cohort follows the guide, since those photos are the most informative. From
    `CAMERA_COHORT_START`, half follow it except for the camera, and the rest are everyday
    scenes. From `CLOTHING_COHORT_START`, all follow it except for their clothes, as at a fitting.
    From `HIGH_BMI_COHORT_START`, BMIs lie in `HIGH_BMI_RANGE`. From `POSE_COHORT_START`, the arms
    are in one of `TRAINING_POSES`. From `OVERHEAD_COHORT_START`, all follow the guide except for a
    camera above the head, whose height the body's proportions underestimate.
    """
    follows_guide, rng = index % 3 == 2, np.random.default_rng([seed, index, 1])
    if index >= OVERHEAD_COHORT_START:
        scene = synth.sample_scene(seed, index, follows_guide=True)
        return resample_camera(scene, rng, rng.uniform(*OVERHEAD_CAMERA_RANGE_CM))
    if index >= POSE_COHORT_START:
        pose = TRAINING_POSES[index % len(TRAINING_POSES)]
        return apply_arm_pose(sample_training_scene(seed, index), pose)
    if index >= HIGH_BMI_COHORT_START:
        return _sample_high_bmi_scene(rng, follows_guide=index % 3 > 0)
    if index >= CLOTHING_COHORT_START:
        return resample_guided_stance(synth.everyday_scene(seed, index), rng)
    if index >= CAMERA_COHORT_START:
        if index % 2:
            return synth.everyday_scene(seed, index)
        scene = synth.sample_scene(seed, index, follows_guide=True)
        return resample_everyday_camera(scene, rng)
    return (
        synth.sample_scene(seed, index, True)
        if follows_guide
        else sample_training_scene(seed, index)
    )


def _sample_high_bmi_scene(rng: Generator, follows_guide: bool) -> synth.Scene:
    """Sample a body in `HIGH_BMI_RANGE`. Without these, models attribute its size to clothing."""
    sample_scene = (
        partial(synth.sample_scene, follows_guide=True) if follows_guide else synth.everyday_scene
    )
    scenes = map(partial(sample_scene, int(rng.integers(2**32, 2**40))), count())
    scene = next(
        candidate for candidate in scenes if compute_body_bmi(candidate.body) > MIN_SOURCE_BMI
    )
    body = morph_to_bmi(scene.body, rng.uniform(*HIGH_BMI_RANGE))
    front, side = sample_view_configs(rng, body, follows_guide)
    return replace(scene, body=body, front=front, side=side)


def render_sample(seed: int, index: int) -> TrainingSample | None:
    """Render one sample, or return None if a view's facing is misclassified, which fails a pair."""
    rng, scene = np.random.default_rng([seed, index]), sample_person_scene(seed, index)
    view_configs = [
        capture_errors.inject_pose_error(view_config, rng)
        if rng.random() < POSE_ERROR_PROBABILITY
        else view_config
        for view_config in (scene.front, scene.side)
    ]
    has_capture_error = view_configs != [scene.front, scene.side]
    scene, views = replace(scene, front=view_configs[0], side=view_configs[1]), []
    for _, silhouette, viewpoint in render_with_viewpoints(scene, rng):
        coverage = silhouette.coverage
        if rng.random() < CROP_ERROR_PROBABILITY:
            crop_fractions = rng.uniform(0, (0.08, 0.15)) * rng.permutation([0, 1])
            coverage, has_capture_error = (
                capture_errors.crop_figure(coverage, *crop_fractions),
                True,
            )
        views.append(analyse(build_mask_capture(coverage), Silhouette(coverage), 170, viewpoint))
    front, side = views
    if front.landmarks.facing != "front" or side.landmarks.facing == "front":
        return None
    features = {
        name: block.astype(np.float32)
        for name, block in extract_shape_features(front, side).items()
    }
    crops = zlib.compress(FRAME.crop_views(front, side, scene.body.height_cm).tobytes())
    capture_conditions, outfit = (
        compute_capture_conditions(scene) | {"mishap": float(has_capture_error)},
        scene.outfit,
    )
    return TrainingSample(
        features,
        capture_conditions,
        crops,
        bool(outfit.bottom_fit),
        outfit.top in ("none", "bra"),
        POSE_COHORT_START <= index < OVERHEAD_COHORT_START,
    )


def compute_capture_conditions(scene: synth.Scene) -> dict[str, float]:
    """Score each departure of `scene` from the guide, keyed by the code of the matching advice."""
    outfit, stance = scene.outfit, scene.front.stance
    looseness = (
        0.7 * LOOSENESS_BY_FIT[outfit.fit] + 0.3 * LOOSENESS_BY_FIT[outfit.bottom_fit or outfit.fit]
    )
    clearance_deg = (
        min(stance.arms_out) - max(stance.elbows_in) / 2 - compute_resting_arm_deg(scene.body)
    )
    return {
        "loose_clothes": looseness,
        "arms_against_body": float(clearance_deg < MIN_ARM_CLEARANCE_DEG),
        "camera_angle": abs(scene.front.camera.height_cm - 100) / 100,
        "shoes": float(outfit.shoes not in ("none", "socks")),
    }


def compute_ground_truth(seed: int, index: int) -> dict[str, float]:
    """Return every true measurement, with the height, weight and sex."""
    scene = sample_person_scene(seed, index)
    body = scene.body
    metadata = {"height": body.height_cm, "weight": body.weight_kg, "male": body.sex == "male"}
    return synth.true_measurements(scene) | metadata


def compute_rarity_weight(truth: dict[str, float]) -> float:
    """Return a sample weight that grows for unusual BMIs, to counter regression to the mean."""
    body_mass_index = compute_bmi(truth["weight"], truth["height"])
    return min(1 + (math.log(body_mass_index / 26) / 0.22) ** 2, MAX_RARITY_WEIGHT)
