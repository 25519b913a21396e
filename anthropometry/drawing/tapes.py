"""A body with labelled tapes on it."""

from collections.abc import Mapping
from itertools import cycle

import cv2
import numpy as np
from PIL import Image as Picture
from PIL import ImageDraw, ImageFont
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import cdist

from anthropometry.core.arrays import Array, Image, Points
from anthropometry.core.mesh import Mesh
from anthropometry.drawing.bodies import make_framing_camera, shade_mesh
from anthropometry.drawing.views import (
    BACKGROUND_COLOUR,
    LANDMARK_COLOUR,
    OUTLINE_COLOUR,
    TAPE_COLOUR,
)
from anthropometry.geometry.camera import Pinhole
from anthropometry.geometry.curves import resample_ring

_COLOURS = (LANDMARK_COLOUR, OUTLINE_COLOUR, (140, 40, 160), TAPE_COLOUR, (30, 30, 30))
_SAMPLE_COUNT = 200  # per tape
_DISTANCE_PENALTY = 0.05  # pixels of clearance, per pixel between an anchor and the margin


def draw_tapes(
    mesh: Mesh,
    tapes_cm: Mapping[str, Points],
    turn_deg: float = 0.0,
    height_px: int = 900,
    frame_cm: Points | None = None,
    line_px: int | None = None,
) -> Image:
    """Render one view of `mesh`, with a leader line from each tape to its label in the margin.

    Parameters
    ----------
    mesh : Mesh
    tapes_cm : mapping of label to (n, 3) array
        Each path is drawn without occlusion. An open path has a dot at each end.
    turn_deg : float
        0 is the front, and 180 the back.
    height_px : int
    frame_cm : (n, 3) array, optional
        The view is cropped to these points and the tapes. By default, the mesh's vertices.
    line_px : int, optional
        The height of a line of text, which also scales the strokes. By default, `height_px / 34`.

    Returns
    -------
    (height_px, width, 3) array of RGB uint8
    """
    line_px = line_px or height_px // 34
    framed_cm = np.vstack([mesh.vertices_cm if frame_cm is None else frame_cm, *tapes_cm.values()])
    pinhole = _make_cropped_camera(mesh, framed_cm, turn_deg, height_px, line_px // 3)
    font = ImageFont.load_default(0.95 * line_px)
    margin_px = round(max(map(font.getlength, tapes_cm), default=0)) + line_px // 3
    body = shade_mesh(mesh, pinhole)
    image = cv2.copyMakeBorder(
        body, 0, 0, margin_px, margin_px, cv2.BORDER_CONSTANT, value=BACKGROUND_COLOUR
    )
    shift_px = np.array([margin_px, 0])
    paths = {label: pinhole.project(tape) + shift_px for label, tape in tapes_cm.items()}
    paths = dict(sorted(paths.items(), key=lambda item: item[1][:, 1].mean()))
    colours = dict(zip(paths, cycle(_COLOURS)))  # so that adjacent tapes differ
    for label, path in paths.items():
        _draw_polyline(image, path, colours[label], max(2, line_px // 9))
        if not np.allclose(path[0], path[-1]):
            for end in np.rint(path[[0, -1]]).astype(int).tolist():
                cv2.circle(image, end, line_px // 5, colours[label], cv2.FILLED, cv2.LINE_AA)

    picture = Picture.fromarray(image)
    canvas, margins_px = ImageDraw.Draw(picture), (margin_px, image.shape[1] - margin_px)
    groups = _group_labels_by_margin(paths, image.shape[1] / 2, line_px / 2)
    for labels, x_px, alignment in zip(groups, margins_px, ("rm", "lm"), strict=True):
        anchors = np.reshape([find_leader_anchor(paths, n, x_px, line_px) for n in labels], (-1, 2))
        for index, y_px in _lay_out_labels(anchors[:, 1], line_px, height_px):
            colour, gap_px = colours[labels[index]], 3 if alignment == "lm" else -3
            canvas.line([*anchors[index], x_px, y_px], colour, max(1, line_px // 14))
            canvas.text((x_px + gap_px, y_px), labels[index], colour, font, alignment)
    return np.asarray(picture)


def find_leader_anchor(
    paths: Mapping[str, Points], label: str, margin_x_px: float, max_clearance_px: float
) -> Array:
    """Return a point of `paths[label]` that is clear of the other paths and near the margin."""
    # Out and back is a closed curve, whether or not the path is.
    samples = {
        key: resample_ring(np.vstack([path, path[::-1]]), _SAMPLE_COUNT)
        for key, path in paths.items()
    }
    candidates = samples.pop(label)
    # A leader at an end would read as a continuation of the tape.
    obstacles = np.vstack([paths[label][[0, -1]], *samples.values()])
    clearances_px = cdist(candidates, obstacles).min(axis=1).clip(max=max_clearance_px)
    target_px = np.array([margin_x_px, np.median(paths[label][:, 1])])
    penalties_px = _DISTANCE_PENALTY * np.abs(candidates - target_px).sum(axis=1)
    return candidates[np.argmax(clearances_px - penalties_px)]


def _make_cropped_camera(
    mesh: Mesh, points_cm: Points, turn_deg: float, height_px: int, padding_px: int
) -> Pinhole:
    """Create a camera whose image is the padded bounding box of `points_cm`, `height_px` tall."""
    span_px = np.ptp(make_framing_camera(mesh, turn_deg, height_px).project(points_cm)[:, 1])
    zoom = (height_px - 2 * padding_px) / span_px
    pinhole = make_framing_camera(mesh, turn_deg, round(zoom * height_px))
    (left, top), (right, _) = np.percentile(pinhole.project(points_cm), (0, 100), 0).astype(int)
    return pinhole.crop_image(
        slice(top - padding_px, top - padding_px + height_px),
        slice(left - padding_px, right + padding_px),
    )


def _group_labels_by_margin(
    paths: Mapping[str, Points], centre_px: float, tolerance_px: float
) -> list[list[str]]:
    """Split the labels into the left and right margins. Centred tapes alternate between them."""
    margins: list[list[str]] = [[], []]
    alternating_indices = cycle((0, 1))
    for label, path in paths.items():
        offset_px = (path[:, 0].min() + path[:, 0].max()) / 2 - centre_px
        margins[
            int(offset_px > 0) if abs(offset_px) > tolerance_px else next(alternating_indices)
        ].append(label)
    return margins


def _lay_out_labels(target_px: Array, spacing_px: int, height_px: int) -> list[tuple[int, float]]:
    """Return each label's (index, y): nearest to `target_px`, and at least `spacing_px` apart."""
    order, offsets_px = target_px.argsort(), spacing_px * np.arange(len(target_px))
    fitted_px = isotonic_regression(target_px[order] - offsets_px).x if len(order) else offsets_px
    rows_px = (
        fitted_px.clip(spacing_px / 2, height_px - spacing_px * (len(order) - 0.5)) + offsets_px
    )
    return list(zip(order.tolist(), rows_px.tolist(), strict=True))


def _draw_polyline(image: Image, points_px: Points, colour: tuple[int, ...], width_px: int) -> None:
    cv2.polylines(
        image, [np.rint(points_px).astype(np.int32)], False, colour, width_px, cv2.LINE_AA
    )
