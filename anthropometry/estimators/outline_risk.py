"""Prediction of the girth error that segmentation errors cause.

There are two groups of features: the segmenter's uncertainty along the outline, and distances from
plausible body shapes. `anthropometry train outline` fits the regression from them to the error.
"""

import math

import numpy as np

from anthropometry.core.anatomy import LANDMARKS, Part
from anthropometry.core.arrays import Array
from anthropometry.core.view import View
from anthropometry.estimators.view_regressions import get_view_type, predict_body
from anthropometry.geometry.curves import compute_ring_normals
from anthropometry.geometry.sampling import sample_rays
from anthropometry.learning.kernel_ridge import KernelRidge
from anthropometry.models import (
    cache_per_model_directory,
    cache_per_view,
    get_model_path,
    load_model,
)

OUTLINE_FILE = "outline.npz"
UNCERTAINTY_RAY_STEP = 0.003  # in person heights
UNCERTAINTY_RAY_STEP_COUNT = 28  # 7 cm to either side of the outline
SMOOTHING_POINT_COUNT = 9  # of the outline: about 5 cm
# Where each zone starts, in heights down from the skull: face, neck, shoulders, chest ... feet.
ZONE_BOUNDARIES = (0.06, 0.13, 0.22, 0.33, 0.43, 0.56, 0.7, 0.92)
SHAPE_BANDS = {"head": slice(10), "neck": slice(10, 20), "trunk": slice(17, 47), "all": slice(None)}


@cache_per_view
def predict_girth_error_cm(view: View) -> float:
    """Predict the typical girth error from the mask of `view`; 0 if its doubt is unknown."""
    if (metadata := view.capture.mask_metadata) and metadata.girth_error_cm:
        return metadata.girth_error_cm
    if view.silhouette.doubt is None:
        return 0.0
    model = _load_outline_model()
    regression = KernelRidge.from_arrays(model, f"{get_view_type(view)}.risk")
    inputs = build_regression_inputs(
        extract_error_features(view),
        compute_shape_distances(extract_shape_vectors(view), get_view_type(view), model),
    )
    return math.exp(regression.predict(inputs)[0])


def build_regression_inputs(error_features: Array, shape_distances: Array) -> Array:
    """Append linear-scale uncertainties, since logarithms understate one very uncertain zone."""
    return np.concatenate(
        [
            error_features,
            shape_distances,
            5 * np.exp(error_features[: 2 * (len(ZONE_BOUNDARIES) + 1)]),
        ]
    )


def extract_error_features(view: View) -> Array:
    """Return uncertainties, the fit residual, and proportions that lost hair or shadows alter."""
    prediction = predict_body(view)
    neck_level = view.profile.landmarks[LANDMARKS.index("neck"), 1]
    # Each is scaled to about the same variance as the logarithms.
    proportions = 40 * neck_level, prediction.height_cm / 15, 2 * prediction.log_ponderal_index
    cloth = 15 * prediction.trunk_cloth, 15 * prediction.leg_cloth
    return np.concatenate(
        [
            compute_zone_uncertainties(view),
            [math.log(view.landmarks.misfit)],
            proportions,
            cloth,
        ]
    )


def compute_zone_uncertainties(view: View) -> Array:
    """Return the log uncertainty across each zone's outline: the means, then smoothed maxima."""
    uncertainty_map, points = view.silhouette.doubt, np.vstack(view.landmarks.outline_px)
    assert uncertainty_map is not None
    outward = np.vstack([compute_ring_normals(ring) for ring in view.landmarks.outline_px])
    scale = len(uncertainty_map) / len(view.silhouette.coverage)
    steps = outward * UNCERTAINTY_RAY_STEP * view.height_px
    origins = (points - steps * UNCERTAINTY_RAY_STEP_COUNT / 2 + 0.5) * scale - 0.5
    ray_means = sample_rays(
        uncertainty_map, origins, steps * scale, UNCERTAINTY_RAY_STEP_COUNT
    ).mean(axis=1)
    smoothed = np.convolve(
        ray_means, np.ones(SMOOTHING_POINT_COUNT) / SMOOTHING_POINT_COUNT, "same"
    )
    zone = np.digitize(
        (points[:, 1] - view.landmarks["head_top"][1]) / view.height_px, ZONE_BOUNDARIES
    )
    in_zone = zone == np.arange(len(ZONE_BOUNDARIES) + 1)[:, None]
    if get_view_type(view) == "front":
        in_zone &= ~np.isin(view.parts.at(points), (Part.ARM_LEFT, Part.ARM_RIGHT))
    means = in_zone @ ray_means / in_zone.sum(axis=1).clip(1)
    return np.log(np.append(means, (in_zone * smoothed).max(axis=1)) + 0.005)


def extract_shape_vectors(view: View) -> dict[str, Array]:
    """Return the trunk profile's widths and centre offsets for each of `SHAPE_BANDS`."""
    profile = np.array([view.profile.widths["trunk"], view.profile.centre_offsets["trunk"]])
    return {name: profile[:, bands].ravel() for name, bands in SHAPE_BANDS.items()}


def compute_shape_distances(
    shape_vectors: dict[str, Array], view_type: str, model: dict[str, Array]
) -> Array:
    """Return each shape's log squared Mahalanobis distance from the ground-truth distribution."""
    differences = {
        f"{view_type}.{name}": shape - model[f"{view_type}.{name}.mean"]
        for name, shape in shape_vectors.items()
    }
    return np.log(
        [
            difference @ model[f"{key}.precision"] @ difference
            for key, difference in differences.items()
        ]
    )


@cache_per_model_directory
def _load_outline_model() -> dict[str, Array]:
    return load_model(get_model_path(OUTLINE_FILE), "outline").arrays
