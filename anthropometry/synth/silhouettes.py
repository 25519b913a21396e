"""Renders a view's ground truth: coverage, body part labels and landmarks."""

from dataclasses import dataclass

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Image, Mask
from anthropometry.core.mesh import Mesh
from anthropometry.core.view import Facing
from anthropometry.geometry.camera import Pinhole
from anthropometry.geometry.raster import rasterise
from anthropometry.synth.figure import DressedBody, PosedPerson
from anthropometry.synth.scene import Scene, ViewConfig

_SUPERSAMPLED_HEIGHT_PX = 1440  # the target height for antialiasing, at a factor of 2 to 4


@dataclass(frozen=True, eq=False)
class Rendering:
    """One rendered view with its ground truth.

    Attributes
    ----------
    coverage : (H, W) array of uint8
        The fraction of each pixel covered by the person, hair or clothes, from 0 to 255.
    mask : (H, W) array of bool
        ``coverage > 127``.
    parts : (H, W) array of uint8
        The `Part` of each pixel.
    landmarks_px : dict of str to (2,) array
        The (x, y) of every landmark, including occluded ones.
    facing : {"front", "left", "right"}
    focal_px : float
    pitch_deg : float
        The camera's upward pitch.
    image, empty_room : (H, W, 3) array of uint8, optional
        RGB, with and without the person. Only `render_photos` sets them.
    """

    coverage: Array  # uint8: the fraction of each pixel that is person, hair or clothes
    parts: Array  # uint8: a `Part` for each pixel of the mask
    landmarks_px: dict[str, Array]  # including occluded ones
    facing: Facing
    focal_px: float
    pitch_deg: float  # the camera's upward pitch
    image: Image | None = None
    empty_room: Image | None = None

    @property
    def mask(self) -> Mask:
        return self.coverage > 127


def render_silhouettes(scene: Scene, height_px: int = 960) -> tuple[Rendering, Rendering]:
    """Render the front and side ground truth of a scene, without colour images.

    Parameters
    ----------
    scene : Scene
    height_px : int
        The image height. The width follows from the camera's aspect ratio.

    Returns
    -------
    front, side : Rendering
    """
    dressed = DressedBody(scene)
    front, side = (
        render_ground_truth(dressed.apply_pose(view_config), view_config, height_px)
        for view_config in (scene.front, scene.side)
    )
    return front, side


def render_ground_truth(figure: PosedPerson, view_config: ViewConfig, height_px: int) -> Rendering:
    pinhole = view_config.camera.to_pinhole(height_px)
    window = compute_bounding_window(figure.mesh, pinhole)
    factor = min(max(-(-_SUPERSAMPLED_HEIGHT_PX // height_px), 2), 4)
    faces = figure.mesh.faces
    fine = rasterise(
        figure.mesh.vertices_cm, faces, pinhole.crop_image(*window).subdivide_pixels(factor)
    )
    fine_parts = np.append(figure.parts[faces[:, 0]], np.uint8(0)).take(fine.face)
    coverage, parts = np.zeros((2, *pinhole.size_px[::-1]), np.uint8)
    filled = (fine_parts > 0) * np.uint8(255)
    coverage[window] = cv2.resize(filled, None, None, 1 / factor, 1 / factor, cv2.INTER_AREA)
    largest = cv2.dilate(fine_parts, np.ones((factor, factor), np.uint8), anchor=(0, 0))
    parts[window] = largest[::factor, ::factor] * (coverage[window] > 127)
    points = pinhole.project(np.array(list(figure.landmarks_cm.values())))
    landmarks = dict(zip(figure.landmarks_cm, points, strict=True))
    facing, pitch_deg = _classify_facing(view_config.turn_deg), -view_config.camera.tilt_deg
    return Rendering(coverage, parts, landmarks, facing, pinhole.focal_px, pitch_deg)


def compute_bounding_window(mesh: Mesh, pinhole: Pinhole) -> tuple[slice, slice]:
    """Return the row and column slices that bound the projection of `mesh`, with a margin."""
    columns, rows = (
        slice(
            int(np.clip(coordinates.min() - 2, 0, size - 1)),
            int(np.clip(coordinates.max() + 4, 1, size)),
        )
        for coordinates, size in zip(
            pinhole.project(mesh.vertices_cm).T, pinhole.size_px, strict=True
        )
    )
    return rows, columns


def _classify_facing(turn_deg: float) -> Facing:
    sideways = np.sin(np.radians(turn_deg))
    return "front" if abs(sideways) < np.sqrt(0.5) else "right" if sideways > 0 else "left"
