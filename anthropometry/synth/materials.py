"""Colours and patterns. A material is a small tile of linear RGB, repeated over a surface."""

import colorsys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from anthropometry.core.arrays import Array
from anthropometry.synth.sampling import sample_key, sample_smooth_noise

GAMMA = 2.2
TILE_PX = 96
_TILE_SHAPE = (TILE_PX, TILE_PX)
_TILE_V, _TILE_U = np.indices(_TILE_SHAPE, np.float32) / TILE_PX

# Colours are gamma-encoded RGB.
_SKIN_COLOURS = np.array(
    [[246, 214, 196], [224, 174, 142], [188, 134, 96], [128, 84, 58], [62, 42, 34]]
)
_HAIR_COLOUR_WEIGHTS = {
    (22, 20, 20): 5,
    (58, 40, 30): 3,
    (120, 84, 52): 1,
    (200, 168, 112): 1,
    (170, 170, 168): 1,
}


@dataclass(frozen=True, eq=False)
class Material:
    tile: Array  # (TILE_PX, TILE_PX, 3)
    repeat_cm: float


def interpolate_skin_colour(tone: float) -> Array:
    """Interpolate a skin colour, from the palest at `tone` 0 to the darkest at 1."""
    stops = np.linspace(0, 1, len(_SKIN_COLOURS))
    return np.array([np.interp(tone, stops, channel) for channel in _SKIN_COLOURS.T]) / 255


def sample_hair_colour(rng: Generator) -> Array:
    return np.array(sample_key(rng, _HAIR_COLOUR_WEIGHTS)) / 255 * rng.uniform(0.8, 1.2)


def sample_pale_colour(rng: Generator) -> Array:
    """Sample a white, cream or pastel colour, as on most walls."""
    hue = rng.uniform(0.05, 0.17) if rng.random() < 0.6 else rng.random()
    return np.array(colorsys.hsv_to_rgb(hue, rng.beta(1, 7), rng.uniform(0.7, 0.95)))


def sample_wood_colour(rng: Generator) -> Array:
    low, high = (0.05, 0.2, 0.25), (0.12, 0.65, 0.85)
    return np.array(colorsys.hsv_to_rgb(*rng.uniform(low, high)))


def sample_colour(rng: Generator) -> Array:
    """Sample dark, grey, pale, brown, denim or bright, weighted as in clothes and furniture."""
    ranges = {  # the lowest and highest (hue, saturation, value)
        ((0, 0, 0.06), (1, 0.4, 0.25)): 3,
        ((0, 0, 0.25), (1, 0.12, 0.7)): 1.5,
        ((0, 0, 0.7), (1, 0.25, 0.97)): 2,
        ((0.05, 0.2, 0.25), (0.14, 0.6, 0.8)): 1.5,
        ((0.56, 0.25, 0.2), (0.64, 0.65, 0.65)): 1.2,
        ((0, 0.3, 0.25), (1, 0.9, 0.9)): 2.5,
    }
    return np.array(colorsys.hsv_to_rgb(*rng.uniform(*sample_key(rng, ranges))))


def _sample_stripes(rng: Generator) -> Array:
    return (_TILE_U if rng.random() < 0.5 else _TILE_V) * rng.integers(2, 12) % 1 < rng.uniform(
        0.2, 0.6
    )


def _sample_checks(rng: Generator) -> Array:
    count, width = rng.integers(2, 8), rng.uniform(0.2, 0.5)
    return 0.5 * (_TILE_U * count % 1 < width) + 0.5 * (_TILE_V * count % 1 < width)


def _sample_blotches(rng: Generator) -> Array:
    return np.clip(
        3 * sample_smooth_noise(rng, _TILE_SHAPE, rng.uniform(2, 14)) - rng.uniform(0, 3), 0, 1
    )


def _sample_mottle(rng: Generator) -> Array:
    return np.clip(0.2 + 0.1 * sample_smooth_noise(rng, _TILE_SHAPE, rng.uniform(1, 10)), 0, 1)


def _sample_tiles(rng: Generator) -> Array:
    joints = np.minimum(_TILE_U * 2 % 1, _TILE_V * 2 % 1) < 0.03
    return np.maximum(joints * rng.uniform(0.2, 0.8), _sample_mottle(rng))


def _sample_planks(rng: Generator) -> Array:
    shades = rng.uniform(0, 0.4, 8)[(_TILE_U * 8).astype(int)]
    return np.maximum(shades, 0.6 * (_TILE_U * 8 % 1 < 0.06))


def _sample_blocks(rng: Generator) -> Array:
    """Sample random rectangles that imitate a poster, a logo or book spines."""
    tile = np.zeros(_TILE_SHAPE)
    for x, y, width, height in rng.integers(2, [84, 84, 36, 36], (rng.integers(2, 16), 4)):
        tile[y : y + height, x : x + width] = rng.uniform(0.3, 1)
    return tile


# Each returns the blend weight of a second colour at every texel.
PATTERNS: dict[str, Callable[[Generator], Array]] = {
    "plain": lambda rng: np.zeros(_TILE_SHAPE),
    "stripes": _sample_stripes,
    "checks": _sample_checks,
    "blotches": _sample_blotches,
    "mottle": _sample_mottle,
    "tiles": _sample_tiles,
    "planks": _sample_planks,
    "print": _sample_blocks,
}


def sample_material(
    rng: Generator, colour: Array, patterns: Mapping[str, float], repeat_cm: float
) -> Material:
    """Sample a material with the main `colour` and one of the weighted `patterns`."""
    name = sample_key(rng, patterns)
    bold = name in ("stripes", "checks", "blotches", "print") and rng.random() < 0.7
    second_colour = sample_colour(rng) if bold else colour * rng.uniform(0.45, 0.9)
    alpha = cv2.blur(PATTERNS[name](rng).astype(np.float32), (2, 2))
    grain = 1 + rng.uniform(0, 0.025) * sample_smooth_noise(rng, _TILE_SHAPE, 1.5)
    secondary, primary = (np.asarray(rgb**GAMMA, np.float32) for rgb in (second_colour, colour))
    tile = (primary + alpha[..., None] * (secondary - primary)) * grain[..., None]
    return Material(tile, repeat_cm * rng.uniform(0.6, 1.5))


def look_up_texture(materials: Sequence[Material], material_indices: Array, uv_cm: Array) -> Array:
    """Return each pixel's colour from its material index and texture coordinates `uv_cm`."""
    tiles = np.concatenate([material.tile.reshape(-1, 3) for material in materials])
    px_per_cm = np.array([TILE_PX / material.repeat_cm for material in materials], np.float32)
    texel = np.floor(uv_cm * px_per_cm[material_indices][..., None]).astype(np.int32) % TILE_PX
    return tiles.take(
        (material_indices * TILE_PX + texel[..., 1]) * TILE_PX + texel[..., 0], axis=0
    )
