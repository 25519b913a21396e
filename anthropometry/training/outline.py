"""Trains the regression from observable mask features to the girth error of segmentation."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from anthropometry import synth
from anthropometry.core.arrays import Array
from anthropometry.core.capture import Person
from anthropometry.core.errors import CaptureError
from anthropometry.core.silhouette import Silhouette
from anthropometry.estimators import outline_risk
from anthropometry.estimators.features import extract_shape_features
from anthropometry.estimators.photo_model import load_photo_model
from anthropometry.estimators.view_regressions import get_view_type
from anthropometry.landmarks import analyse
from anthropometry.learning.kernel_ridge import KernelRidge, RidgeSettings
from anthropometry.models import save_model
from anthropometry.pipeline import Options, load_components
from anthropometry.pipeline.view_extraction import extract_view
from anthropometry.quality import is_upright_person
from anthropometry.training.job import Job
from anthropometry.training.rendered import add_training_pose, to_photo_capture

OUTLINE_PHOTO_HEIGHT_PX = 800
VIEW_KINDS = "front", "side"
OUTLINE_RIDGE_SETTINGS = RidgeSettings(noise=0.06, centres=200, kernel_penalty=1e-3)
TRUNK_GIRTHS = ("chest", "waist", "hip")
ERROR_FLOOR_CM = 0.5  # added to each error before the log, so that large errors dominate the fit
# In body heights. Smaller differences between real and rendered shapes are not mask errors.
SHAPE_NOISE_STD = 0.004


class ViewComparison(NamedTuple):
    """The features of one segmented view, and the shapes of its ground-truth mask."""

    risk_features: Array
    shapes: dict[str, Array]
    true_shapes: dict[str, Array]


class OutlineExample(NamedTuple):
    views: dict[str, ViewComparison]  # `front` and `side`
    features: dict[str, Array]
    true_features: dict[str, Array]
    person: Person


def train_outline(job: Job) -> None:
    examples = [example for example in build_outline_examples(job) if example]
    save_model(job.output_directory / outline_risk.OUTLINE_FILE, "outline", fit_outline(examples))


def fit_outline(examples: Sequence[OutlineExample]) -> dict[str, Array]:
    model = {}
    for kind in VIEW_KINDS:
        views = [example.views[kind] for example in examples]
        for name in outline_risk.SHAPE_BANDS:
            true_shapes = np.array([view.true_shapes[name] for view in views])
            covariance = np.cov(true_shapes.T) + SHAPE_NOISE_STD**2 * np.eye(true_shapes.shape[1])
            model[f"{kind}.{name}.mean"] = true_shapes.mean(axis=0)
            model[f"{kind}.{name}.precision"] = np.linalg.inv(covariance)
        inputs = [
            outline_risk.build_regression_inputs(
                view.risk_features, outline_risk.compute_shape_distances(view.shapes, kind, model)
            )
            for view in views
        ]
        log_errors = np.log(
            [[compute_girth_error_cm(example, kind) + ERROR_FLOOR_CM] for example in examples]
        )
        model |= KernelRidge.fit(np.array(inputs), log_errors, OUTLINE_RIDGE_SETTINGS).to_arrays(
            f"{kind}.risk"
        )
    return model


def compute_girth_error_cm(example: OutlineExample, kind: str) -> float:
    """Return the largest change in `TRUNK_GIRTHS` caused by the mask errors in the view `kind`."""

    def predict_girths_cm(features: dict[str, Array]) -> Array:
        means = load_photo_model().predict(features, example.person.height_cm)[0].means
        return np.exp([means[name] for name in TRUNK_GIRTHS])

    segmented_features = {
        name: block for name, block in example.features.items() if name.startswith(kind)
    }
    return np.abs(
        predict_girths_cm(example.true_features | segmented_features)
        - predict_girths_cm(example.true_features)
    ).max()


def build_outline_examples(job: Job) -> list[OutlineExample | None]:
    parents = [parent for parent in job.stage.parents if parent != "corrected"]
    return list(
        job.map(
            partial(_build_example, job.seed), job.person_indices, "Segmenting", parents=parents
        )
    )


def sample_outline_scene(seed: int, index: int) -> synth.Scene:
    """Sample a scene. Half are everyday; a tenth fully follow the guide and must pass the check."""
    if index % 2:
        return add_training_pose(synth.everyday_scene(seed, index), index)
    if index % 10:
        return synth.sample_scene(seed, index)
    return synth.in_plain_room(synth.sample_scene(seed, index, follows_guide=True))


def _build_example(seed: int, index: int) -> OutlineExample | None:
    scene, components = sample_outline_scene(seed, index), load_components(Options())
    renderings, person = synth.render_photos(scene, OUTLINE_PHOTO_HEIGHT_PX), synth.as_stated(scene)
    photos = [to_photo_capture(truth) for truth in renderings]
    if scene.at_home:  # home photos nearly always lack EXIF tags
        photos = [replace(photo, focal_px=None) for photo in photos]
    try:
        segmented_views = [extract_view(photo, person.height_cm, components) for photo in photos]
    except CaptureError:
        return None
    true_views = [
        analyse(photo, Silhouette(truth.coverage), person.height_cm)
        for photo, truth in zip(photos, renderings, strict=True)
    ]
    if tuple(map(get_view_type, segmented_views + true_views)) != VIEW_KINDS * 2 or not all(
        map(is_upright_person, segmented_views)
    ):
        return None  # other checks reject these pairs
    views = {
        kind: ViewComparison(
            outline_risk.extract_error_features(view),
            outline_risk.extract_shape_vectors(view),
            outline_risk.extract_shape_vectors(truth),
        )
        for kind, view, truth in zip(VIEW_KINDS, segmented_views, true_views, strict=True)
    }
    return OutlineExample(
        views, extract_shape_features(*segmented_views), extract_shape_features(*true_views), person
    )
