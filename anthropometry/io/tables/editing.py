"""Deleting rows from a user's table file, and changing nothing else in it."""

import io
import json
from collections.abc import Collection
from pathlib import Path

lazy import openpyxl

from anthropometry.core.errors import InputError
from anthropometry.io.tables.sheets import Sheet, is_json, is_workbook, read_sheets
from anthropometry.io.warning_filters import suppress_warnings

type RowAddress = tuple[str, int]  # a sheet's title, and a row's number from 1


def delete_rows(path: Path, addresses: Collection[RowAddress]) -> bytes:
    """Return the content of `path` without the rows at `addresses`. A workbook's are emptied.

    Raises
    ------
    InputError
        If a workbook has formulas, whose saved values openpyxl would drop.
    """
    data = path.read_bytes()
    if is_workbook(data):
        return _clear_workbook_rows(path, data, addresses)
    return _delete_text_rows(read_sheets(path)[0], data, {number for _, number in addresses})


def _delete_text_rows(sheet: Sheet, data: bytes, row_numbers: set[int]) -> bytes:
    text = data.decode(sheet.encoding, "surrogateescape")
    if is_json(text):
        records = enumerate(json.loads(text), 2)  # the keys count as row 1
        kept = [json.dumps(record) for number, record in records if number not in row_numbers]
        return ("[\n" + ",\n".join(kept) + "\n]\n").encode()
    lines = io.StringIO(text, newline="").readlines()
    for number in sorted(row_numbers, reverse=True):  # a quoted cell may span several lines
        del lines[sheet.line_numbers[number - 2] : sheet.line_numbers[number - 1]]
    return "".join(lines).encode(sheet.encoding, "surrogateescape")


def _clear_workbook_rows(path: Path, data: bytes, addresses: Collection[RowAddress]) -> bytes:
    """Empty the rows, because openpyxl does not shift links, merged cells or formats with them."""
    with suppress_warnings():
        workbook = openpyxl.load_workbook(io.BytesIO(data), rich_text=True)
    if any(cell.data_type == "f" for sheet in workbook for row in sheet.rows for cell in row):
        raise InputError(f"{path} has formulas, which rewriting it would damage.")
    for title, number in addresses:
        for cell in workbook[title][number]:
            if cell.value is not None or cell.comment:
                cell.hyperlink = cell.comment = cell.value = None
    workbook.save(file := io.BytesIO())
    return file.getvalue()
