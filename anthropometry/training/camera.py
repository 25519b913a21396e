"""Trains the regression from a body's proportions to the camera's perspective."""

from functools import partial

import numpy as np

from anthropometry.camera.proportions import (
    CAMERA_FILE,
    compute_perspective,
    extract_outline_features,
)
from anthropometry.core.arrays import Array
from anthropometry.learning.blocks import stack_rows
from anthropometry.learning.kernel_ridge import NamedKernelRidge, RidgeSettings
from anthropometry.models import save_model
from anthropometry.synth.everyday import resample_everyday_camera
from anthropometry.training.job import Job
from anthropometry.training.rendered import (
    add_training_pose,
    render_degraded_views,
    sample_training_scene,
)

CAMERA_RIDGE_SETTINGS = RidgeSettings(
    noise=0.004, centres=1200, length_scale=0.8, kernel_penalty=1e-5
)
REAL_STD_FACTOR = 1.3  # real proportions vary more than rendered ones
# Every third camera is on the floor or overhead, whatever the clothes. A regression shrinks toward
# its training mean, and would otherwise take a guide follower's high camera for a lower one.
EXTREME_CAMERA_STRIDE = 3


def train_camera(job: Job) -> None:
    """Fit the regression, and its error covariance on a held-out fifth of the people."""
    pairs = job.map(partial(_render_examples, job.seed), job.person_indices, "Rendering")
    features, targets = zip(*(view for pair in pairs for view in pair), strict=True)
    held_out_count = len(targets) // 10 * 2

    def fit(rows: slice) -> NamedKernelRidge:
        outputs = {"perspective": np.array(targets[rows])}
        return NamedKernelRidge.fit(stack_rows(features[rows]), outputs, CAMERA_RIDGE_SETTINGS)

    errors = (
        fit(np.s_[held_out_count:]).predict(stack_rows(features[:held_out_count]))["perspective"]
        - targets[:held_out_count]
    )
    arrays = fit(np.s_[:]).to_arrays("proportions")
    covariance = REAL_STD_FACTOR**2 * np.cov(errors.T) + 1e-6 * np.eye(2)
    save_model(job.output_directory / CAMERA_FILE, "camera", arrays | {"covariance": covariance})


def _render_examples(seed: int, index: int) -> list[tuple[dict[str, Array], Array]]:
    rng, scene = np.random.default_rng([seed, index]), sample_training_scene(seed, index)
    if index % EXTREME_CAMERA_STRIDE == 0:
        scene = resample_everyday_camera(scene, rng)
    views = render_degraded_views(add_training_pose(scene, index), rng)
    return [
        (
            extract_outline_features(silhouette.coverage),
            compute_perspective(
                silhouette.coverage, np.array(truth.pitch_deg), np.array(truth.focal_px)
            ),
        )
        for truth, silhouette in views
    ]
