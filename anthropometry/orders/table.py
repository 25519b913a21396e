"""Sizing a whole table of measurements."""

import re
from collections.abc import Sequence
from pathlib import Path

from anthropometry.core.errors import InputError
from anthropometry.core.result import NO_PHOTO_BASES
from anthropometry.io.tables.records import read_table
from anthropometry.io.tables.results import Row, parse_rows
from anthropometry.io.tables.size_cells import (
    SIZED_AS_COLUMN,
    build_provenance_cells,
    build_resized_cells,
)
from anthropometry.orders.corrections import apply_corrections
from anthropometry.orders.edited_values import apply_edited_values
from anthropometry.orders.people import SizedPerson, collect_input_names
from anthropometry.orders.roster_estimates import complete_row
from anthropometry.sizing.rows import recommend_sizes
from anthropometry.sizing.sizer import Sizer

_DECIDED_BY_COLUMN = re.compile(r"(size(?:_.+)?)_decided_by")


def size_table(path: Path, sizers: Sequence[Sizer]) -> list[SizedPerson]:
    """Size every row of a table.

    Parameters
    ----------
    path : Path
        A CSV, XLSX or JSON file of measurements, such as earlier results.
    sizers : sequence of Sizer
        One for each garment.

    Returns
    -------
    list of SizedPerson
        In their rows, new size columns replace those of an earlier run. A size that was edited
        manually since that run is kept as an override, and an edited measurement as a tape value.
    """
    rows = parse_rows(read_table(path))
    if not rows:
        raise InputError(f"{path} lists nobody.")
    if not any(column.endswith(("_cm", "_kg")) for column in rows[0]):
        raise InputError(f"{path} holds no measurements. Head them like chest_cm or chest_in.")
    return size_rows(rows, sizers)


def size_rows(rows: list[Row], sizers: Sequence[Sizer]) -> list[SizedPerson]:
    """Size the rows of a table that has been read, as `size_table` does."""
    rows = apply_corrections(apply_edited_values(rows), sizers)
    return [_size_person(row, sizers) for row in rows]


def _size_person(row: Row, sizers: Sequence[Sizer]) -> SizedPerson:
    row, sizing_input = complete_row(row, sizers)
    sizing_input = sizing_input.select_measurements(collect_input_names(sizers))
    sizes = recommend_sizes(sizing_input, sizers)
    resized = _replace_size_cells(row, build_resized_cells(row, sizes))
    if sizing_input.basis in NO_PHOTO_BASES:  # their correlations may be new
        resized |= build_provenance_cells(sizes)
    return SizedPerson(resized, sizing_input, sizes)


def _replace_size_cells(row: Row, sized: Row) -> Row:
    previous_columns = [
        match[1] for column in row if (match := _DECIDED_BY_COLUMN.fullmatch(column))
    ]
    suffixes = ("", "_probability", "_runner_up", "_decided_by")
    stale_columns = {column + suffix for column in previous_columns for suffix in suffixes}
    resized: Row = {}
    for column, value in row.items():
        if column == "size":
            if not previous_columns:
                resized["size_given"] = value  # the user's own, which must not be lost
            resized |= {name: cell for name, cell in sized.items() if name != SIZED_AS_COLUMN}
        elif column not in stale_columns:
            resized[column] = value
    return resized | sized
