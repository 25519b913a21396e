"""Distinguishing a table's summary rows from a person whose id or team is called Total."""

import logging
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress

from anthropometry.core.errors import InputError
from anthropometry.io.tables.headers import BODY_NAMES, Header
from anthropometry.io.tables.quantities import parse_quantity, parse_sex

_TOTAL_LABELS, _AVERAGE_LABEL = ("total", "totals", "grand total"), "average"
# A sum of two or more adults' heights or girths lies above this range, and a count below it.
_MIN_VALUE_RATIO, _MAX_VALUE_RATIO = 0.6, 1.5

Cells = dict[Header, str]

log = logging.getLogger(__name__)


def find_summary_rows(rows: dict[int, Cells], file_name: str) -> set[int]:
    """Return the row numbers of totals and averages. Warn of any that could be a person."""
    labelled = {
        row_number: label
        for row_number, cells in rows.items()
        if (label := _get_row_label(cells)) in (*_TOTAL_LABELS, _AVERAGE_LABEL)
        and not _has_personal_text(cells)
    }
    if not labelled:
        return set()
    columns: dict[Header, list[float]] = {}
    for row_number in rows.keys() - labelled.keys():
        for header, value in _parse_body_values(rows[row_number]).items():
            columns.setdefault(header, []).append(value)
    column_statistics = {
        header: (min(values), max(values), sum(values)) for header, values in columns.items()
    }
    individual_rows = {
        row_number
        for row_number in labelled
        if _is_individual_row(_parse_body_values(rows[row_number]), column_statistics)
    }
    average_rows = {
        row_number for row_number in individual_rows if labelled[row_number] == _AVERAGE_LABEL
    }
    for row_number in sorted(average_rows):
        log.warning(
            "%s, row %d is taken for an average, and not for a person.", file_name, row_number
        )
    return labelled.keys() - (individual_rows - average_rows)


def _get_row_label(cells: Cells) -> str:
    return next(filter(None, cells.values()), "").lower().rstrip(":")


def _has_personal_text(cells: Cells) -> bool:
    cells_by_name = {header.name: text for header, text in cells.items()}
    return bool(
        parse_sex(cells_by_name.get("sex", ""))
        or cells_by_name.get("front")
        or cells_by_name.get("version")
    )


def _parse_body_values(cells: Cells) -> dict[Header, float]:
    values = {}
    for header, text in cells.items():
        if header.name.removesuffix("_tape") in BODY_NAMES:
            with suppress(InputError):
                values[header] = parse_quantity(text)[0]
    return values


def _is_individual_row(
    values: dict[Header, float], column_statistics: Mapping[Header, Sequence[float]]
) -> bool:
    """Return whether most `values` resemble the other rows', rather than their sum or count."""
    votes = 0
    for header, value in values.items():
        minimum, maximum, total = column_statistics.get(header, (value, value, 0))
        is_in_range = _MIN_VALUE_RATIO * minimum < value < _MAX_VALUE_RATIO * maximum
        votes += 1 if is_in_range and not math.isclose(value, total) else -1
    return bool(values) and votes >= 0
