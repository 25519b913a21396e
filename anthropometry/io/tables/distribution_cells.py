"""Reading a distribution back from the cells of a saved table."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from anthropometry.core.capture import STATED_HEIGHT_ERROR, TAPE_RELATIVE_STD
from anthropometry.core.distribution import Marginal, MeasurementDistribution
from anthropometry.core.errors import InputError
from anthropometry.core.measurements import INTERVAL_Z
from anthropometry.io.tables.headers import Header, parse_header
from anthropometry.io.tables.quantities import parse_length_cm
from anthropometry.io.tables.results import Row, get_estimate_columns, is_custom_length
from anthropometry.io.tables.size_cells import read_correlations

_MEASUREMENT_COLUMN = re.compile(r"(.+?)(?:_(low|high|tape))?_(?:cm|deg)")
_ROUNDING_CM = 0.06  # the error that rounding to millimetres adds to a half-width


def read_distribution(row: Row) -> MeasurementDistribution:
    """Read every measurement of `row` other than its tape values, with the stored correlations."""
    marginals = {
        name: _read_marginal(row, name, value) for name, value in _read_values(row, None).items()
    }
    correlations = read_correlations(row)
    names = tuple(dict.fromkeys(name for pair in correlations for name in pair))
    matrix = np.full((len(names), len(names)), np.nan)
    for pair, value in correlations.items():
        first, second = map(names.index, pair)
        matrix[first, second] = matrix[second, first] = value
    return MeasurementDistribution(marginals, names, matrix)


def read_tape_values(cells: Mapping[str, Any]) -> dict[str, float]:
    """Return the values of the `<name>_tape_cm` cells, by name."""
    return _read_values(cells, "tape")


def read_custom_lengths(cells: Mapping[str, Any]) -> dict[str, Marginal]:
    """Parse a roster's custom columns, such as `Belt (cm)`, which reach the results as text."""
    marginals = {}
    for heading, text in cells.items():
        if isinstance(text, str) and (header := _parse_length_header(heading)):
            with suppress(InputError):
                length_cm = parse_length_cm(text, header.unit)
                marginals[header.name] = Marginal(length_cm, TAPE_RELATIVE_STD * length_cm, "table")
    return {name: marginal for name, marginal in marginals.items() if marginal.value}


def round_as_written(marginal: Marginal) -> Marginal:
    """Round to the millimetres of a results table, so that sizing the table gives the same."""
    rounded = Marginal.from_interval(*(round(cm, 1) for cm in (marginal.value, *marginal.interval)))
    return rounded._replace(source=marginal.source)


def _read_values(cells: Mapping[str, Any], end: str | None) -> dict[str, float]:
    return {
        parts[0]: value
        for heading, value in cells.items()
        if value and not isinstance(value, str)
        if (parts := _split_column(heading)) and parts[1] == end
    }


def _read_marginal(row: Row, name: str, value: float) -> Marginal:
    _, low_column, high_column = get_estimate_columns(name)
    low, high = row.get(low_column), row.get(high_column)
    if isinstance(low, (int, float)) and isinstance(high, (int, float)) and low and high:
        # Only an accepted tape value, which replaced the estimate, has so narrow an interval.
        is_tape = abs((high - low) / 2 - INTERVAL_Z * TAPE_RELATIVE_STD * value) < _ROUNDING_CM
        return Marginal.from_tape(value) if is_tape else Marginal.from_interval(value, low, high)
    from_photos = row.get("method") not in (None, "tailor") and row.get("status") != "failed"
    if low_column in row and from_photos:  # a user's method may give no intervals
        return Marginal(value, math.nan)
    relative_std = STATED_HEIGHT_ERROR if name == "height" else TAPE_RELATIVE_STD
    return Marginal(value, relative_std * value, "table")


@lru_cache(maxsize=1024)  # every row of a table has the same headings
def _split_column(heading: str) -> tuple[str, str | None] | None:
    match = _MEASUREMENT_COLUMN.fullmatch(heading)
    return (match[1], match[2]) if match else None


@lru_cache(maxsize=1024)
def _parse_length_header(heading: str) -> Header | None:
    header = parse_header(heading)
    return header if is_custom_length(header) else None
