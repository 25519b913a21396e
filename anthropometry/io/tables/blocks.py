"""Locating the tables of a file, among titles, empty rows and sheets that hold something else."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

from anthropometry.core.capture import Sex
from anthropometry.core.errors import InputError
from anthropometry.io.tables.headers import BODY_NAMES, count_known_headers, parse_header
from anthropometry.io.tables.quantities import parse_sex
from anthropometry.io.tables.sheets import MAX_TITLE_ROWS, Sheet
from anthropometry.io.tables.synonyms import translate_terms

_PERSON_NAME = re.compile(
    r"(.+_)?(id|person|name|surname|email|no|nr|number|employee|staff|member|client|customer)"
)
_NUMBER = re.compile(r"\d[\d.,]* ?\w{0,3}")  # with any unit

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Block:
    """One table: the rows of `sheet` from `header_index` up to, but without, `end_index`."""

    sheet: Sheet
    header_index: int
    end_index: int
    title_sex: Sex | None  # from a title above it, or else from the sheet's title


def find_blocks(path: Path, sheets: list[Sheet], id_column: str | None = None) -> list[Block]:
    """Return the main table, and every other table with the same key or a person's, in order.

    The main table's header is the row with the most known names. A table of measurements without
    such a key, such as a size chart, is skipped with a warning.
    """
    main_sheet, main_index = _find_main_header(path, sheets, id_column)
    main_names = [parse_header(cell).name for cell in main_sheet.rows[main_index] if cell]
    # A kit's key is its garment, and a table without ids has only its own headings in common.
    has_person_key = any(map(_PERSON_NAME.fullmatch, main_names))
    key_names = {main_names[0]} - (BODY_NAMES | {"size", "sex"} if has_person_key else set())
    blocks = []
    for sheet in sheets:
        header_indices = [
            index
            for index, row in enumerate(sheet.rows)
            if (sheet is main_sheet and index == main_index) or _is_header(row, main_names)
        ]
        for block in _split_sheet(sheet, header_indices):
            names = {parse_header(cell).name for cell in sheet.rows[block.header_index]}
            if names & key_names or any(map(_PERSON_NAME.fullmatch, names)):
                blocks.append(block)
            elif names & BODY_NAMES and block.end_index > block.header_index + 1:
                log.warning(
                    "%s: the table in row %d is not read, as it has no %s column.",
                    sheet.label,
                    block.header_index + 1,
                    main_names[0],
                )
    return blocks


def _find_main_header(path: Path, sheets: list[Sheet], id_column: str | None) -> tuple[Sheet, int]:
    def count_names(row: list[str]) -> int:
        has_id = id_column and any(
            parse_header(cell).name == parse_header(id_column).name for cell in row
        )
        return count_known_headers(row) + bool(has_id)

    candidates = [
        (count_names(row), sum(map(bool, row)), sheet, index)
        for sheet in sheets
        for index, row in islice(
            filter(lambda item: item[1], enumerate(sheet.rows)), MAX_TITLE_ROWS
        )
    ]
    if not candidates:
        raise InputError(f"{path} is empty.")
    known_count, _, sheet, index = max(candidates, key=lambda candidate: candidate[:2])
    if not known_count:
        names = (
            f"the column '{id_column}'" if id_column else "names such as id, height_cm or chest_cm"
        )
        raise InputError(f"{path} has no header row with {names}.")
    return sheet, index


def _is_header(row: list[str], main_names: list[str]) -> bool:
    """Return whether `row` has no number, and two names that are known or are in `main_names`."""
    if not row or any(map(_NUMBER.fullmatch, row)):
        return False
    names = {parse_header(cell).name for cell in row if cell}
    return count_known_headers(row) > 1 or len(names & {*main_names}) > (len(main_names) > 1)


def _split_sheet(sheet: Sheet, header_indices: list[int]) -> Iterator[Block]:
    title_starts = [_find_title_start(sheet.rows, index) for index in header_indices]
    sex = _find_sex(sheet.title)
    for header_index, (title_start, end_index) in zip(
        header_indices, pairwise([*title_starts, len(sheet.rows)]), strict=True
    ):
        titles = " ".join(cell for row in sheet.rows[title_start:header_index] for cell in row)
        yield Block(sheet, header_index, end_index, _find_sex(titles) or sex)


def _find_title_start(rows: list[list[str]], header_index: int) -> int:
    """Return the index of the first title row above a header, or `header_index` if it has none.

    A row with one cell may also be a person with only an id. It is a title if it follows an empty
    row or names a sex.
    """
    start = header_index
    for index in reversed(range(header_index) if sum(map(bool, rows[header_index])) > 1 else ()):
        if sum(map(bool, rows[index])) > 1:
            break
        if not (index and rows[index - 1]) or _find_sex(" ".join(rows[index])):
            start = index
    return start


def _find_sex(title: str) -> Sex | None:
    """Return the sex that `title` names, if it names exactly one. A single letter names none."""
    sexes = set(map(parse_sex, re.findall(r"\w\w+", translate_terms(title)))) - {None}
    return sexes.pop() if len(sexes) == 1 else None
