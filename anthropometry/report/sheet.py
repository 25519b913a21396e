"""The printable one-page measurement sheet of a single client."""

from base64 import b64encode
from collections.abc import Mapping
from typing import NamedTuple

import cv2

from anthropometry.core.measurements import DEFINITIONS
from anthropometry.core.result import NO_PHOTO_BASES, NO_PHOTO_CAUTION, Result
from anthropometry.export.meshes import build_result_body
from anthropometry.io.tables.writing import compute_row_fingerprint
from anthropometry.report.gallery import IMAGE_DIRECTORY, Gallery
from anthropometry.report.pages import (
    PAGE_FILENAMES,
    ResultRecord,
    create_environment,
    group_row_measurements,
    write_page,
)
lazy from anthropometry.report.tape_figure import TapeView, draw_tape_views


class _Figure(NamedTuple):
    view: TapeView
    data_url: str
    aspect_ratio: float


def write_sheet(
    gallery: Gallery, record: ResultRecord, garments: Mapping[str, str], units: str
) -> None:
    """Write the report of one pair. `garments` maps each size column to its garment."""
    groups = group_row_measurements(record.row)
    names = [name for members in groups.values() for name in members if name in DEFINITIONS]
    numbers = {name: str(number) for number, name in enumerate(names, 1)}
    has_failed = record.row["status"] == "failed"
    has_photos = record.row.get("basis") not in NO_PHOTO_BASES
    context = {
        "row": record.row,
        "image_paths": [f"{IMAGE_DIRECTORY}/{file}" for file in record.image_filenames],
        "garments": garments,
        "groups": groups,
        "numbers": numbers,
        # Only estimates from photos were compared with BodyM's people.
        "validated_names": [n for n in names if DEFINITIONS[n].is_validated and has_photos],
        "caution": None if has_photos else NO_PHOTO_CAUTION,
        "figures": [] if has_failed else _render_tape_figures(record.result, numbers),
    }
    write_page(
        create_environment(units).get_template("sheet.html"),
        context,
        gallery.report_directory / PAGE_FILENAMES[0],
        compute_row_fingerprint(record.row),
    )
    gallery.prune_images(record.image_filenames)


def _render_tape_figures(result: Result, numbers: Mapping[str, str]) -> list[_Figure]:
    """Render the numbered tapes on a body with the measurements of `result`."""
    figures = []
    for view, image in draw_tape_views(build_result_body(result), numbers).items():
        png = cv2.imencode(".png", cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes()
        url = "data:image/png;base64," + b64encode(png).decode()
        figures.append(_Figure(view, url, image.shape[1] / image.shape[0]))
    return figures
