"""Trains the capture checks' regressors on rendered people."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from anthropometry import synth
from anthropometry.core.anatomy import Part
from anthropometry.core.arrays import Array
from anthropometry.core.view import View
from anthropometry.estimators import view_regressions
from anthropometry.estimators.view_regressions import BodyPrediction, Posture
from anthropometry.learning.kernel_ridge import KernelRidge, RidgeSettings
from anthropometry.models import save_model
from anthropometry.synth.sampling import sample_key
from anthropometry.training import capture_errors
from anthropometry.training.job import Job
from anthropometry.training.rendered import (
    SILHOUETTE_HEIGHT_PX,
    analyse_coverage,
    render_degraded_views,
    render_with_viewpoints,
    sample_any_pose_scene,
)

CHECK_CORRUPTION_PROBABILITY = 0.15  # an arm missing from the mask must not be classed as raised
FOOT_EXAMPLE_FRACTION = 0.4  # of the people, who are rendered again for the heel regressor
CHECK_RIDGE_SETTINGS = {
    "posture": RidgeSettings(noise=0.004, centres=1200, kernel_penalty=1e-5),
    "build": RidgeSettings(noise=0.003, centres=500),
    "heels": RidgeSettings(noise=0.3, centres=600, dimensions=30),
}


class CheckExample(NamedTuple):
    regressor_name: str
    view_kind: str  # front or side, as classified by the landmarks
    inputs: Array
    outputs: tuple[float, ...]


def train_checks(job: Job) -> None:
    figure_examples = job.map(
        partial(_render_figure_examples, job.seed), job.person_indices, "Figures"
    )
    foot_indices = range(round(FOOT_EXAMPLE_FRACTION * len(job.person_indices)))
    foot_examples = job.map(partial(_render_foot_example, job.seed), foot_indices, "Feet")
    save_model(
        job.output_directory / view_regressions.CHECKS_FILE,
        "checks",
        _fit_regressors(chain(*figure_examples, foot_examples)),
    )


def _fit_regressors(examples: Iterable[CheckExample]) -> dict[str, Array]:
    tables = defaultdict(list)
    for regressor_name, view_kind, inputs, outputs in examples:
        tables[regressor_name, view_kind].append((inputs, outputs))
    arrays: dict[str, Array] = {}
    for (regressor_name, view_kind), rows in tables.items():
        inputs, targets = (np.array(column, float) for column in zip(*rows, strict=True))
        arrays |= KernelRidge.fit(inputs, targets, CHECK_RIDGE_SETTINGS[regressor_name]).to_arrays(
            f"{regressor_name}.{view_kind}"
        )
    return arrays


def _render_figure_examples(seed: int, index: int) -> list[CheckExample]:
    """Render one person's examples, first in the sampled pose and then with capture errors."""
    rng, scene = np.random.default_rng([seed, index]), sample_any_pose_scene(seed, index)
    unclothed = synth.render_silhouettes(
        replace(scene, outfit=synth.Outfit()), SILHOUETTE_HEIGHT_PX
    )
    view_configs, examples = (scene.front, scene.side), []
    corrupted_views = render_with_viewpoints(scene, rng, CHECK_CORRUPTION_PROBABILITY)
    for view_config, (truth, silhouette, viewpoint), unclothed_view in zip(
        view_configs, corrupted_views, unclothed, strict=True
    ):
        view = analyse_coverage(silhouette.coverage, viewpoint)
        examples.append(_build_example(view, _compute_true_posture(view_config, truth, view)))
        if view.landmarks.facing == truth.facing:
            examples.append(_build_example(view, _compute_true_body(scene, truth, unclothed_view)))
    front, side = (
        capture_errors.inject_pose_error(view_config, rng) for view_config in view_configs
    )
    pose_error_views = render_degraded_views(replace(scene, front=front, side=side), rng)
    for view_config, (truth, silhouette) in zip((front, side), pose_error_views, strict=True):
        if view_config in view_configs:  # no pose error was injected, so inject a framing error
            examples.append(
                _build_misframed_example(view_config, truth, silhouette.coverage, unclothed, rng)
            )
        else:
            view = analyse_coverage(silhouette.coverage)
            examples.append(_build_example(view, _compute_true_posture(view_config, truth, view)))
    return examples


def _build_misframed_example(
    view_config: synth.ViewConfig,
    truth: synth.Rendering,
    coverage: Array,
    other_renderings: Sequence[synth.Rendering],
    rng: Generator,
) -> CheckExample:
    match sample_key(rng, {"upside down": 1, "company": 2, "head": 2, "feet": 4}):
        case "upside down":
            return _build_example(
                analyse_coverage(np.rot90(coverage, 2).copy()), Posture(upside_down=1)
            )
        case "company":
            combined = capture_errors.add_second_person(
                coverage, other_renderings[int(rng.integers(2))].coverage, rng
            )
            return _build_example(analyse_coverage(combined), Posture(two_people=1))
        case "head":
            coverage = capture_errors.crop_figure(coverage, head_fraction=rng.uniform(0, 0.18))
        case "feet":
            coverage = capture_errors.crop_figure(coverage, feet_fraction=rng.triangular(0, 0, 0.5))
    view = analyse_coverage(coverage)
    return _build_example(view, _compute_true_posture(view_config, truth, view))


def _render_foot_example(seed: int, index: int) -> CheckExample:
    """Render one example for the heel regressor. Heels are rare, so every third has them."""
    rng, scene = np.random.default_rng([seed, index, 1]), sample_any_pose_scene(seed, index)
    if index % 3 == 0:
        scene = replace(scene, outfit=replace(scene.outfit, shoes="heels"))
    _, (_, side) = render_degraded_views(scene, rng)
    foot_features = view_regressions.extract_foot_thumbnail(analyse_coverage(side.coverage))
    return CheckExample("heels", "side", foot_features, (scene.outfit.shoes == "heels",))


def _build_example(view: View, truth: Posture | BodyPrediction) -> CheckExample:
    regressor_name = "posture" if isinstance(truth, Posture) else "build"
    inputs = view_regressions.extract_view_features(view).astype(np.float32)
    return CheckExample(regressor_name, view_regressions.get_view_type(view), inputs, truth)


def _compute_true_posture(
    view_config: synth.ViewConfig, truth: synth.Rendering, view: View
) -> Posture:
    points, rows_px = truth.landmarks_px, view.landmarks.outline_px[0][:, 1]
    top_px, soles_px = points["head_top"][1], (points["sole_left"] + points["sole_right"])[1] / 2
    return Posture(
        head_missing=max(rows_px.min() - top_px, 0) / (soles_px - top_px),
        feet_missing=max(soles_px - rows_px.max(), 0) / (soles_px - top_px),
        stoop_deg=capture_errors.compute_stoop_deg(view_config.stance),
        turn_deg=abs((view_config.turn_deg + 45) % 90 - 45),
        raised_arm=capture_errors.has_raised_arm(view_config.stance),
    )


def _compute_true_body(
    scene: synth.Scene, clothed: synth.Rendering, unclothed: synth.Rendering
) -> BodyPrediction:
    body = scene.body
    return BodyPrediction(
        height_cm=body.height_cm,
        log_ponderal_index=view_regressions.compute_log_ponderal_index(
            body.weight_kg, body.height_cm
        ),
        trunk_cloth=1
        - _measure_mean_width(unclothed, "chest", "hip")
        / _measure_mean_width(clothed, "chest", "hip"),
        leg_cloth=1
        - _measure_mean_width(unclothed, "hip", "calf_left")
        / _measure_mean_width(clothed, "hip", "calf_left"),
    )


def _measure_mean_width(truth: synth.Rendering, upper: str, lower: str) -> float:
    """Return the mean width in pixels between two landmark rows, excluding a front view's arms."""
    top, bottom = (round(truth.landmarks_px[name][1]) for name in (upper, lower))
    parts = truth.parts[top:bottom]
    arms = np.isin(parts, (Part.ARM_LEFT, Part.ARM_RIGHT)) & (truth.facing == "front")
    return np.count_nonzero(parts[~arms]) / (bottom - top)
