"""Posture and body attributes, predicted from an outline by regressions fitted on rendered people.

They replace rules where no simple one works. `anthropometry train checks` fits them, separately
for front and side views.
"""

from typing import NamedTuple

import cv2
import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.view import View
from anthropometry.learning.kernel_ridge import KernelRidge
from anthropometry.models import (
    cache_per_model_directory,
    cache_per_view,
    get_model_path,
    load_model,
)

CHECKS_FILE = "checks.npz"
DECISION_THRESHOLD = 0.5  # for predictions of a binary (0 or 1) target
THUMBNAIL_CELLS = (16, 24)  # (columns, rows)
FOOT_CELLS = (24, 16)  # each a hundredth of the height
THUMBNAIL_WEIGHT = 0.04  # scales a cell to about the variance of a profile width


class Posture(NamedTuple):
    """A figure's predicted deviations from one whole, upright person aligned with the camera."""

    upside_down: float = 0  # 1 for yes and 0 for no
    two_people: float = 0  # 1 if two people touch and form one region
    head_missing: float = 0  # as a fraction of the height
    feet_missing: float = 0
    stoop_deg: float = 0  # by bending, leaning or crouching
    turn_deg: float = 0  # either way from a square front or side view
    raised_arm: float = 0  # 1 for yes and 0 for no


class BodyPrediction(NamedTuple):
    """Body attributes predicted from a figure's proportions alone, without the roster."""

    height_cm: float
    log_ponderal_index: float  # see `compute_log_ponderal_index`
    trunk_cloth: float  # the fraction of the trunk's area that is clothing and air
    leg_cloth: float


def compute_log_ponderal_index(weight_kg: float, height_cm: float) -> float:
    """Return log(weight / height³) in kg/m³, which is invariant to uniform scaling of the body."""
    return float(np.log(weight_kg / (height_cm / 100) ** 3))


@cache_per_view
def predict_posture(view: View) -> Posture:
    regression = _load_regression(f"posture.{get_view_type(view)}")
    return Posture(*regression.predict(extract_view_features(view)).tolist())


@cache_per_view
def predict_body(view: View) -> BodyPrediction:
    regression = _load_regression(f"build.{get_view_type(view)}")
    return BodyPrediction(*regression.predict(extract_view_features(view)).tolist())


def predict_heels(side: View) -> float:
    """Predict a score that is 1 for heels and 0 for none."""
    return float(_load_regression("heels.side").predict(extract_foot_thumbnail(side))[0])


def get_view_type(view: View) -> str:
    return "front" if view.landmarks.facing == "front" else "side"


def extract_view_features(view: View) -> Array:
    """Concatenate the profile and a thumbnail, which covers what the profile does not sample."""
    inside = view.parts.inside.astype(np.float32)
    thumbnail = cv2.resize(inside, THUMBNAIL_CELLS, interpolation=cv2.INTER_AREA)
    return np.append(view.profile.to_vector(), THUMBNAIL_WEIGHT * np.sqrt(thumbnail))


def extract_foot_thumbnail(side: View) -> Array:
    """Return a flattened thumbnail of the feet, with the toes to the right."""
    ring = side.landmarks.outline_px[0]
    cell_px = np.ptp(ring[:, 1]) / 100
    top_px = ring[:, 1].max() - FOOT_CELLS[1] * cell_px
    centre_px = ring[ring[:, 1] > top_px, 0].mean()
    x_step_px = cell_px * (1 if side.landmarks.facing == "right" else -1)
    to_px = [[x_step_px, 0, centre_px - x_step_px * FOOT_CELLS[0] / 2], [0, cell_px, top_px]]
    # Supersample by 3 and average, so that each cell holds its foreground fraction.
    supersampled_to_px = np.divide(to_px, (3, 3, 1))
    supersampled_cells = np.multiply(FOOT_CELLS, 3).tolist()
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    supersampled = cv2.warpAffine(
        side.silhouette.coverage, supersampled_to_px, supersampled_cells, flags=flags
    )
    thumbnail = cv2.resize(supersampled, FOOT_CELLS, interpolation=cv2.INTER_AREA)
    return thumbnail.ravel() / np.float32(255)


@cache_per_model_directory
def _load_regression(name: str) -> KernelRidge:
    return KernelRidge.from_arrays(_load_arrays(), name)


@cache_per_model_directory
def _load_arrays() -> dict[str, Array]:
    return load_model(get_model_path(CHECKS_FILE), "checks").arrays
