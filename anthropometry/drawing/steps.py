"""An image for each type of value that the pipeline's steps return."""

from functools import singledispatch

import numpy as np

from anthropometry.core.arrays import Image
from anthropometry.core.capture import Capture
from anthropometry.core.mesh import Mesh
from anthropometry.core.result import Result
from anthropometry.core.silhouette import Silhouette
from anthropometry.core.view import BodyParts, Landmarks, View
from anthropometry.drawing import views
from anthropometry.drawing.results import draw_result, format_result_html
lazy from anthropometry.drawing.bodies import draw_mesh  # slow to import

# One colour for each `Part`, from a colour-blind-safe palette.
PART_COLOURS = np.array(
    [
        views.BACKGROUND_COLOUR,
        (240, 228, 66),
        (86, 180, 233),
        (230, 159, 0),
        (213, 94, 0),
        (0, 158, 115),
        (204, 121, 167),
    ],
    np.uint8,
)


@singledispatch
def draw(value: object) -> Image:
    """Draw the output of a pipeline step.

    Parameters
    ----------
    value : Capture, Silhouette, BodyParts, Landmarks, View, Result or Mesh

    Returns
    -------
    (height, width, 3) array of RGB uint8

    Raises
    ------
    TypeError
        If `value` has any other type.
    """
    raise TypeError(f"There is no picture for a {type(value).__name__}.")


def draw_png(value: object) -> bytes:
    """Encode `draw(value)` as a PNG.

    Parameters
    ----------
    value : object
        Of any type that `draw` accepts.

    Returns
    -------
    bytes
    """
    return views.encode_png(draw(value))


def format_html(value: object) -> str | None:
    """Format a `Result` as an HTML fragment with its picture and a table of its measurements.

    Parameters
    ----------
    value : object

    Returns
    -------
    str or None
        None for any other type, for which a notebook then shows `draw_png`.
    """
    return format_result_html(value) if isinstance(value, Result) else None


draw.register(View, views.draw_view)
draw.register(Result, draw_result)


@draw.register
def _draw_capture(capture: Capture) -> Image:
    return views.side_by_side([capture.image])


@draw.register
def _draw_silhouette(silhouette: Silhouette) -> Image:
    return views.side_by_side([silhouette.coverage])


@draw.register
def _draw_parts(parts: BodyParts) -> Image:
    image = PART_COLOURS[parts.labels * parts.inside]
    mirrored = np.linalg.det(parts.to_cell) < 0
    return views.side_by_side([image[:, ::-1] if mirrored else image])


@draw.register
def _draw_landmarks(landmarks: Landmarks) -> Image:
    canvas = views.Canvas(landmarks.outline_px, 480)
    canvas.draw_lines(landmarks.outline_px, views.OUTLINE_COLOUR)
    canvas.draw_points(landmarks.points_px.values(), views.LANDMARK_COLOUR)
    return canvas.image


@draw.register
def _draw_mesh(mesh: Mesh) -> Image:
    return draw_mesh(mesh)
