"""Formatting one result row as a terminal table."""

import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from anthropometry.core.measurements import get_column_name
from anthropometry.core.result import BASIS_DESCRIPTIONS
from anthropometry.io.tables.health_cells import format_health_lines
from anthropometry.io.tables.results import Row
from anthropometry.io.tables.writing import write_rows
from anthropometry.report.pages import (
    format_measurement,
    format_row_indices,
    group_row_measurements,
)

_NAME_WIDTH = 27  # of the longest name, with its indent


def print_or_write_row(
    row: Row, path: Path | None, units: str, garments: Mapping[str, str]
) -> None:
    """Print `row` as a table if the output is a terminal, or else write it with `write_rows`."""
    if path or not sys.stdout.isatty():
        write_rows([row], path, units)
    elif table := format_terminal_table(row, garments, units):
        print(table, flush=True)


def format_terminal_table(row: Row, garments: Mapping[str, str], units: str = "cm") -> str:
    """Format the sizes, and then the measurements by group, starting with the main group.

    `garments` maps each size column to its garment.
    """
    sizes = [
        f"{garment if len(garments) > 1 else 'Size'}: {row[size]}"
        + (f", {probability:.0%} likely" if (probability := row.get(f"{size}_probability")) else "")
        + (f"; runner-up {runner_up}" if (runner_up := row.get(f"{size}_runner_up")) else "")
        for size, garment in garments.items()
        if row.get(size)
    ]
    if basis := row.get("basis"):
        sizes.append(f"Estimated from {BASIS_DESCRIPTIONS[basis]}.")
    blocks = [sizes] if sizes else []
    has_intervals = any(value for key, value in row.items() if key.endswith("_low_cm"))
    for heading, names in group_row_measurements(row).items():
        header = f"{heading:<{_NAME_WIDTH}}{units:>7}" + "   90% interval" * has_intervals
        blocks.append([header, *(_format_measurement_line(row, name, units) for name in names)])
    if indices := format_row_indices(row):
        header = f"{'Ratios and volume':<{_NAME_WIDTH + 7}}" + "   90% interval" * has_intervals
        lines = (
            _align_columns(name, estimate, " to ".join(bounds))
            for name, (estimate, *bounds) in indices.items()
        )
        blocks.append([header.rstrip(), *lines])
    if health_lines := format_health_lines(row):
        blocks.append(health_lines)
    return "\n\n".join("\n".join(lines) for lines in blocks)


def _format_measurement_line(row: Row, name: str, units: str) -> str:
    format_value = partial(format_measurement, units, name=name)
    value, low, high = (row[get_column_name(name, bound)] for bound in ("", "low", "high"))
    note = "" if low is None else f"{format_value(low)} to {format_value(high)}"
    if tape := row.get(get_column_name(name, "tape")):
        differs = value and format_value(value) != format_value(tape)
        note = "by tape" + (f"; the photos say {format_value(value)}" if differs else "")
    return _align_columns(name.replace("_", " "), format_value(tape or value), note)


def _align_columns(title: str, value: str, note: str) -> str:
    return f"{'  ' + title:<{_NAME_WIDTH}}{value:>7}   {note}".rstrip()
