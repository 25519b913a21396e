"""Writing rows as CSV, XLSX or JSON, without user text becoming a formula."""

import csv
import hashlib
import io
import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

lazy import openpyxl

from anthropometry.core.errors import InputError
from anthropometry.core.measurements import CM_PER_INCH
from anthropometry.io.atomic import name_file_in_errors
from anthropometry.io.outputs import check_output, write_output
from anthropometry.io.tables.results import ESTIMATE_NAMES, Row
from anthropometry.io.tables.text import clean_text, escape_formula

type Rows = Sequence[Mapping[str, Any]]
_ESTIMATE_COLUMNS = frozenset(f"{name}_cm" for name in ESTIMATE_NAMES)


def check_table_output(path: Path | None, inputs: Iterable[Path | None] = ()) -> None:
    """Raise InputError, before any work is done, if a table must not be written to `path`."""
    if path and path.suffix.lower() not in _WRITERS:
        raise InputError(f"Cannot write {path}: its name must end in .csv, .xlsx or .json.")
    if path:
        check_output(path, inputs)


def write_rows(rows: Rows, path: Path | None = None, units: str = "cm", origin: str = "") -> None:
    """Write a table in the format of its path's suffix, or as CSV to standard output.

    Parameters
    ----------
    rows : sequence of mappings
        Text, numbers or None by column, with lengths under `<name>_cm`.
    path : Path, optional
        A .csv, .xlsx or .json file. It is backed up first if it was edited since it was written,
        or if it holds measurements that `rows` replace. A new one is for its owner only.
    units : {"cm", "in"}, optional
        Unit of the lengths in the file.
    origin : str, optional
        Identifies the input, such as a roster. A file of another origin is backed up first.
    """
    check_table_output(path)
    if path is None:
        with name_file_in_errors("standard output"):
            sys.stdout.flush()
            write_csv(sys.stdout.buffer, _iter_lines(rows, units), "utf-8")
        return
    fingerprints = {origin, *map(compute_row_fingerprint, rows)}
    with (
        write_output(path, fingerprints) as temporary_path,
        temporary_path.open("wb") as file,
    ):
        _WRITERS[path.suffix.lower()](file, _iter_lines(rows, units))


def compute_row_fingerprint(row: Mapping[str, Any]) -> str:
    """Hash the id, date, lengths and weight of `row`, or return "" if it has none."""
    values = [value for name, value in row.items() if value and name.endswith(("_cm", "_kg"))]
    text = repr([row.get("id"), row.get("date"), values])
    return hashlib.sha256(text.encode()).hexdigest()[:16] if values else ""


def to_csv_bytes(rows: Rows, units: str = "cm") -> bytes:
    """Return the bytes that `write_rows` would write to a CSV file."""
    file = io.BytesIO()
    write_csv(file, _iter_lines(rows, units))
    return file.getvalue()


def convert_units(row: Mapping[str, Any], units: str) -> Row:
    """Return `row` with its `_cm` columns converted to `_in` columns, if `units` is "in"."""
    converted = {}
    for name, value in row.items():
        if units == "in" and name.endswith("_cm") and not isinstance(value, str):
            # An input such as the height keeps a third decimal, so that it round-trips exactly.
            digits = 2 if name in _ESTIMATE_COLUMNS else 3
            converted[f"{name[:-3]}_in"] = value and round(value / CM_PER_INCH, digits)
        else:
            converted[name] = value
    return converted


def merge_columns(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """Return the union of the columns of `rows`, preserving their relative order."""
    columns: list[str] = []
    for layout in dict.fromkeys(map(tuple, rows)):
        index = 0
        for name in layout:
            if name not in columns:
                columns.insert(index, name)
            index = columns.index(name) + 1
    return columns


def _iter_lines(rows: Rows, units: str) -> Iterator[Sequence[Any]]:
    """Yield the header, then each row's values."""
    columns = merge_columns(convert_units(row, units) for row in rows)
    yield columns
    for row in rows:
        values = map(convert_units(row, units).get, columns)
        yield [clean_text(value) if isinstance(value, str) else value for value in values]


def write_csv(file: BinaryIO, lines: Iterable[Sequence[Any]], encoding: str = "utf-8-sig") -> None:
    """Write lines of cells. Without the byte-order mark, Excel garbles every accent."""
    text = io.TextIOWrapper(file, encoding, newline="")
    csv.writer(text).writerows(
        [escape_formula(value) if isinstance(value, str) else value for value in line]
        for line in lines
    )
    text.detach().flush()


def _write_json(file: BinaryIO, lines: Iterator[Sequence[Any]]) -> None:
    columns = next(lines)
    file.write(b"[")
    for line_index, line in enumerate(lines):
        record = json.dumps(dict(zip(columns, line, strict=True)))
        file.write(f"{',' if line_index else ''}\n{record}".encode())
    file.write(b"\n]\n")


def _write_xlsx(file: BinaryIO, lines: Iterator[Sequence[Any]]) -> None:
    write_workbook(file, {"Results": lines})


def write_workbook(
    file: BinaryIO,
    sheets: Mapping[str, Iterable[Sequence[Any]]],
    widths: Mapping[str, int] | None = None,
) -> None:
    """Write each sheet's lines, header first. `widths` are in characters, by heading."""
    workbook = openpyxl.Workbook(write_only=True)

    def create_text_cell(text: str) -> Any:
        cell = openpyxl.cell.WriteOnlyCell(sheet, clean_text(text))
        cell.data_type, cell.number_format = "s", "@"  # not a formula, even once it is edited
        return cell

    for title, lines in sheets.items():
        sheet = workbook.create_sheet(title)
        sheet.freeze_panes = "B2"
        for line_index, line in enumerate(lines):
            for index, heading in enumerate(line if widths and not line_index else (), 1):
                width = (widths or {}).get(heading, len(heading) + 8)
                sheet.column_dimensions[openpyxl.utils.get_column_letter(index)].width = width
            sheet.append(
                [create_text_cell(value) if isinstance(value, str) else value for value in line]
            )
    workbook.save(buffer := io.BytesIO())  # or a write error leaves its ZipFile unclosed
    file.write(buffer.getbuffer())


_WRITERS: dict[str, Any] = {".csv": write_csv, ".xlsx": _write_xlsx, ".json": _write_json}
