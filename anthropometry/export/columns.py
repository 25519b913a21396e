"""Reads a dressmaker's columns, and names those that no pattern file uses."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

from anthropometry.core.errors import InputError
from anthropometry.core.measurements import CHART_NAMES, DEFINITIONS
from anthropometry.export.patterns import PatternFormat
from anthropometry.export.visits import is_visit_header
from anthropometry.io.tables.headers import Header
from anthropometry.io.tables.quantities import is_blank, parse_length_cm
from anthropometry.io.tables.records import Table
from anthropometry.io.tables.results import RESERVED_COLUMNS, Row, is_custom_length, parse_rows

_BODY_LENGTH_RANGE = (2, 2000)  # of a unitless number that may be in inches, cm or mm


def parse_client_rows(table: Table) -> list[tuple[Row, list[str]]]:
    """Parse each record into (row, warnings). Beside a bust, a smaller chest is the high bust."""
    headers = sorted(
        (header for header in table.headers if header.name == "chest"),
        key=lambda header: "bust" in header.text.casefold(),
    )
    if ["bust" in header.text.casefold() for header in headers] != [False, True]:
        return [(row, []) for row in parse_rows(table)]
    bust_rows, chest_rows = (
        parse_rows(replace(table, headers=tuple(h for h in table.headers if h != excluded)))
        for excluded in headers
    )
    return [
        _merge_chest(row, chest_row["chest_cm"])
        for row, chest_row in zip(bust_rows, chest_rows, strict=True)
    ]


def _merge_chest(row: Row, chest_cm: float | None) -> tuple[Row, list[str]]:
    """Add `chest_cm` to `row`, whose own `chest_cm` is the bust."""
    bust_cm = row["chest_cm"]
    if not (chest_cm and bust_cm) or chest_cm in (bust_cm, row.get("high_bust_cm")):
        return row | {"chest_cm": bust_cm or chest_cm}, []
    if chest_cm < bust_cm and not row.get("high_bust_cm"):
        return row | {"high_bust_cm": chest_cm}, []
    return row, [
        f"The chest of {chest_cm:g} cm is left out, beside a bust of {bust_cm:g} cm. Head its "
        "column high_bust or underbust, if it is one of them."
    ]


def describe_unused_columns(
    table: Table, pattern_format: PatternFormat, used_names: Collection[str]
) -> Iterator[str]:
    """Yield a warning for each column that looks like a measurement and is not in `used_names`."""
    is_results = table.find_header("version") is not None
    for header in table.headers:
        name = header.name.removesuffix("_tape")
        cells = [record[header] for record in table.records if not is_blank(record[header])]
        is_estimate = is_results and header.name in DEFINITIONS
        if not cells or is_estimate or {name, CHART_NAMES.get(name)} & set(used_names):
            continue
        if name in DEFINITIONS:
            cause = _describe_unused_measurement(name, pattern_format)
        elif is_custom_length(header):
            cause = f"neither we nor {pattern_format.title} know its name"
            if pattern_format.vocabulary.find_program_name(name) or name in CHART_NAMES:
                cause = "no file takes its values"
        elif pattern_format.vocabulary.find_program_name(name) or (
            not is_results and _is_unitless_length(header, cells)
        ):
            cause = "its header has no unit"
        else:
            continue
        yield f"The column '{header.text}' is not used: {cause}."


def _describe_unused_measurement(name: str, pattern_format: PatternFormat) -> str:
    required_inputs = pattern_format.vocabulary.required_inputs
    if any(name in text.split() for text in required_inputs.values()):
        return "its values were left out, or lack another measurement that they need"
    hint = f"; its {name} is our {required_inputs[name]}" if name in required_inputs else ""
    return f"{pattern_format.title} has no measurement with our definition of {name}{hint}"


def _is_unitless_length(header: Header, cells: list[str]) -> bool:
    if header.unit or header.name in RESERVED_COLUMNS or is_visit_header(header):
        return False
    for cell in cells:
        with suppress(InputError):
            if _BODY_LENGTH_RANGE[0] < parse_length_cm(cell, "cm") < _BODY_LENGTH_RANGE[1]:
                return True
    return False
