"""CSV, XLSX and JSON files and DataFrames as grids of text. Every input table is read here."""

import csv
import io
import json
import logging
import re
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

lazy import openpyxl

from anthropometry.core.errors import InputError
from anthropometry.io.encodings import detect_encoding
from anthropometry.io.tables.cell_validation import UNSAVED_FORMULA
from anthropometry.io.tables.data_frames import DataFramePath, iterate_text_rows
from anthropometry.io.tables.headers import count_known_headers
from anthropometry.io.tables.text import clean_text, unescape_formula
from anthropometry.io.warning_filters import suppress_warnings

# The results of the longest roster fit: about 200 columns, and 8 kB a row in a workbook.
MAX_TABLE_BYTES = 1_000_000_000  # for a workbook, once unpacked
MAX_ROWS = 100_000
MAX_LINES = 1_100_000  # with empty rows; Excel has 1,048,576
MAX_CELLS = 30_000_000
MAX_ROW_BYTES = 2_000_000
MAX_FILLED_COLUMNS = 2_000
MAX_COLUMNS = 16_384  # Excel's limit; openpyxl has no column letters beyond 18,278
MAX_TITLE_ROWS = 50  # number of rows searched for the header

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sheet:
    """`rows[r][c]` is the cell that a spreadsheet shows there. Rows may differ in length."""

    path: Path
    title: str  # empty unless it is one of a workbook's sheets
    rows: list[list[str]]
    encoding: str = ""  # of a CSV or JSON file
    line_numbers: Sequence[int] = ()  # in a CSV file, the last line of each row, from 1

    @property
    def label(self) -> str:
        return f"{self.path.name}, sheet {self.title}" if self.title else self.path.name


def format_cell_address(row: int, column: int) -> str:
    """Return the A1-style address of `rows[row][column]`.

    >>> format_cell_address(0, 0), format_cell_address(6, 27)
    ('A1', 'AB7')
    """
    return f"{openpyxl.utils.get_column_letter(column + 1)}{row + 1}"


def read_sheets(path: Path) -> list[Sheet]:
    """Read a file's visible sheets. Its content decides its format, whatever its extension."""
    if isinstance(path, DataFramePath):
        return [_build_sheet(path, "", iterate_text_rows(path.data_frame))]
    try:
        _check_limit(path, path.stat().st_size, MAX_TABLE_BYTES, "bytes")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if is_workbook(data):
        return _read_workbook(path, data)
    encoding = detect_encoding(data)
    text = data.decode(encoding, "replace").removeprefix("\ufeff") if encoding else "\0"
    if not encoding or "\0" in text:
        raise InputError(f"{path} is not a table that can be read. Save it as XLSX or CSV UTF-8.")
    if not encoding.startswith(("ascii", "utf")):
        _warn_of_guessed_encoding(path, text, encoding)
    line_numbers: list[int] = []
    if is_json(text):
        _check_row_size(path, io.BytesIO(data), (b"}",))
        rows = _iter_json_rows(path, text)
    else:
        _check_row_size(path, io.BytesIO(data), (b"\n", b"\r"))
        rows = _iter_csv_rows(path, text, line_numbers)
    return [replace(_build_sheet(path, "", rows), encoding=encoding, line_numbers=line_numbers)]


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def is_json(text: str) -> bool:
    return bool(re.match(r"\s*\[\s*[{\]]", text))


def _warn_of_guessed_encoding(path: Path, text: str, encoding: str) -> None:
    if match := re.search(r"[^\0-\x7f]\w{0,20}", text):
        prefix = re.split(r"\W", text[max(match.start() - 20, 0) : match.start()])[-1]
        log.warning(
            "%s is not UTF-8, and is read as %s. If '%s' is wrong, save it as CSV UTF-8.",
            *(path.name, encoding, prefix + match[0]),
        )


def _build_sheet(path: Path, title: str, raw_rows: Iterable[list[str]]) -> Sheet:
    rows, filled_row_count, cell_count = [], 0, 0
    for raw_row in raw_rows:
        _check_limit(path, len(raw_row) - raw_row.count(""), MAX_FILLED_COLUMNS, "filled columns")
        _check_limit(path, len(raw_row), MAX_COLUMNS, "columns")
        row = list(map(clean_text, raw_row))
        rows.append(row if any(row) else [])
        filled_row_count += any(row)
        cell_count += len(row)
        check_row_count(path, filled_row_count - MAX_TITLE_ROWS)
        _check_limit(path, len(rows), MAX_LINES, "lines")
        _check_limit(path, cell_count, MAX_CELLS, "cells")
    return Sheet(path, title, rows)


def _check_row_size(path: Path, file: IO[bytes], terminators: Sequence[bytes]) -> None:
    """Raise InputError, before any parsing, if a whole block of `file` has no row terminator."""
    while len(block := file.read(MAX_ROW_BYTES)) == MAX_ROW_BYTES:
        if not any(terminator in block for terminator in terminators):
            raise InputError(f"{path} has a row of over {MAX_ROW_BYTES:,} bytes. Shorten it.")


def check_row_count(path: Path, row_count: int) -> None:
    """Raise InputError if `row_count` exceeds `MAX_ROWS`."""
    _check_limit(path, row_count, MAX_ROWS, "rows")


def _check_limit(path: Path, count: int, limit: int, unit_name: str) -> None:
    if count > limit:
        raise InputError(f"{path} is over the limit of {limit:,} {unit_name}. Split it.")


def _iter_csv_rows(path: Path, text: str, line_numbers: list[int]) -> Iterable[list[str]]:
    """Yield rows of text, and append the number of each one's last line to `line_numbers`."""

    def create_reader(source: str, delimiter: str, strict: bool) -> Any:
        lines = io.StringIO(source, newline="")
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)

    def score_delimiter(delimiter: str) -> tuple[int, int]:
        # Titles and decimal commas mislead csv.Sniffer, but not the names in the header.
        first_rows = islice(create_reader(text[:100_000], delimiter, strict=False), MAX_TITLE_ROWS)
        split_rows = [row for row in first_rows if len(row) > 1]
        return max(map(count_known_headers, split_rows), default=0), len(split_rows)

    try:
        for row in (reader := create_reader(text, max("\t;,|", key=score_delimiter), strict=True)):
            line_numbers.append(reader.line_num)
            yield list(map(unescape_formula, row)) if "'" in "".join(row) else row
    except csv.Error as error:
        location = f"{path}, row {len(line_numbers) + 1}"
        raise InputError(f"{location}: check its quotes ({error}).") from error


def _iter_json_rows(path: Path, text: str) -> Iterable[list[str]]:
    try:
        records = json.loads(text)
        names = list(dict.fromkeys(name for record in records for name in record))
        yield names
        yield from ([_format_value(record.get(name)) for name in names] for record in records)
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is not a JSON list of rows: {error}.") from error


def _read_workbook(path: Path, data: bytes) -> list[Sheet]:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        unpacked_bytes = sum(member.file_size for member in archive.filelist)
        _check_limit(path, unpacked_bytes, MAX_TABLE_BYTES, "bytes")
        for name in archive.namelist():
            if re.match(r"xl/(worksheets/[^/]+|sharedStrings)\.xml", name):
                _check_row_size(path, archive.open(name), (b"row>", b"si>", b"row ", b"ref="))
        with suppress_warnings():  # about styles, which do not matter here
            value_workbook, formula_workbook = (
                openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=values_only)
                for values_only in (True, False)
            )
            return [
                _build_sheet(
                    path, sheet.title, _iter_worksheet_rows(sheet, formula_workbook[sheet.title])
                )
                for sheet in value_workbook.worksheets
                if sheet.sheet_state == "visible"
            ]
    except InputError:
        raise
    except Exception as error:  # openpyxl propagates zip, zlib and XML errors
        raise InputError(f"{path} is damaged, or is not an XLSX workbook.") from error


def _iter_worksheet_rows(value_sheet: Any, formula_sheet: Any) -> Iterable[list[str]]:
    """Yield rows of text. openpyxl loads either values or formulas, so both sheets are read."""
    value_sheet.reset_dimensions()  # some programs record a wrong extent
    formula_sheet.reset_dimensions()
    for values, formulas in zip(value_sheet.iter_rows(), formula_sheet.iter_rows(), strict=True):
        yield list(map(_get_cell_text, values, formulas, strict=False))


def _get_cell_text(value_cell: Any, formula_cell: Any) -> str:
    # A formula that gave empty text has no value either, but it has the type "str".
    if formula_cell.data_type == "f" and value_cell.value is None and value_cell.data_type != "str":
        return UNSAVED_FORMULA
    return _format_value(value_cell.value, value_cell.number_format)


def _format_value(value: object, number_format: str | None = None) -> str:
    """Format `value` as a spreadsheet shows it: 7 is `007` if `number_format` is 000."""
    if isinstance(value, int | float) and value % 1 == 0:
        digits = len(number_format) if number_format and not number_format.strip("0") else 0
        return str(int(value)).zfill(digits)
    return "" if value is None else str(value)
