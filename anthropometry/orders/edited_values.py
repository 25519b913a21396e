"""Detecting measurements that were edited manually in a results table."""

import logging
from collections.abc import Sequence

from anthropometry.core.distribution import Marginal
from anthropometry.core.measurements import get_column_name, get_measurement_unit
from anthropometry.io.tables.results import Row, list_estimate_names
from anthropometry.sizing.sizer import format_name

_MAX_MIDPOINT_ERROR = 0.13  # of three cells that are each rounded to 0.1 cm, and perhaps to 0.01 in

log = logging.getLogger(__name__)


def apply_edited_values(rows: Sequence[Row]) -> list[Row]:
    """Give each edited value a tape's interval instead of its old one, and a note in `message`.

    Every release writes an estimate midway in its interval, so any other value has been edited.
    """
    names = list_estimate_names(rows[0]) if rows and "version" in rows[0] else []
    columns = {name: [get_column_name(name, end) for end in ("", "low", "high")] for name in names}
    return [_update_row(row, columns) if row.get("version") else row for row in rows]


def _update_row(row: Row, columns: dict[str, list[str]]) -> Row:
    for name, headings in columns.items():
        value, low, high = map(row.get, headings)
        if not (value and low and high) or abs(value - (low + high) / 2) <= _MAX_MIDPOINT_ERROR:
            continue
        note = (
            f"The {format_name(name)} was edited from {(low + high) / 2:.1f} to {value:g} "
            f"{get_measurement_unit(name)}, and counts as a tape value."
        )
        log.warning("%s: %s", row.get("id"), note)
        interval = (round(bound, 1) for bound in Marginal.from_tape(value).interval)
        row = row | dict(zip(headings[1:], interval, strict=True))
        row["message"] = f"{note} {row.get('message') or ''}".strip()
    return row
