"""Cloth and hair that hang from the body and span its concavities.

Each horizontal section of a hanging surface is convex, so its support function describes it.
Gravity and tension are then constraints between the support functions of nearby sections.
"""

from dataclasses import dataclass

import numpy as np

from anthropometry.core.arrays import Array, Points
from anthropometry.core.mesh import Mesh
from anthropometry.synth.sampling import sample_smooth_noise
from anthropometry.synth.solids import RING_NORMALS, build_tube

_RING_TANGENTS = RING_NORMALS[:, ::-1] * (1, -1)  # unit tangents of a ring
_STEP_SINE = RING_NORMALS[1, 0]


@dataclass(frozen=True)
class Cloth:
    taper: float  # cm inward per cm of drop, where unsupported
    ease_cm: float  # offset from the body
    bridge_cm: int = 2  # concavities up to twice this height are spanned
    folds_cm: float = 0.0
    seed: int = 0
    slack_cm: float = 0.0  # lateral offset: a garment is sewn flat, so excess cloth is at the sides
    flare_cm: float = 0.0  # additional offset, increasing linearly toward the hem


def drape_cloth(
    points_cm: Points, top_cm: float, hem_cm: float, cloth: Cloth, axis_cm: Array | None = None
) -> Mesh:
    """Drape `cloth` around `points_cm` from `top_cm` to `hem_cm`, vertically or along `axis_cm`."""
    slant = np.zeros(2) if axis_cm is None else axis_cm[::2] / axis_cm[1]
    drop_cm = np.arange(max(round(top_cm - hem_cm), 1) + 1.0)[:, None]
    upright = points_cm[:, ::2] - points_cm[:, 1:2] * slant
    support = _compute_support(upright, top_cm - points_cm[:, 1], len(drop_cm))
    support = np.maximum.accumulate(support + cloth.taper * drop_cm) - cloth.taper * drop_cm
    for span in range(1, min(cloth.bridge_cm, len(support) // 2) + 1):
        midpoints = (support[: -2 * span] + support[2 * span :]) / 2
        support[span:-span] = np.maximum(support[span:-span], midpoints)
    folds = sample_smooth_noise(
        np.random.default_rng(cloth.seed), (len(support), 3 * len(RING_NORMALS)), 8
    )
    offset_cm = (
        cloth.ease_cm + cloth.folds_cm * folds[:, ::3] + cloth.slack_cm * RING_NORMALS[:, 0] ** 2
    )
    support += offset_cm * np.minimum(drop_cm / 6, 1) + cloth.flare_cm * drop_cm / drop_cm[-1]
    y = top_cm - drop_cm
    ring = _compute_envelope(support) + y[..., None] * slant
    return build_tube(np.stack(np.broadcast_arrays(ring[..., 0], y, ring[..., 1]), axis=-1))


def _compute_support(points_cm: Points, drop_cm: Array, level_count: int) -> Array:
    """Return the support function of `points_cm` at 1 cm steps, with shape (levels, directions)."""
    level = np.rint(drop_cm).astype(int)
    inside = np.flatnonzero((level >= -2) & (level < level_count))
    inside = inside[np.argsort(level[inside])]
    filled, starts = np.unique(level[inside].clip(0), return_index=True)
    filled[0] = 0
    support = np.full((level_count, len(RING_NORMALS)), -np.inf)
    support[filled] = np.maximum.reduceat(points_cm[inside] @ RING_NORMALS.T, starts)
    return support


def _compute_envelope(support: Array) -> Array:
    """Return the curve h n + h' t of the support function h, for ring normal n and tangent t."""
    derivative = (np.roll(support, -1, axis=1) - np.roll(support, 1, axis=1)) / (2 * _STEP_SINE)
    return support[..., None] * RING_NORMALS + derivative[..., None] * _RING_TANGENTS
