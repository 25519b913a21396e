"""The report's two pages: the full report, and the shareable retake list."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

lazy import jinja2

from anthropometry.core.distribution import MeasurementDistribution
from anthropometry.core.indices import INDICES
from anthropometry.core.measurements import (
    CM_PER_INCH,
    get_column_name,
    get_measurement_unit,
    group_by_region,
)
from anthropometry.core.result import BASIS_DESCRIPTIONS, Result
from anthropometry.core.version import __version__
from anthropometry.io.outputs import write_output
from anthropometry.io.tables.headers import parse_header
from anthropometry.io.tables.health_cells import format_health_lines
from anthropometry.io.tables.results import Row
from anthropometry.orders import Order
from anthropometry.orders.next_steps import rank_next_steps
from anthropometry.report.gallery import IMAGE_DIRECTORY, Gallery
from anthropometry.sizing import SizingInput, get_sizer_column

PAGE_FILENAMES = ("index.html", "retakes.html")
# These concern only how photos were taken or named. Any other message, including one added later,
# may quote the roster or describe a body, so the shareable list redacts it.
PUBLIC_FLAG_CODES = {
    *("no_photos", "no_front_photo", "duplicate_photo", "unclear_retake", "unreadable_photo"),
    *("photo_too_large", "bad_hint", "no_person", "not_a_person", "several_people", "too_small"),
    *("too_dark", "blurred", "head_cut_off", "feet_cut_off", "side_cut_off", "uncertain_outline"),
    *("not_upright", "turned", "raised_arm", "arms_against_body", "legs_together", "shoes"),
    *("loose_clothes", "high_hair_or_hat", "front_only", "two_fronts", "two_sides"),
    *("different_clothes", "camera_angle", "no_weight", "no_tape", "arm_forward", "roster_only"),
}
MAX_LISTED_STEPS = 60  # a fifth of a usual order; the workbook lists everyone
# The shareable list shows a kept column only if its heading consists of these words.
_PUBLIC_COLUMN_WORDS = {
    *("name", "first", "last", "full", "given", "family", "preferred", "surname", "person"),
    *("id", "staff", "employee", "member", "student", "badge", "no", "number", "email", "phone"),
    *("team", "department", "dept", "division", "group", "crew", "shift", "role", "job", "title"),
    *("site", "location", "branch", "office", "store", "ward", "school", "manager", "supervisor"),
}
_REDACTED_MESSAGE = "Please ask the organiser to check the details and photos."


@dataclass(frozen=True, slots=True)
class ResultRecord:
    """One person's result row, with its `Result` and image filenames."""

    row: Row
    result: Result  # without the views and the correlations, which are large
    image_filenames: tuple[str, ...] = ()  # in the gallery's directory
    roster_columns: tuple[str, ...] = ()  # the columns of `row` that were copied from the roster
    is_resumed: bool = False
    sizing_input: SizingInput = field(
        default_factory=lambda: SizingInput(MeasurementDistribution())
    )

    def get_reasons(self, private: bool = True) -> list[str]:
        """Return the messages of flags that are not `ok`, redacted unless `private`."""
        reasons = (
            flag.message if private or flag.code in PUBLIC_FLAG_CODES else _REDACTED_MESSAGE
            for flag in self.result.flags
            if flag.status != "ok"
        )
        return list(dict.fromkeys(reasons))


def write_report(
    gallery: Gallery,
    results: Sequence[ResultRecord],
    order: Order,
    name: str,
    units: str = "cm",
    unmatched_messages: Sequence[str] = (),
    kept_columns: Sequence[str] = (),
    origin: str = "",
) -> None:
    """Write the pages beside the gallery's images. They have no scripts or external resources.

    Parameters
    ----------
    gallery : Gallery
    results : sequence of ResultRecord
    order : Order
        The order computed from `results`.
    name : str
        The batch's name.
    units : {"cm", "in"}
    unmatched_messages : sequence of str
        One message for each unmatched photo.
    kept_columns : sequence of str
        The columns to show beside each id in the lists.
    origin : str
        Identifies the roster. The pages of another roster, or a client's sheet, are backed up.
    """
    context = {
        "name": name,
        "results": results,
        "counts": Counter(record.row["status"] for record in results),
        "retakes": [
            (number, record)
            for number, record in enumerate(results, 1)
            if record.row["status"] != "ok"
        ],
        "unmatched_messages": unmatched_messages,
        "order": order,
        "next_steps": rank_next_steps(order)[:MAX_LISTED_STEPS],
        "basis_counts": Counter(filter(None, (record.result.basis for record in results))),
        "excluded": [list(items) for _, items in groupby(order.excluded, lambda item: item.number)],
        "garments": {
            get_sizer_column(sizer, order.sizers): sizer.garment for sizer in order.sizers
        },
        "kept_columns": kept_columns,
        "public_columns": [heading for heading in kept_columns if _is_public_column(heading)],
        "gallery": gallery,
        "image_directory": IMAGE_DIRECTORY,
    }
    for page in PAGE_FILENAMES:
        write_page(
            create_environment(units).get_template(page),
            context,
            gallery.report_directory / page,
            origin,
        )
    gallery.prune_images({name for record in results for name in record.image_filenames})


def create_environment(units: str) -> jinja2.Environment:
    """Create the Jinja environment, with autoescaping and lengths formatted in `units`."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"in_units": partial(format_measurement, units)}
    templates.globals |= {
        "get_column_name": get_column_name,
        "group_row_measurements": group_row_measurements,
        "format_row_indices": format_row_indices,
        "format_health_lines": format_health_lines,
        "units": units,
        "basis_descriptions": BASIS_DESCRIPTIONS,
        "today": date.today().isoformat(),
        "version": __version__,
    }
    return templates


def format_measurement(units: str, value: float, name: str = "height") -> str:
    """Format a length in `units`, or an angle with a degree sign."""
    if get_measurement_unit(name) == "deg":
        return f"{value:.0f}\N{DEGREE SIGN}"
    return f"{value / (CM_PER_INCH if units == 'in' else 1):.1f}"


def write_page(
    template: jinja2.Template, context: dict[str, Any], path: Path, fingerprint: str = ""
) -> None:
    """Render a page to `path`, after backing up one that has another `fingerprint`."""
    with (
        write_output(path, fingerprints=[fingerprint]) as temporary_path,
        temporary_path.open("wb") as file,
    ):
        template.stream(context).dump(file, "utf-8", errors="replace")


def group_row_measurements(row: Row) -> dict[str, list[str]]:
    """Group the names of the measurements that `row` has, from photos or tape, by heading."""
    names = (key.rpartition("_low_")[0] for key in row if key.endswith(("_low_cm", "_low_deg")))
    return group_by_region(
        name
        for name in names
        if row.get(get_column_name(name)) or row.get(get_column_name(name, "tape"))
    )


def format_row_indices(row: Row) -> dict[str, list[str]]:
    """Format the ratios and volume in `row`, by title: the value, then any interval bounds."""
    formatted = {
        title: [f"{row[heading]:.{digits - 1}f}" for heading in columns if row.get(heading)]
        for title, columns, digits in INDICES.values()
    }
    return {title: texts for title, texts in formatted.items() if texts}


def _is_public_column(heading: str) -> bool:
    header = parse_header(heading.removeprefix("roster_"))
    return header.unit is None and _PUBLIC_COLUMN_WORDS.issuperset(header.name.split("_"))
