"""The HTML contact sheet for visually verifying a sequence pairing."""

import base64
from pathlib import Path

import jinja2

from anthropometry.io.outputs import write_output
from anthropometry.pairing.sequence_pairing import PhotoSequence


def write_contact_sheet(sequence: PhotoSequence, path: Path, table_path: Path) -> None:
    """Write one HTML file with embedded thumbnails. It is owner-only because it shows faces."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    page = environment.get_template("paired.html").stream(
        sequence=sequence, table_name=table_path.name
    )
    with write_output(path) as temporary_path, temporary_path.open("wb") as file:
        page.dump(file, "utf-8", errors="replace")
