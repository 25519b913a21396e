"""Response payloads. Images and downloads are data URLs, so the server keeps no state."""

import base64
from datetime import datetime
from typing import Any

import cv2
import numpy as np

from anthropometry.body import build_body
from anthropometry.body.files import encode_mesh
from anthropometry.core.arrays import Image
from anthropometry.core.capture import Capture, Person
from anthropometry.core.result import Result
from anthropometry.core.view import View
from anthropometry.drawing import draw_view
from anthropometry.drawing.bodies import draw_body
from anthropometry.drawing.views import OUTLINE_COLOUR
from anthropometry.export.patterns import PATTERN_FORMATS
from anthropometry.io.tables.results import Row
from anthropometry.io.tables.text import to_safe_filename
from anthropometry.io.tables.writing import to_csv_bytes

_VIEW_HEIGHT_PX = 560
_EDITOR_SIDE_PX = 1000
_TURNTABLE_FRAME_COUNT = 18


def render_view_images(result: Result) -> dict[str, str]:
    views = {"front": result.front, "side": result.side}
    return {
        role: _encode_jpeg_url(draw_view(view, True, _VIEW_HEIGHT_PX))
        for role, view in views.items()
        if view
    }


def render_editor_image(capture: Capture, view: View | None) -> str:
    """Render the uncropped photo for the stroke editor, with the outline of `view` if any."""
    scale = _EDITOR_SIDE_PX / max(capture.image.shape)
    size = [max(round(side * scale), 1) for side in capture.image.shape[1::-1]]
    image = cv2.resize(capture.image, size)
    if view:
        image = np.rot90(image, view.capture.quarter_turns).copy()  # the view's orientation
        rings = [np.rint(ring * scale).astype(np.int32) for ring in view.landmarks.outline_px]
        cv2.polylines(image, rings, True, (255, 255, 255), 5, cv2.LINE_AA)
        cv2.polylines(image, rings, True, OUTLINE_COLOUR, 2, cv2.LINE_AA)
        image = np.rot90(image, -view.capture.quarter_turns).copy()
    return _encode_jpeg_url(image)


def build_download_stem(name: str) -> str:
    """Build a download filename stem that is distinct for each person and date."""
    now = datetime.now()
    return (
        f"{to_safe_filename(name)}-{now:%Y-%m-%d}"
        if name
        else f"measurements-{now:%Y-%m-%d-%H%M%S}"
    )


def build_downloads(row: Row, units: str) -> list[dict[str, str]]:
    files = [("CSV", ".csv", "Every measurement, for a spreadsheet.", to_csv_bytes([row], units))]
    files += [
        (
            file_format.title,
            file_format.suffix,
            f"To draft sewing patterns in {file_format.title}.",
            file_format.encode(row, units),
        )
        for file_format in PATTERN_FORMATS.values()
    ]
    return [
        {
            "label": label,
            "suffix": suffix,
            "description": description,
            "url": _encode_data_url(content),
        }
        for label, suffix, description, content in files
    ]


def build_body_response(values_cm: dict[str, float], person: Person) -> dict[str, Any]:
    """Build the 3D body, and return its turntable frames and GLB file as data URLs."""
    mesh = build_body(values_cm, person.height_cm, person.sex, person.weight_kg)
    yaws_deg = np.arange(_TURNTABLE_FRAME_COUNT) * 360 / _TURNTABLE_FRAME_COUNT
    return {
        "frames": [
            _encode_jpeg_url(draw_body(mesh, yaw_deg, _VIEW_HEIGHT_PX)) for yaw_deg in yaws_deg
        ],
        "mesh": _encode_data_url(encode_mesh(mesh, ".glb")),
    }


def _encode_jpeg_url(image: Image) -> str:
    encoded = cv2.imencode(
        ".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 85]
    )
    return _encode_data_url(encoded[1].tobytes(), "image/jpeg")


def _encode_data_url(content: bytes, media_type: str = "application/octet-stream") -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode('ascii')}"
