"""Renders colour photos. The person and room are shaded separately, then composited."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator

from anthropometry.core.arrays import Array, Image
from anthropometry.geometry.camera import Camera, Pinhole
from anthropometry.geometry.raster import compute_vertex_normals, rasterise
from anthropometry.synth.backdrop import Backdrop, sample_environment
from anthropometry.synth.clothes import Layer
from anthropometry.synth.figure import DressedBody, PosedPerson
from anthropometry.synth.light import (
    Lighting,
    compute_ambient_light,
    compute_lamp_light,
    compute_visibility,
)
from anthropometry.synth.materials import (
    Material,
    interpolate_skin_colour,
    look_up_texture,
    sample_colour,
    sample_hair_colour,
    sample_material,
)
from anthropometry.synth.outfit import Outfit
from anthropometry.synth.scene import Scene
from anthropometry.synth.sensor import sample_sensor
from anthropometry.synth.silhouettes import Rendering, compute_bounding_window, render_ground_truth

#: The four background modes of Yan and Kämäräinen (2021, section 4.1).
Background = Literal["clear", "blurred", "noise", "black"]
REFLECTION_DECAY_CM = 60  # a floor is not perfectly smooth, so higher points are fainter


def render_photos(
    scene: Scene,
    height_px: int = 960,
    background: Background = "clear",
    pictures: Sequence[Path] = (),
) -> tuple[Rendering, Rendering]:
    """Render the front and side photos of a scene, with their ground truth.

    Parameters
    ----------
    scene : Scene
    height_px : int
        The image height. The width follows from the camera's aspect ratio.
    background : {"clear", "blurred", "noise", "black"}
        The modes of Yan and Kämäräinen (2021, section 4.1).
    pictures : sequence of Path
        If any are given, one of them replaces the generated room.

    Returns
    -------
    front, side : Rendering
        With `image` and `empty_room` set.
    """
    rng = np.random.default_rng(scene.room_seed)
    sensor, environment = sample_sensor(rng), sample_environment(rng, pictures, scene.at_home)
    dressed, materials = (
        DressedBody(scene),
        sample_outfit_materials(scene.outfit, environment.room.wall_colour),
    )
    cameras = {view_config.camera for view_config in (scene.front, scene.side)}
    backdrops = {camera: Backdrop(environment, camera.to_pinhole(height_px)) for camera in cameras}
    views = []
    for view_config in scene.front, scene.side:
        figure, backdrop = dressed.apply_pose(view_config), backdrops[view_config.camera]
        truth, pinhole = (
            render_ground_truth(figure, view_config, height_px),
            view_config.camera.to_pinhole(height_px),
        )
        window = compute_bounding_window(figure.mesh, pinhole)
        person = _shade_person(
            figure, materials, environment.lighting, pinhole.crop_image(*window), height_px
        )
        light = backdrop.render_with_shadows(figure.mesh)
        if scene.floor_gloss:
            reflection, opacity = _render_reflection(
                figure, materials, environment.lighting, pinhole
            )
            opacity *= scene.floor_gloss * (backdrop.points_cm[..., 1] < 1)
            light += opacity[..., None] * (reflection - light)
        light = _apply_background_mode(light, background, rng)
        light[window] += (
            truth.coverage[window][..., None] / np.float32(255) * (person - light[window])
        )
        empty = sensor.render_image(
            _apply_background_mode(backdrop.empty_radiance, background, rng), rng
        )
        views.append(replace(truth, image=sensor.render_image(light, rng), empty_room=empty))
    return views[0], views[1]


def render_room(
    room_seed: int, camera: Camera, height_px: int = 960, pictures: Sequence[Path] = ()
) -> Image:
    """Render a room with no person in it.

    Parameters
    ----------
    room_seed : int
        As in `Scene.room_seed`.
    camera : Camera
    height_px : int
        The image height.
    pictures : sequence of Path
        If any are given, one of them replaces the generated room.

    Returns
    -------
    (height_px, W, 3) array of uint8
        RGB.
    """
    rng = np.random.default_rng(room_seed)
    sensor, environment = sample_sensor(rng), sample_environment(rng, pictures)
    return sensor.render_image(
        Backdrop(environment, camera.to_pinhole(height_px)).empty_radiance, rng
    )


def _render_reflection(
    figure: PosedPerson, materials: list[Material], lighting: Lighting, pinhole: Pinhole
) -> tuple[Array, Array]:
    """Return the linear RGB and the opacity of the reflection of `figure` in the floor's plane."""
    # The virtual camera below the floor is upside down, which preserves the faces' winding.
    flip, height_px = np.array([1, -1, 1]), pinhole.size_px[1]
    virtual = replace(
        pinhole, position_cm=pinhole.position_cm * flip, axes=pinhole.axes * np.outer(flip, flip)
    )
    raster = rasterise(figure.mesh.vertices_cm, figure.mesh.faces, virtual)
    height_cm = raster.interpolate(figure.mesh.vertices_cm)[..., 1]
    opacity = np.exp(-height_cm.clip(0) / REFLECTION_DECAY_CM) * raster.hit
    return (
        _shade_person(figure, materials, lighting, virtual, height_px)[::-1],
        cv2.GaussianBlur(opacity[::-1], (0, 0), height_px / 800),
    )


def _apply_background_mode(light: Array, background: Background, rng: Generator) -> Array:
    """Apply one of the four background modes of Yan and Kämäräinen (2021, section 4.1)."""
    match background:
        case "clear":
            return light
        case "blurred":
            return cv2.GaussianBlur(light, (0, 0), len(light) / 100)
        case "noise":
            return rng.random(light.shape, dtype=np.float32) ** 2
        case "black":
            return np.zeros_like(light)


def sample_outfit_materials(outfit: Outfit, wall_colour: Array) -> list[Material]:
    """Sample a material for each `Layer`. A garment is near `wall_colour` with probability 0.08."""
    rng = np.random.default_rng([2, outfit.seed])

    def sample_fabric(pattern_probability: float) -> Material:
        colour = wall_colour * rng.uniform(0.7, 1.05) if rng.random() < 0.08 else sample_colour(rng)
        patterns = dict.fromkeys(
            ("stripes", "checks", "blotches", "print", "mottle"), pattern_probability / 5
        )
        return sample_material(rng, colour, patterns | {"plain": 1 - pattern_probability}, 28)

    top = sample_fabric(0.55)
    materials = {
        Layer.SKIN: sample_material(
            rng, interpolate_skin_colour(outfit.skin_tone), {"plain": 1}, 40
        ),
        Layer.SHOES: sample_fabric(0.4),
        Layer.BOTTOM: sample_fabric(0.25),
        Layer.BELT: sample_fabric(0),
        Layer.SLEEVES: top if rng.random() < 0.85 else sample_fabric(0.3),
        Layer.TOP: top,
        Layer.HAIR: sample_material(rng, sample_hair_colour(rng), {"mottle": 1}, 15),
        Layer.HAT: sample_fabric(0.4),
    }
    return [materials[layer] for layer in Layer]


def _shade_person(
    figure: PosedPerson,
    materials: list[Material],
    lighting: Lighting,
    pinhole: Pinhole,
    frame_px: int,
) -> Array:
    """Shade `figure` in linear RGB, dilated by one pixel to colour partly covered pixels."""
    vertices, faces = figure.mesh.vertices_cm, figure.mesh.faces
    raster = rasterise(vertices, faces, pinhole)
    points = raster.interpolate(vertices)
    normals = raster.interpolate(compute_vertex_normals(vertices, faces))
    layer = np.zeros(raster.face.shape, np.int32)
    for index, depth in enumerate(np.moveaxis(raster.interpolate(figure.layer_depths_cm), -1, 0)):
        layer[depth > 0] = index
    light = compute_ambient_light(lighting, normals) * (0.55 + 0.45 * np.abs(normals[..., 2:]))
    for lamp in lighting.lamps:
        visible = compute_visibility(lamp, figure.mesh, points, normals, frame_px)
        light += (compute_lamp_light(lamp, points, normals) * visible)[..., None] * lamp.colour
    hit = raster.hit.astype(np.float32)
    colour = (
        look_up_texture(materials, layer, raster.interpolate(figure.uv_cm)) * light * hit[..., None]
    )
    dilated = cv2.blur(colour, (3, 3)) / (cv2.blur(hit, (3, 3))[..., None] + 1e-6)
    return np.where(raster.hit[..., None], colour, dilated)
