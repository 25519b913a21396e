"""Shaded renderings of a 3D body."""

from collections.abc import Iterable

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Image, Points
from anthropometry.core.mesh import Mesh
from anthropometry.drawing.views import BACKGROUND_COLOUR, BODY_COLOUR, TAPE_COLOUR
from anthropometry.geometry.camera import Pinhole, look_at
from anthropometry.geometry.raster import compute_vertex_normals, rasterise

_FOV_DEG = 8.0  # nearly orthographic, to preserve proportions
_ASPECT = 0.72
_LIGHT_DIRECTION = np.array([-0.35, -0.45, -0.82])  # toward the light, in camera coordinates


def draw_mesh(mesh: Mesh) -> Image:
    """Render `mesh` from the front and from the side."""
    side = draw_body(mesh, 90)
    trim = side.shape[1] // 4
    return np.hstack([draw_body(mesh, 0), side[:, trim:-trim]])


def draw_body(
    mesh: Mesh,
    turn_deg: float = 0.0,
    height_px: int = 480,
    loops_cm: Iterable[Points] = (),
    colours: Array | None = None,
) -> Image:
    """Render one view of `mesh` with Lambertian shading.

    Parameters
    ----------
    mesh : Mesh
    turn_deg : float
        The rotation about the vertical axis: 0 is the front, and 180 the back.
    height_px : int
    loops_cm : iterable of (n, 3) arrays
        Closed tape paths, drawn without occlusion.
    colours : (vertices, 3) array, optional
        An RGB colour from 0 to 255 for each vertex.

    Returns
    -------
    (height_px, width, 3) array of RGB uint8
    """
    return shade_mesh(mesh, make_framing_camera(mesh, turn_deg, height_px), loops_cm, colours)


def shade_mesh(
    mesh: Mesh, pinhole: Pinhole, loops_cm: Iterable[Points] = (), colours: Array | None = None
) -> Image:
    """Render `mesh` through `pinhole`, antialiased. The other arguments are `draw_body`'s."""
    pinhole = pinhole.subdivide_pixels(2)
    raster = rasterise(mesh.vertices_cm, mesh.faces, pinhole)
    normals = compute_vertex_normals(mesh.vertices_cm.astype(float), mesh.faces) @ pinhole.axes.T
    brightness = 0.35 + 0.7 * np.maximum(normals @ _LIGHT_DIRECTION, 0)
    shaded = raster.interpolate(brightness[:, None] * (BODY_COLOUR if colours is None else colours))
    image = np.where(raster.hit[..., None], shaded.clip(0, 255), BACKGROUND_COLOUR).astype(np.uint8)
    paths = [np.rint(pinhole.project(loop)).astype(np.int32) for loop in loops_cm]
    cv2.polylines(image, paths, True, TAPE_COLOUR, 3)
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def make_framing_camera(mesh: Mesh, turn_deg: float, height_px: int) -> Pinhole:
    """Create the camera that `draw_body` uses."""
    low, high = mesh.vertices_cm.min(axis=0), mesh.vertices_cm.max(axis=0)
    span_cm = 1.06 * max(high[1] - low[1], (high[0] - low[0]) / _ASPECT)
    distance_cm = span_cm / 2 / np.tan(np.radians(_FOV_DEG) / 2)
    centre, turn = (low + high) / 2, np.radians(turn_deg)
    position = centre + distance_cm * np.array([-np.sin(turn), 0, np.cos(turn)])
    return look_at(position, centre, _FOV_DEG, (round(_ASPECT * height_px), height_px))
