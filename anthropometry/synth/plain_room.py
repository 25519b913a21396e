"""The photo guide's room requirements: a bare wall that contrasts with the clothes."""

from dataclasses import replace

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.synth.clothes import Layer
from anthropometry.synth.materials import GAMMA, Material
from anthropometry.synth.photos import sample_outfit_materials
from anthropometry.synth.room import WALL, sample_room
from anthropometry.synth.scene import Scene
from anthropometry.synth.sensor import sample_sensor

# In RGB from 0 to 1:
MAX_WALL_STD = 0.02  # the wall's standard deviation
MIN_GARMENT_CONTRAST = 0.3  # the 10th percentile of a garment's distance from the wall colour


def in_plain_room(scene: Scene) -> Scene:
    """Resample the room and garment seeds until the scene meets the guide's room requirements.

    The room must be unfurnished, with a uniform wall that contrasts with each garment. Shadows are
    not constrained.

    Parameters
    ----------
    scene : Scene

    Returns
    -------
    Scene
        With the same body, stances and cameras, and a room from the same training or test split.
    """
    scene = replace(scene, at_home=False)
    while not has_plain_room(scene):
        outfit = replace(scene.outfit, seed=scene.outfit.seed + 1)
        scene = replace(scene, outfit=outfit, room_seed=scene.room_seed + 2)  # test rooms are odd
    return scene


def has_plain_room(scene: Scene) -> bool:
    rng = np.random.default_rng(scene.room_seed)
    sample_sensor(rng)  # the same draws as in `render_photos`
    room = sample_room(rng)
    wall = _subsample_colours(room.materials[WALL])
    if room.furniture_count or wall.std(axis=0).max() > MAX_WALL_STD:
        return False
    materials, top = sample_outfit_materials(scene.outfit, room.wall_colour), scene.outfit.top
    worn = {
        Layer.BOTTOM: True,
        Layer.TOP: top != "none",
        Layer.SLEEVES: top not in ("none", "bra", "vest"),
    }
    garments = [_subsample_colours(materials[layer]) for layer in worn if worn[layer]]
    distances = [np.linalg.norm(colours - wall.mean(axis=0), axis=1) for colours in garments]
    return all(np.quantile(distance, 0.1) > MIN_GARMENT_CONTRAST for distance in distances)


def _subsample_colours(material: Material) -> Array:
    return material.tile.reshape(-1, 3)[::37] ** (1 / GAMMA)
