"""The outlines of two visits on one scale. Results hold none, so they are traced on demand."""

from collections.abc import Iterator, Sequence
from glob import escape
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from anthropometry.body import build_body
from anthropometry.core.arrays import Points
from anthropometry.core.silhouette import Silhouette
from anthropometry.core.view import View
from anthropometry.geometry.camera import look_at
from anthropometry.geometry.raster import rasterise
from anthropometry.history.visits import Visit
from anthropometry.io.tables.results import LIST_SEPARATOR
from anthropometry.landmarks.outline import trace_outline
from anthropometry.pipeline import Options, measure_pair

# View name -> closed rings in cm, y up from the soles and x from the hips. A side view faces right.
type Outlines = dict[str, list[Points]]

_MAX_DIFFERENCE_CM = 0.15  # between a row's rounded values and those of its photos
_SIMPLIFICATION_CM = 0.1
# The camera of a 3D body is so far away that its view is orthographic.
_CAMERA_DISTANCE_CM, _FRAME_CM, _FRAME_PX = 5000, 240, 960


class Overlay(NamedTuple):
    """The outlines of the first and the last visit."""

    first: Outlines
    last: Outlines
    is_from_photos: bool  # False if they are of 3D bodies with the visits' measurements


def build_overlay(visits: tuple[Visit, Visit], photo_directories: Sequence[Path]) -> Overlay | None:
    """Trace both visits' photos if they are found, and otherwise both visits' 3D bodies.

    Returns None if a visit has no height.
    """
    if (first := _trace_photos(visits[0], photo_directories)) and (
        last := _trace_photos(visits[1], photo_directories)
    ):
        return Overlay(first, last, True)
    first, last = map(_trace_body, visits)
    return Overlay(first, last, False) if first and last else None


def _trace_photos(visit: Visit, photo_directories: Sequence[Path]) -> Outlines | None:
    """Measure the row's photos again. They count only if they still give the row's values."""
    if not (visit.has_photos and visit.row.get("front") and (person := visit.person)):
        return None
    for front, side in _iter_photo_paths(visit, photo_directories):
        result = measure_pair(front, side, person, Options())
        if all(
            name in result.distribution
            and abs(result.distribution[name].value - marginal.value) < _MAX_DIFFERENCE_CM
            for name, marginal in visit.marginals.items()
        ):
            views = {"front": result.front, "side": result.side if visit.has_side else None}
            return {name: _level_outline(view) for name, view in views.items() if view}
    return None


def _iter_photo_paths(
    visit: Visit, photo_directories: Sequence[Path]
) -> Iterator[tuple[Path, Path | None]]:
    """Yield each pair of files with the row's relative paths, the likeliest directory first."""
    front, side = (
        (visit.row.get(view) or "").partition(LIST_SEPARATOR)[0] for view in ("front", "side")
    )
    parent = visit.table_path.parent
    siblings = (
        [] if Path(front).anchor else sorted(parent.glob(f"*/{escape(Path(front).parts[0])}"))
    )
    directories = [
        *(*photo_directories, parent / visit.table_path.stem, parent, Path()),
        *(path.parent for path in siblings),
    ]
    for paths in dict.fromkeys(
        ((directory / front).absolute(), (directory / side).absolute() if side else None)
        for directory in directories
    ):
        if all(path.is_file() for path in paths if path):
            yield paths


def _level_outline(view: View) -> list[Points]:
    """Undo the camera's pitch and roll, and align the figure's hips and soles."""
    level, landmarks = view.level_points, view.landmarks
    hips = level(view.chords_px["hip"]).mean(axis=0)
    ankles = level(np.array([landmarks["ankle_left"], landmarks["ankle_right"]])).mean(axis=0)
    up = level(landmarks["neck"]) - ankles
    up /= np.linalg.norm(up)
    is_mirrored = bool(np.linalg.det(view.to_level) < 0) != (landmarks.facing == "left")
    right = np.array([-up[1], up[0]]) * (-1 if is_mirrored else 1)
    to_cm = np.column_stack([right, up]) * view.cm_per_px
    rings = [(level(ring) - hips) @ to_cm for ring in landmarks.outline_px]
    top_cm = ((level(landmarks["head_top"]) - hips) @ to_cm)[1]
    offset_cm = np.array([0, view.height_px * view.cm_per_px - top_cm])
    return _simplify_rings([ring + offset_cm for ring in rings])


def _trace_body(visit: Visit) -> Outlines | None:
    if not (person := visit.person):
        return None
    values_cm = {name: marginal.value for name, marginal in visit.marginals.items()}
    body = build_body(values_cm, person.height_cm, person.sex, person.weight_kg)
    target = np.array([0, person.height_cm / 2, 0])
    fov_deg = float(np.degrees(_FRAME_CM / _CAMERA_DISTANCE_CM))
    outlines = {}
    for name, direction in (("front", (0, 0, 1)), ("side", (-1, 0, 0))):
        position = target + _CAMERA_DISTANCE_CM * np.array(direction)
        pinhole = look_at(position, target, fov_deg, (_FRAME_PX, _FRAME_PX))
        coverage = rasterise(body.vertices_cm, body.faces, pinhole).hit * np.uint8(255)
        origin_px, to_cm = pinhole.project(np.zeros((1, 3))), _FRAME_CM / _FRAME_PX
        rings = trace_outline(Silhouette(coverage))
        outlines[name] = _simplify_rings([(ring - origin_px) * (to_cm, -to_cm) for ring in rings])
    return outlines


def _simplify_rings(rings: list[Points]) -> list[Points]:
    return [
        cv2.approxPolyDP(ring.astype(np.float32), _SIMPLIFICATION_CM, closed=True)[:, 0]
        for ring in rings
    ]
