"""Fits the plausibility model on rendered people, with and without simulated wrong inputs."""

from collections.abc import Sequence
from functools import partial
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
import scipy.linalg

from anthropometry.core.arrays import Array
from anthropometry.core.view import View
from anthropometry.estimators.plausibility import (
    PLAUSIBILITY_FILE,
    PlausibilityModel,
    build_plausibility_inputs,
    extract_plausibility_features,
)
from anthropometry.learning.blocks import stack_rows
from anthropometry.learning.kernel_ridge import NamedKernelRidge, RidgeSettings
from anthropometry.training.input_errors import add_pregnancy_bump, stretch_image
from anthropometry.training.job import Job
from anthropometry.training.rendered import (
    analyse_coverage,
    render_with_viewpoints,
    sample_any_pose_scene,
)

MAX_LOG_WIDTH_FACTOR = 0.35
# The minima and maxima of the protrusion, half-height and level of `add_pregnancy_bump`.
BUMP_RANGES = (0.035, 0.065, 0), (0.09, 0.105, 0.6)
DISTORTION_RIDGE_SETTINGS = RidgeSettings(noise=0.004, centres=500)
HEIGHT_RIDGE_SETTINGS = RidgeSettings(noise=0.008, centres=300, kernel_penalty=1e-3)
NOISE_RIDGE_SETTINGS = RidgeSettings(noise=0.1, centres=0)
PLAUSIBILITY_FOLD_COUNT = 3
RESIDUAL_FLOOR = 0.3  # of the mean absolute residual; added before the logarithm
MISMATCH_AXIS_COUNT, MISMATCH_NOISE_STD = 2, 0.004
MAX_PARTNER_DISTANCE = 0.04  # of the people, in order of their clothes' looseness

type Table = dict[str, Array]  # blocks by name, each with a leading row axis


class PlausibilityExample(NamedTuple):
    """One pair of views. `width` and `abdomen` are its distortion, and 0 if it has none."""

    person_index: int
    features: dict[str, Array]
    inputs: dict[str, Array]
    height_cm: float
    width: float = 0
    abdomen: float = 0


def train_plausibility(job: Job) -> None:
    examples = job.map(partial(render_examples, job.seed), job.person_indices, "Rendering")
    model = fit_plausibility(list(chain(*examples)), np.random.default_rng(job.seed))
    model.save(job.output_directory / PLAUSIBILITY_FILE)


def render_examples(seed: int, index: int) -> list[PlausibilityExample]:
    """Render one person's pair as it is and stretched, and every second woman's with a bump."""
    rng, scene = np.random.default_rng([seed, index]), sample_any_pose_scene(seed, index)
    views = [
        analyse_coverage(silhouette.coverage, viewpoint)
        for _, silhouette, viewpoint in render_with_viewpoints(scene, rng)
    ]
    keeps_viewpoint = rng.random() < 0.5  # or else it is estimated from the distorted figure
    width = rng.uniform(-MAX_LOG_WIDTH_FACTOR, MAX_LOG_WIDTH_FACTOR)
    bump = rng.uniform(*BUMP_RANGES)

    def reanalyse(view: View, coverage: Array) -> View:
        return analyse_coverage(coverage, view.viewpoint if keeps_viewpoint else None)

    def stretch_view(view: View) -> View:
        return reanalyse(view, stretch_image(view.silhouette.coverage, np.exp(width)))

    def add_bump(view: View) -> View:
        coverage, landmarks = view.silhouette.coverage, view.landmarks
        return reanalyse(view, add_pregnancy_bump(coverage, landmarks, *bump))

    build = partial(build_examples, index, scene.body.height_cm)
    examples = build(*views) + build(*map(stretch_view, views), width=width)
    if scene.body.sex == "female" and index % 2 == 0:
        examples += build(*map(add_bump, views), abdomen=bump[0])
    return examples


def build_examples(
    index: int, height_cm: float, front: View, side: View, **distortion: float
) -> list[PlausibilityExample]:
    """Return the example of one pair, or none if a view's facing is misclassified."""
    if front.landmarks.facing != "front" or side.landmarks.facing == "front":
        return []
    features = extract_plausibility_features(front, side)
    inputs = build_plausibility_inputs(features)
    return [PlausibilityExample(index, features, inputs, height_cm, **distortion)]


def fit_plausibility(
    examples: Sequence[PlausibilityExample], rng: np.random.Generator
) -> PlausibilityModel:
    """Fit each statistic, and then its noise on the undistorted examples."""
    table = stack_rows([example.inputs for example in examples])
    folds, height_cm, width, abdomen = np.array(
        [
            (e.person_index % PLAUSIBILITY_FOLD_COUNT, e.height_cm, e.width, e.abdomen)
            for e in examples
        ]
    ).T
    is_clean = (width == 0) & (abdomen == 0)
    noise_inputs = {name: table.pop(name)[is_clean] for name in ("front.noise", "side.noise")}
    clean_table = _select_rows(table, is_clean)

    regressions = {}
    regressions["front.distortion"], front_residuals = _fit_with_residuals(
        _select_view(table, "front"), {"width": width}, DISTORTION_RIDGE_SETTINGS, folds
    )
    regressions["pair.distortion"], pair_residuals = _fit_with_residuals(
        table, {"width": width, "abdomen": abdomen}, DISTORTION_RIDGE_SETTINGS, folds
    )
    regressions["pair.height"], residuals = _fit_with_residuals(
        clean_table, {"height": np.log(height_cm[is_clean])}, HEIGHT_RIDGE_SETTINGS, folds[is_clean]
    )
    join_blocks = regressions["pair.distortion"].inputs.join
    mixed_table = _mix_people(list(compress(examples, is_clean)), rng)
    mean, axes = _fit_mismatch_axes(join_blocks(clean_table), join_blocks(mixed_table))

    residuals["width"] = pair_residuals["width"][is_clean]
    residuals["mismatch"] = PlausibilityModel(regressions, mean, axes).compute_mismatch(clean_table)
    noise_regressions = {
        "front.noise": _fit_noise(
            _select_view(noise_inputs, "front"), _select_rows(front_residuals, is_clean)
        ),
        "pair.noise": _fit_noise(noise_inputs, residuals),
    }
    return PlausibilityModel(regressions | noise_regressions, mean, axes)


def _select_rows(table: Table, rows: Array) -> Table:
    return {name: block[rows] for name, block in table.items()}


def _select_view(table: Table, role: str) -> Table:
    return {name: block for name, block in table.items() if name.startswith(role)}


def _fit_with_residuals(
    inputs: Table, targets: Table, settings: RidgeSettings, folds: Array
) -> tuple[NamedKernelRidge, Table]:
    """Fit a regression on all rows, and return it with each row's out-of-fold residuals."""
    residuals = {name: -target for name, target in targets.items()}
    for held_out in (folds == fold for fold in np.unique(folds)):
        regression = NamedKernelRidge.fit(
            _select_rows(inputs, ~held_out), _select_rows(targets, ~held_out), settings
        )
        for name, prediction in regression.predict(_select_rows(inputs, held_out)).items():
            residuals[name][held_out] += prediction
    return NamedKernelRidge.fit(inputs, targets, settings), residuals


def _mix_people(examples: Sequence[PlausibilityExample], rng: np.random.Generator) -> Table:
    """Pair each front view with the side view of another person in similarly loose clothes."""
    ordered = sorted(examples, key=lambda example: example.features["front.body"][2:].sum())
    count = len(ordered)
    offsets = 1 + rng.integers(max(round(MAX_PARTNER_DISTANCE * count), 1), size=count)
    partners = (ordered[index] for index in (np.arange(count) + offsets) % count)
    return stack_rows(
        [
            build_plausibility_inputs(example.features | _select_view(partner.features, "side"))
            for example, partner in zip(ordered, partners, strict=True)
        ]
    )


def _fit_mismatch_axes(matched: Array, mixed: Array) -> tuple[Array, Array]:
    """Return the mean of `matched`, and the axes that best separate it from `mixed` by variance.

    They are the leading solutions of C_mixed v = λ C_matched v. Scaled by √(1 - 1/λ), the squared
    distance along them is twice the log-likelihood ratio of two normals, plus a constant.
    """
    count = matched.shape[1]
    ridge = MISMATCH_NOISE_STD**2 * np.eye(count)
    ratios, axes = scipy.linalg.eigh(
        np.cov(mixed.T) + ridge,
        np.cov(matched.T) + ridge,
        subset_by_index=(count - MISMATCH_AXIS_COUNT, count - 1),
    )
    return matched.mean(axis=0), axes * np.sqrt(1 - 1 / ratios)


def _fit_noise(inputs: Table, residuals: Table) -> NamedKernelRidge:
    """Regress the log scale of each of `residuals`, offset so that their scaled RMS is 1."""
    targets = {
        name: np.log(np.abs(values) + RESIDUAL_FLOOR * np.abs(values).mean())
        for name, values in residuals.items()
    }
    log_scales = NamedKernelRidge.fit(inputs, targets, NOISE_RIDGE_SETTINGS).predict(inputs)
    for name, values in residuals.items():
        targets[name] += np.log(np.mean((values / np.exp(log_scales[name])) ** 2)) / 2
    return NamedKernelRidge.fit(inputs, targets, NOISE_RIDGE_SETTINGS)
