"""The learned methods' features, by block name. Lengths are fractions of the height."""

import math

import numpy as np

from anthropometry.core.anatomy import MIRRORED_LANDMARKS
from anthropometry.core.arrays import Array
from anthropometry.core.measurements import BASIC_GIRTHS
from anthropometry.core.view import View
from anthropometry.models import cache_per_view


def extract_shape_features(front: View, side: View | None) -> dict[str, Array]:
    """Extract front widths, with left and right averaged, and side depths and posture.

    Returns
    -------
    dict of 1-d arrays
        Each name starts with `front.` or `side.`. All are scaled to about a width's variance.
    """
    widths, landmarks, rows = front.profile.widths, front.profile.landmarks, front.profile.rows
    blocks = {
        "trunk": widths["trunk"],
        "arms": (widths["arm_left"] + widths["arm_right"]) / 2,
        "legs": (widths["leg_left"] + widths["leg_right"]) / 2,
        "landmarks": ((landmarks + landmarks[MIRRORED_LANDMARKS] * (-1, 1)) / 2).ravel(),
        "area": rows["area"],
        "span": rows["span"] / 3,  # it varies with the arm pose
        "core": rows["core"] / 2,
    }
    features = {
        f"front.{name}": block for name, block in (blocks | _extract_view_features(front)).items()
    }
    if side:
        blocks = {
            "trunk": side.profile.widths["trunk"],
            "middles": side.profile.centre_offsets["trunk"],
            "landmarks": side.profile.landmarks.ravel(),
            "area": side.profile.rows["area"],
            "middle": side.profile.rows["middle"],
        }
        features |= {
            f"side.{name}": block for name, block in (blocks | _extract_view_features(side)).items()
        }
    return features


@cache_per_view
def _extract_view_features(view: View) -> dict[str, Array]:
    """Extract the chords, the overhang beyond skull and soles, the camera and the fit residual."""
    height_px, camera = view.height_px, view.viewpoint
    chords = [(view.chord_cm(name) or 0) / view.cm_per_px / height_px for name in BASIC_GIRTHS]
    rows_px = view.level_points(view.landmarks.outline_px[0])[:, 1]
    rows_px -= view.level_points(view.landmarks["head_top"])[1]
    # The rays to the skull and the hip determine the camera's height and distance.
    centre_row_px = (len(view.silhouette.coverage) - 1) / 2
    skull_angle, hip_angle = (
        math.radians(camera.pitch_deg)
        + math.atan((centre_row_px - view.landmarks[name][1]) / camera.focal_px)
        for name in ("head_top", "hip")
    )
    uncertainties = camera.pitch_deviation_deg / 300, camera.focal_deviation / 10
    return {
        "chords": np.array(chords),
        "overhang": np.array([rows_px.min() / height_px, rows_px.max() / height_px - 1]),
        "camera": np.array(
            [hip_angle / 10, (skull_angle - hip_angle) / 4, hip_angle**2 / 4, *uncertainties]
        ),
        "misfit": np.array([view.landmarks.misfit]),
    }
