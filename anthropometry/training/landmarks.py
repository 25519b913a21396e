"""Renders the outline templates, and trains the refinement of their landmarks."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from anthropometry import camera, synth
from anthropometry.core.anatomy import (
    LANDMARKS,
    MIRRORED_LANDMARKS,
    MIRRORED_PARTS,
    Part,
    mirror_name,
)
from anthropometry.core.arrays import Array, Points
from anthropometry.core.silhouette import Silhouette
from anthropometry.core.view import Facing, apply_homography
from anthropometry.core.viewpoint import Viewpoint
from anthropometry.geometry.curves import apply
from anthropometry.landmarks.analysis import compute_coarse_fit
from anthropometry.landmarks.normalise import GRID_SIZE, NormalisedSilhouette, stand_upright
from anthropometry.landmarks.outline import trace_outline
from anthropometry.landmarks.refine import REFINEMENT_FILE
from anthropometry.landmarks.templates import TEMPLATES_FILE, compute_descriptor, load_templates
from anthropometry.learning.kernel_ridge import KernelRidge, RidgeSettings
from anthropometry.models import save_model
from anthropometry.training.job import Job
from anthropometry.training.rendered import (
    SILHOUETTE_HEIGHT_PX,
    render_with_viewpoints,
    sample_any_pose_scene,
    truncate_legs,
)

TEMPLATE_PERSON_COUNT = 1050
TEMPLATE_POINT_COUNT = 240
REFINEMENT_RIDGE_SETTINGS = RidgeSettings(noise=0.003, centres=800, kernel_penalty=5e-5)
_MIRRORED_FACING: dict[Facing, Facing] = {"front": "front", "left": "right", "right": "left"}


def train_landmarks(job: Job) -> None:
    """Render the templates, then fit the refinement on people sampled with another seed."""
    templates_file, template_indices = (
        job.output_directory / TEMPLATES_FILE,
        job.person_indices[:TEMPLATE_PERSON_COUNT],
    )
    pairs = job.map(partial(_render_templates, job.seed), template_indices, "Templates")
    rows = [template for pair in pairs for template in pair]
    arrays = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    save_model(templates_file, "templates", arrays)

    render_examples = partial(_render_examples, job.seed + 1, templates_file=templates_file)
    recipe = job.recipe | {"people": len(template_indices)}  # key on the template count
    examples = [
        example
        for pair in job.map(render_examples, job.person_indices, "ICP", recipe)
        for example in pair
    ]
    arrays = {}
    for view in ("front", "side"):
        inputs, shifts = zip(
            *(arrays_pair for example_view, *arrays_pair in examples if example_view == view),
            strict=True,
        )
        arrays |= KernelRidge.fit(
            np.array(inputs), np.array(shifts), REFINEMENT_RIDGE_SETTINGS
        ).to_arrays(view)
    save_model(job.output_directory / REFINEMENT_FILE, "landmarks", arrays)


def _render_templates(seed: int, index: int) -> list[dict[str, Array]]:
    scene = sample_any_pose_scene(seed, index)
    renderings = list(synth.render_silhouettes(scene, SILHOUETTE_HEIGHT_PX))
    if not scene.at_home:
        coverage = truncate_legs(renderings[1].coverage, np.random.default_rng([seed, index]))
        renderings.append(
            replace(renderings[1], coverage=coverage, parts=renderings[1].parts * (coverage > 0))
        )
    return [
        _build_template(
            _level_rendering(
                rendering, rendering.coverage, Viewpoint(rendering.pitch_deg, rendering.focal_px)
            )
        )
        for rendering in renderings
    ]


def _level_rendering(
    truth: synth.Rendering, coverage: Array, viewpoint: Viewpoint
) -> synth.Rendering:
    """Level `coverage` and its ground truth. A reflection also swaps left and right."""
    coverage, to_level = camera.level(coverage, viewpoint)
    parts = cv2.warpPerspective(
        truth.parts, to_level, coverage.shape[::-1], flags=cv2.INTER_NEAREST
    )
    points = {name: apply_homography(to_level, point) for name, point in truth.landmarks_px.items()}
    facing = truth.facing
    if np.linalg.det(to_level) < 0:
        parts, facing = (
            np.array(MIRRORED_PARTS, np.uint8)[parts.astype(int)],
            _MIRRORED_FACING[facing],
        )
        points = {mirror_name(name): point for name, point in points.items()}
    return replace(truth, coverage=coverage, parts=parts, landmarks_px=points, facing=facing)


def _build_template(truth: synth.Rendering) -> dict[str, Array]:
    figure = stand_upright(truth.coverage, trace_outline(Silhouette(truth.coverage)))
    mirrored = truth.facing == "left"
    figure = figure.mirrored() if mirrored else figure
    parts = np.array(MIRRORED_PARTS, np.uint8)[truth.parts] if mirrored else truth.parts
    if truth.facing != "front":
        parts = _relabel_hidden_arm(parts)
    point_indices = np.linspace(
        0, len(figure.outline), TEMPLATE_POINT_COUNT, endpoint=False
    ).astype(int)
    x, y = np.vstack(figure.outline_px)[point_indices].T.astype(np.float32)
    dilated_parts = cv2.dilate(parts, np.ones((5, 5), np.uint8))  # the outline runs between pixels
    return {
        "is_front": np.array(truth.facing == "front"),
        "sketches": compute_descriptor(figure),
        "labels": cv2.warpAffine(
            parts, figure.to_cell, (GRID_SIZE, GRID_SIZE), flags=cv2.INTER_NEAREST
        ),
        "outlines": figure.outline[point_indices].astype(np.float16),
        "outline_parts": cv2.remap(dilated_parts, x[None], y[None], cv2.INTER_NEAREST)[0],
        "landmarks": _get_true_landmarks(truth, figure, mirrored).astype(np.float16),
    }


def _relabel_hidden_arm(parts: Array) -> Array:
    """Relabel as torso the arm pixels of a side view that do not protrude from the outline."""
    is_arm = np.isin(parts, (Part.ARM_LEFT, Part.ARM_RIGHT))
    kernel = np.ones((cv2.boundingRect(parts)[3] // 12 * 2 + 1, 1), np.uint8)
    within_body = cv2.morphologyEx(parts, cv2.MORPH_OPEN, kernel) > 0
    return np.where(is_arm & within_body, np.uint8(Part.TORSO), parts)


def _get_true_landmarks(
    truth: synth.Rendering, figure: NormalisedSilhouette, mirrored: bool
) -> Points:
    points = apply(figure.to_unit, np.array([truth.landmarks_px[name] for name in LANDMARKS]))
    return points[MIRRORED_LANDMARKS] if mirrored else points


def _render_examples(seed: int, index: int, templates_file: Path) -> list[tuple[str, Array, Array]]:
    """Return each view's name, its profile after ICP, and the offsets to its true landmarks."""
    rng, examples = np.random.default_rng([seed, index]), []
    for truth, silhouette, viewpoint in render_with_viewpoints(
        sample_any_pose_scene(seed, index), rng
    ):
        truth = _level_rendering(truth, silhouette.coverage, viewpoint)
        coarse_fit = compute_coarse_fit(Silhouette(truth.coverage), load_templates(templates_file))
        if truth.facing == (
            "front" if coarse_fit.is_front else "left" if coarse_fit.mirrored else "right"
        ):
            shifts = (
                _get_true_landmarks(truth, coarse_fit.figure, coarse_fit.mirrored)
                - coarse_fit.profile.landmarks
            )
            examples.append(
                (
                    "front" if coarse_fit.is_front else "side",
                    coarse_fit.profile.to_vector(),
                    shifts.ravel(),
                )
            )
    return examples
