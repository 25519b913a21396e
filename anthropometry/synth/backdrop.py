"""Renders the background: a generated room, or a picture that replaces it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from anthropometry.core.arrays import Array, Image
from anthropometry.core.mesh import Mesh
from anthropometry.geometry.camera import Pinhole
from anthropometry.geometry.raster import compute_vertex_normals, rasterise
from anthropometry.io.photos import read_photo
from anthropometry.synth.light import (
    Lighting,
    compute_ambient_light,
    compute_lamp_light,
    compute_visibility,
    sample_lighting,
)
from anthropometry.synth.materials import GAMMA, look_up_texture
from anthropometry.synth.room import Room, add_home_backdrop, sample_room
from anthropometry.synth.sampling import sample_smooth_noise
from anthropometry.synth.solids import merge_solids

_CONTACT_SHADOW_RADIUS_CM = 9.0  # around each foot


@dataclass(frozen=True, eq=False)
class Environment:
    """The room and lighting shared by a pair of photos."""

    room: Room
    lighting: Lighting
    picture: Image | None  # replaces the room, whose shell still receives shadows
    heading: float  # where in the picture the camera looks, from 0 to 1
    seed: int


def sample_environment(rng: Generator, pictures: Sequence[Path], home: bool = False) -> Environment:
    room, lighting = sample_room(rng, furnished=not pictures), sample_lighting(rng)
    room = add_home_backdrop(rng, room) if home and not pictures else room
    picture = _read_picture(pictures[int(rng.integers(len(pictures)))]) if pictures else None
    return Environment(room, lighting, picture, rng.random(), int(rng.integers(2**32)))


@lru_cache(maxsize=32)
def _read_picture(path: Path) -> Image:
    return read_photo(path).image


class Backdrop:
    """An `Environment` rendered from one camera, in linear RGB."""

    def __init__(self, environment: Environment, pinhole: Pinhole) -> None:
        room, self.lamps = environment.room, environment.lighting.lamps
        solid = merge_solids([room.shell, room.furniture])
        vertices, faces = solid.mesh.vertices_cm, solid.mesh.faces
        raster = rasterise(vertices, faces, pinhole)
        self.points_cm = raster.interpolate(vertices)
        self.normals = raster.interpolate(compute_vertex_normals(vertices, faces))
        self.lamp_irradiances = [
            compute_lamp_light(lamp, self.points_cm, self.normals)
            * self._compute_lamp_visibility(index, room.furniture.mesh)
            for index, lamp in enumerate(self.lamps)
        ]
        shape = raster.face.shape
        variation = 1 + 0.1 * sample_smooth_noise(
            np.random.default_rng(environment.seed), shape, shape[0] / 2
        )
        self.ambient = (
            compute_ambient_light(environment.lighting, self.normals) * variation[..., None]
        )
        light = self._sum_light(self.lamp_irradiances)
        if environment.picture is None:
            material_indices = solid.material[faces[:, 0]].astype(np.int32)[raster.face]
            self.albedo = look_up_texture(
                room.materials, material_indices, raster.interpolate(solid.uv_cm)
            )
        else:
            self.albedo = (
                _project_picture(environment.picture, pinhole, environment.heading) / light
            )
        self.empty_radiance = self.albedo * light

    def render_with_shadows(self, person: Mesh) -> Array:
        """Render the background with the cast and contact shadows of `person`."""
        irradiances = [
            irradiance * self._compute_lamp_visibility(index, person)
            for index, irradiance in enumerate(self.lamp_irradiances)
        ]
        return (
            self.albedo
            * self._sum_light(irradiances)
            * self._compute_contact_shadow(person)[..., None]
        )

    def _compute_lamp_visibility(self, lamp_index: int, caster: Mesh) -> Array:
        return compute_visibility(
            self.lamps[lamp_index], caster, self.points_cm, self.normals, len(self.normals)
        )

    def _sum_light(self, irradiances: list[Array]) -> Array:
        colours = np.array([lamp.colour for lamp in self.lamps], np.float32)
        return self.ambient + np.dstack(irradiances) @ colours

    def _compute_contact_shadow(self, person: Mesh) -> Array:
        """Return the ambient occlusion factor of each pixel, for the floor around the feet."""
        soles = person.vertices_cm[person.vertices_cm[:, 1] < 4]
        footprint: Array = np.zeros((400, 400), np.float32)  # the floor plane at 1 cm per cell
        x, z = np.rint(soles[:, ::2] + 200).astype(int).clip(0, 399).T
        footprint[z, x] = 1
        footprint = cv2.GaussianBlur(
            cv2.dilate(footprint, np.ones((5, 5))), (0, 0), _CONTACT_SHADOW_RADIUS_CM / 3
        )
        x, y, z = cv2.split(self.points_cm)
        return 1 - 0.5 * cv2.remap(footprint, x + 200, z + 200, cv2.INTER_LINEAR) * (y < 1)


def _project_picture(picture: Image, pinhole: Pinhole, heading: float) -> Array:
    """Project `picture` as a panorama if its aspect ratio is 2:1, or else crop it to the frame."""
    height, width = picture.shape[:2]
    if width == 2 * height:
        x, y, z = np.moveaxis(pinhole.compute_rays().astype(np.float32), -1, 0)
        columns = (np.arctan2(x, -z) / (2 * np.pi) + heading) * width
        rows = np.arctan2(np.hypot(x, z), y) / np.pi * (height - 1)
        view = cv2.remap(picture, columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
    else:
        frame = np.array(pinhole.size_px)
        crop_width, crop_height = np.ceil(frame * min((width, height) / frame) - 1e-6).astype(int)
        left, top = round(heading * (width - crop_width)), height - crop_height
        view = picture[top:, left : left + crop_width]
        view = cv2.resize(view, pinhole.size_px, interpolation=cv2.INTER_AREA)
    return (view.astype(np.float32) / 255) ** GAMMA
