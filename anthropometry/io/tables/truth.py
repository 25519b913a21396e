"""Ground-truth tables: tape values, by id or by person."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from anthropometry.core.errors import InputError
from anthropometry.core.measurements import get_column_name
from anthropometry.io.tables.data_frames import TableSource, resolve_table_source
from anthropometry.io.tables.records import read_table
from anthropometry.io.tables.results import COMBINED_IDS, LIST_SEPARATOR, Row, parse_rows
from anthropometry.io.tables.text import normalise_id


@dataclass(frozen=True)
class GroundTruth:
    key: str  # "id" or "person"
    names: tuple[str, ...]  # of every measurement but the height, built-in or custom
    rows: dict[str, Row]  # by `normalise_id`

    def find_row(self, row: Mapping[str, Any]) -> Row | None:
        """Return the tape values for a result row, by `key`, or by `id` where that is blank."""
        if self.key == "id" and row.get(COMBINED_IDS):  # its own id is the person's name
            keys = map(normalise_id, row[COMBINED_IDS].split(LIST_SEPARATOR))
            if key := next((key for key in keys if key in self.rows), None):
                return self.rows[key]
        return self.rows.get(normalise_id(row.get(self.key) or row.get("id") or ""))


def read_truth(path: TableSource) -> GroundTruth:
    """Read a ground-truth table of tape values.

    Parameters
    ----------
    path : path or DataFrame
        A table with `id` or `person`, and columns such as `chest_cm` or `Waist (in)`.

    Returns
    -------
    GroundTruth
        Its `find_row(row)` returns the tape values, in cm, for a row of results.

    Raises
    ------
    InputError
        If it has no tape values, or a key is missing or is repeated with different values.
    """
    table = read_table(resolve_table_source(path, "truth"))
    key = (
        table.find_header("id") or table.find_header("person") or table.require_header("id")
    ).name
    rows: dict[str, Row] = {}
    for record, row in zip(table.records, parse_rows(table), strict=True):
        with table.locate_errors(record):
            if not row[key]:
                raise InputError(f"The {key} is missing.")
            if rows.setdefault(normalise_id(row[key]), row) != row:
                raise InputError(f"The {key} '{row[key]}' is repeated with other values.")
    stems = {heading: heading.rpartition("_")[0] for heading in next(iter(rows.values()), {})}
    names = tuple(
        name
        for heading, name in stems.items()
        if heading == get_column_name(name) and name != "height"
    )
    if not names:
        raise InputError(f"{table.path} holds no tape values. Head them like chest_cm or chest_in.")
    return GroundTruth(key, names, rows)
