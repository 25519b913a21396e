"""A shape descriptor: edge positions sampled along polylines between landmarks.

Sampling relative to landmarks instead of image rows gives each value the same anatomical meaning
for every body and stance.
"""

from itertools import pairwise

import numpy as np

from anthropometry.core.anatomy import LANDMARKS, SIDES
from anthropometry.core.arrays import Array, Points
from anthropometry.core.view import Profile
from anthropometry.geometry.curves import apply, compute_perpendiculars
from anthropometry.geometry.sampling import sample_rays
from anthropometry.landmarks.normalise import NormalisedSilhouette

RAYS_PER_BAND = 3
PROFILE_RAY_STEP = 0.0015  # of the figure's height: about a pixel
TRUNK_RAY_LENGTH, LIMB_RAY_LENGTH = 0.21, 0.08

# Each polyline maps a landmark to the number of bands between it and the previous landmark.
_TRUNK_LINE = {"head_top": 0, "head": 3, "neck": 6, "chest": 12, "waist": 12, "hip": 12}
_NEAR_LEG = {"thigh_right": 6, "knee_right": 12, "calf_right": 4, "ankle_right": 8}
_LIMBS = {
    "arm": {"bicep": 0, "elbow": 6, "wrist": 8},
    "leg": {"thigh": 0, "knee": 10, "calf": 4, "ankle": 8, "sole": 2},
}
SIDE_LINES = {"trunk": _TRUNK_LINE | _NEAR_LEG}
FRONT_LINES = {"trunk": _TRUNK_LINE | {"crotch": 6}} | {
    f"{limb}_{side}": {f"{name}_{side}": bands for name, bands in line.items()}
    for limb, line in _LIMBS.items()
    for side in SIDES
}


def _build_interpolation_matrix(line: dict[str, int]) -> Array:
    """Build the matrix that maps all landmarks to evenly spaced stations along `line`."""
    knots = np.eye(len(LANDMARKS))[[LANDMARKS.index(name) for name in line]]
    stations = []
    for (start, end), band_count in zip(pairwise(knots), list(line.values())[1:], strict=True):
        ray_count = RAYS_PER_BAND * band_count
        stations.append(start + (np.arange(ray_count)[:, None] + 0.5) / ray_count * (end - start))
    return np.vstack(stations)


_FRONT_MATRICES, _SIDE_MATRICES = (
    {n: _build_interpolation_matrix(line) for n, line in x.items()}
    for x in (FRONT_LINES, SIDE_LINES)
)


def compute_profile(
    coverage: Array, figure: NormalisedSilhouette, landmarks: Points, is_front: bool
) -> Profile:
    """Measure widths horizontally on the trunk, and perpendicular to each limb's axis."""
    widths, middles = {}, {}
    for name, matrix in (_FRONT_MATRICES if is_front else _SIDE_MATRICES).items():
        stations = matrix @ landmarks
        if name == "trunk":
            directions, ray_length = np.tile((1.0, 0.0), (len(stations), 1)), TRUNK_RAY_LENGTH
        else:
            directions, ray_length = (
                compute_perpendiculars(np.gradient(stations, axis=0)),
                LIMB_RAY_LENGTH,
            )
        left, right = _measure_extents(coverage, figure.to_px, stations, directions, ray_length)
        widths[name], middles[name] = left + right, (right - left) / 2
    return Profile(landmarks, widths, middles, figure.rows)


def _measure_extents(
    coverage: Array, to_px: Array, stations: Points, directions: Points, ray_length: float
) -> Array:
    """Measure the body's extent on both sides of each band of `stations`: (2, bands)."""
    origins = np.tile(apply(to_px, stations), (2, 1))
    steps = np.vstack([-directions, directions]) @ to_px[:, :2].T * PROFILE_RAY_STEP
    samples = sample_rays(coverage, origins, steps, round(ray_length / PROFILE_RAY_STEP))
    # The running minimum stops a ray at the first background sample, excluding a detached arm.
    extent = np.minimum.accumulate(samples, axis=1).sum(axis=1) * (PROFILE_RAY_STEP / 255)
    return extent.reshape(2, -1, RAYS_PER_BAND).mean(axis=2)
