"""Diffuse light from the room and from a few lamps, with cast shadows."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from anthropometry.core.arrays import Array
from anthropometry.core.mesh import Mesh
from anthropometry.geometry.camera import look_at
from anthropometry.geometry.raster import rasterise

_TARGET_CM = np.array([0.0, 95.0, 0.0])  # the body's centre, where lamp intensity is defined
_SHADOW_MAP_PX = 448
_MAX_SHADOW_FOV_DEG = 100
_SHADOW_BIAS_CM = 2.0  # prevents self-shadowing artefacts


@dataclass(frozen=True, eq=False)
class Lamp:
    position_cm: Array
    colour: Array  # linear RGB intensity at `_TARGET_CM`
    softness: float  # shadow blur, as a fraction of the image height

    @property
    def distance_cm(self) -> float:
        return float(np.linalg.norm(self.position_cm - _TARGET_CM))


@dataclass(frozen=True, eq=False)
class Lighting:
    ambient: Array  # linear RGB
    lamps: list[Lamp]


def sample_lighting(rng: Generator) -> Lighting:
    """Sample lighting, from diffuse daylight to one hard lamp in front, beside or overhead."""
    ambient_fraction, lamp_count = rng.uniform(0.2, 0.75), rng.integers(1, 4)
    lamps = []
    for fraction in rng.dirichlet(np.ones(lamp_count)) * (1 - ambient_fraction):
        position = rng.uniform((-260, 120, 70), (260, 280, 380))
        softness = np.exp(rng.uniform(np.log(0.0015), np.log(0.02)))
        lamps.append(Lamp(position, 1.5 * fraction * _sample_tint(rng), softness))
    return Lighting(ambient_fraction * _sample_tint(rng), lamps)


def _sample_tint(rng: Generator) -> Array:
    warmth, green = rng.normal(0.02, 0.1), rng.normal(0, 0.025)
    return np.array([1 + warmth, 1 + green, 1 - warmth], np.float32)


def compute_ambient_light(lighting: Lighting, normals: Array) -> Array:
    """Return the indirect light at `normals`, slightly weaker on downward-facing surfaces."""
    return (0.85 + 0.25 * normals[..., 1:2] + 0.15 * normals[..., 2:]) * lighting.ambient


def compute_lamp_light(lamp: Lamp, points_cm: Array, normals: Array) -> Array:
    """Apply Lambert's law with a falloff slower than inverse square, as for a shade or window."""
    to_lamp = lamp.position_cm.astype(np.float32) - points_cm
    facing = np.einsum("...k,...k", to_lamp, normals).clip(0)
    squared_distance = np.einsum("...k,...k", to_lamp, to_lamp)
    return facing * lamp.distance_cm / (squared_distance + 1e3)


def compute_visibility(
    lamp: Lamp, caster: Mesh, points_cm: Array, normals: Array, frame_px: int
) -> Array:
    """Return each pixel's visibility of `lamp` past `caster`, by a shadow map (Williams, 1978)."""
    size = (_SHADOW_MAP_PX, _SHADOW_MAP_PX)
    radius_cm = 1.4 * np.abs(caster.vertices_cm - _TARGET_CM).max()
    fov_deg = min(np.degrees(2 * np.arctan(radius_cm / lamp.distance_cm)), _MAX_SHADOW_FOV_DEG)
    lamp_camera = look_at(lamp.position_cm, _TARGET_CM, fov_deg, size)
    inverse_depth = rasterise(caster.vertices_cm, caster.faces, lamp_camera).inverse_depth
    step = max(frame_px // 240, 1)  # shadows are soft, so a coarse grid suffices
    biased = points_cm[::step, ::step] + _SHADOW_BIAS_CM * normals[::step, ::step]
    projected = lamp_camera.project_homogeneous(biased).astype(np.float32)
    depth = projected[..., 2].clip(1)
    blocker = cv2.remap(
        inverse_depth, projected[..., 0] / depth, projected[..., 1] / depth, cv2.INTER_NEAREST
    )
    lit = (blocker * (depth - _SHADOW_BIAS_CM) < 1).astype(np.float32)
    lit = cv2.GaussianBlur(lit, (0, 0), max(lamp.softness * frame_px / step, 0.7))
    return cv2.resize(lit, points_cm.shape[1::-1], interpolation=cv2.INTER_LINEAR)
