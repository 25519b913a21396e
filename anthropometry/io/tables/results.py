"""Result rows: made from a result, and read back from any table of measurements."""

import math
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import cache, partial
from typing import Any

from anthropometry.core.distribution import Marginal
from anthropometry.core.errors import InputError
from anthropometry.core.indices import INDEX_COLUMNS, INDICES
from anthropometry.core.measurements import (
    CM_PER_INCH,
    DEFINITIONS,
    MEASUREMENTS,
    get_column_name,
    get_measurement_unit,
)
from anthropometry.core.result import Result
from anthropometry.core.version import __version__
from anthropometry.io.tables import quantities
from anthropometry.io.tables.cell_validation import check_cell, check_size_label
from anthropometry.io.tables.data_frames import TableSource
from anthropometry.io.tables.headers import KNOWN_NAMES, Header, parse_header
from anthropometry.io.tables.health_cells import HEALTH_NUMBER_COLUMNS
from anthropometry.io.tables.records import Record, Table, read_table
from anthropometry.io.tables.size_cells import (
    build_provenance_cells,
    build_size_cells,
    match_sizing_column,
)

type Row = dict[str, Any]  # text, a number or None by column; lengths are in cm

ESTIMATE_NAMES: tuple[str, ...] = tuple(
    f"{name}{end}" for name in MEASUREMENTS for end in ("", "_low", "_high")
)
COMBINED_IDS, LIST_SEPARATOR = "combined_ids", "; "  # the ids of the rows that were combined
RESERVED_COLUMNS = frozenset(
    {*KNOWN_NAMES, *ESTIMATE_NAMES, *INDEX_COLUMNS, COMBINED_IDS}
    | {"message", "flags", "basis", "method", "model", "model_digest", "segmenter", "version"}
)
_COLUMN_KEYS = {"weight": "weight_kg", "height": "height_cm"}
_ANGLE_NAMES = {
    name + end
    for name in MEASUREMENTS
    if get_measurement_unit(name) == "deg"
    for end in ("", "_low", "_high", "_tape")
}
_ADULT_RATIO_RANGE = (0.55, 2.1)  # to the typical value: a waist of 45 to 172 cm
_MIN_UNIT_CHECK_LENGTH_CM = 35  # shorter lengths vary too much between people for that range
_LENGTH_RANGE_CM = (2, 400)  # rejects a zero for unknown, or 1,020 mm read as 1.02


def build_result_row(
    identifier: str,
    result: Result,
    values: Mapping[str, Any] | None = None,
    front: str = "",
    side: str = "",
) -> Row:
    """Build one person's row. `values` are the roster's further columns."""
    row: Row = {
        "id": identifier,
        "status": result.status,
        "message": result.message or None,
        "flags": " ".join(dict.fromkeys(flag.code for flag in result.flags)) or None,
        **build_size_cells(result.sizes),
        "basis": result.basis,
    }
    for name in ("height_cm", "weight_kg", "sex", "age"):
        value = getattr(result.person, name, None)
        row[name] = round(value, 2) if isinstance(value, float) else value
    row |= {"date": None, **(values or {})}
    if result.person:
        row |= {get_column_name(name, "tape"): cm for name, cm in result.person.tape_cm.items()}
    # A calibration may add measurements of its own.
    row |= build_measurement_cells(
        result, dict.fromkeys([*MEASUREMENTS, *result.distribution.measurements])
    )
    row |= _build_index_cells(result) | build_provenance_cells(result.sizes)
    provenance = {
        "model_digest": result.model_digest,
        "front": front,
        "side": side,
        "method": result.method,
        "model": result.model,
        "segmenter": result.segmenter,
    }
    return (
        row | {name: text or None for name, text in provenance.items()} | {"version": __version__}
    )


def build_measurement_cells(result: Result, names: Iterable[str]) -> Row:
    """Build the value and the interval of each of `names`, to the millimetre or None."""
    cells, unknown = {}, Marginal(math.nan)
    for name in names:
        marginal = result.distribution.marginals.get(name, unknown)
        for heading, cm in zip(
            get_estimate_columns(name), (marginal.value, *marginal.interval), strict=True
        ):
            cells[heading] = round(float(cm), 1) if math.isfinite(cm) else None
    return cells


@cache  # which also lets all rows share the strings
def get_estimate_columns(name: str) -> tuple[str, str, str]:
    """Return the columns of the value, the lower end and the upper end of the estimate `name`."""
    return get_column_name(name), get_column_name(name, "low"), get_column_name(name, "high")


def list_estimate_names(row: Row) -> list[str]:
    """List the measurements that have interval columns in `row`."""
    return [key.rpartition("_low_")[0] for key in row if key.endswith(("_low_cm", "_low_deg"))]


def select_measurement_columns(row: Row, names: Collection[str]) -> Row:
    """Return `row` without the estimates and indices that are not in `names`. Empty keeps all."""
    if not names:
        return row
    dropped = {
        c
        for name in list_estimate_names(row)
        if name not in names
        for c in get_estimate_columns(name)
    }
    dropped |= {
        c for name, (_, columns, _) in INDICES.items() if name not in names for c in columns
    }
    return {heading: value for heading, value in row.items() if heading not in dropped}


def parse_measurement_names(texts: Iterable[str], custom_names: Collection[str] = ()) -> list[str]:
    """Parse comma-separated names of measurements or indices, in any spelling that a header has."""
    names = []
    for text in filter(None, (part.strip() for part in ",".join(texts).split(","))):
        name = text if text in INDICES else parse_header(text).name
        if name not in (known := [*MEASUREMENTS, *INDICES, *custom_names]):
            matches = " or ".join(get_close_matches(name, known, 2))
            hint = f" Is {matches} meant?" if matches else ""
            raise InputError(f"There is no measurement '{text}'.{hint}")
        names.append(name)
    return names


def _build_index_cells(result: Result) -> Row:
    cells: Row = {}
    indices = result.indices
    for name, layout in INDICES.items():
        cells |= layout.build_cells(indices.get(name))
    return cells


def read_rows(path: TableSource) -> list[Row]:
    """Read results, or any table of measurements, in any unit.

    Parameters
    ----------
    path : path or DataFrame
        A CSV, XLSX or JSON file.

    Returns
    -------
    list of dict
        Every length is a number under `<name>_cm`, and an angle under `<name>_deg`. `weight_kg`,
        `age`, `sex`, the ratios and the volume are parsed, the rest stays text, and an empty cell
        is None.
    """
    return parse_rows(read_table(path))


def parse_rows(table: Table) -> list[Row]:
    """Parse the records of `table` into rows, as `read_rows` returns them."""
    keys = {header: _get_column_key(header) for header in table.headers}
    for header, key in keys.items():
        if header.name in RESERVED_COLUMNS or key.endswith("_cm"):
            table.find_header(header.name)  # raises if two columns have this name
    height, weight = table.find_header("height"), table.find_header("weight")
    is_results = bool(table.find_header("version"))
    # A column repeats a few hundred texts, so each is parsed once.
    parsers = [
        (header, key, cache(partial(_parse_cell, header, key, is_results)))
        for header, key in keys.items()
    ]
    # A column with an interval holds estimates, whose unit needs no check.
    user_headers = [header for header in keys if f"{header.name}_low_cm" not in keys.values()]
    rows = []
    for record in table.records:
        with table.locate_errors(record):
            row = {key: parse(record.cells[header]) for header, key, parse in parsers}
            if weight:
                row["weight_kg"] = _parse_weight_kg(record, weight, height)
            for header in user_headers:
                check_unit(header, record[header], row[keys[header]])
        rows.append(row)
    return rows


def read_length_cm(text: str, header: Header, unit: str | None = None) -> float:
    """Parse a cell as a length. `unit` is the default if neither `text` nor `header` has one.

    An angle is returned in degrees.
    """
    if header.name in _ANGLE_NAMES:
        return quantities.parse_slope_deg(text, header.unit)
    length_cm = quantities.parse_length_cm(text, header.unit or unit)
    is_built_in = header.name.removesuffix("_tape") in MEASUREMENTS
    if is_built_in and not _LENGTH_RANGE_CM[0] < length_cm < _LENGTH_RANGE_CM[1]:
        raise InputError(f"{header.text} cannot be '{text}'. Check its unit, or leave it empty.")
    return length_cm


def check_unit(header: Header, text: str, length_cm: Any) -> None:
    """Raise InputError if `length_cm` is implausible for an adult, but not in the other unit."""
    definition = DEFINITIONS.get(header.name.removesuffix("_tape"))
    if not (definition and length_cm) or (
        definition.kind != "girth" and definition.typical < _MIN_UNIT_CHECK_LENGTH_CM
    ):
        return
    ratio, (min_ratio, max_ratio) = length_cm / definition.typical, _ADULT_RATIO_RANGE
    if ratio < min_ratio < ratio * CM_PER_INCH:
        unit_name, unit = "inches", "in"
    elif ratio / CM_PER_INCH < max_ratio < ratio and header.unit == "in":
        unit_name, unit = "centimetres", "cm"
    else:
        return
    raise InputError(
        f"{header.text} is {text}, and these look like {unit_name}. If they are, head the column "
        f"{definition.name}_{unit}, or write the value with its unit."
    )


def is_custom_length(header: Header) -> bool:
    """Return whether a column holds a length that is not built in, such as `Belt (cm)`."""
    is_phrase = header.text.lower().endswith(" in")  # such as "Signed in"
    is_built_in = header.name.removeprefix("roster_").removesuffix("_tape") in RESERVED_COLUMNS
    return header.unit in ("mm", "cm", "in") and not (is_phrase or is_built_in)


def _get_column_key(header: Header) -> str:
    if header.name in _COLUMN_KEYS:
        return _COLUMN_KEYS[header.name]
    if header.name in _ANGLE_NAMES:
        return f"{header.name}_deg"
    is_phrase = header.text.lower().endswith(" in")  # such as "Signed in"
    if header.name in ESTIMATE_NAMES or (header.unit in ("mm", "cm", "in") and not is_phrase):
        return f"{header.name}_cm"
    return (
        header.name
        if header.name in RESERVED_COLUMNS
        else match_sizing_column(header.name) or header.text
    )


def _parse_cell(header: Header, key: str, is_results: bool, text: str) -> Any:
    """Parse a cell's `text`. A weight stays text, as its unit may depend on the row's height."""
    if key == "size" or key.startswith("size_override"):
        check_size_label(text)
    elif key in RESERVED_COLUMNS:
        check_cell(text)
    if key in INDEX_COLUMNS or key in HEALTH_NUMBER_COLUMNS:
        with suppress(InputError):  # a user's column of this name may hold any text
            number, unit = quantities.parse_quantity(text)
            return text if unit else number
    if key == "sex":
        return quantities.parse_sex(text)
    if key == "status":
        return text.casefold().rstrip(".") or None
    if not key.endswith("_cm") and header.name not in _ANGLE_NAMES and key != "age":
        return text or None
    if quantities.is_blank(text):
        return None
    if key == "height_cm":
        return round(quantities.parse_height_cm(text, header.unit), 2)
    if key == "age":
        return quantities.parse_age(text)
    length_cm = read_length_cm(text, header)
    # Estimates are whole millimetres, so rounding restores them exactly from rounded inches.
    return round(length_cm, 1) if is_results and header.name in ESTIMATE_NAMES else length_cm


def _parse_weight_kg(record: Record, weight: Header, height: Header | None) -> float | None:
    if quantities.is_blank(record[weight]):
        return None
    unit = weight.unit or quantities.infer_weight_unit(record[height], height and height.unit)
    return quantities.parse_weight_kg(record[weight], unit)
