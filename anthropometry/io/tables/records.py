"""A table's header and records."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from anthropometry.core.errors import InputError
from anthropometry.io.tables.blocks import Block, find_blocks
from anthropometry.io.tables.cell_validation import UNSAVED_FORMULA
from anthropometry.io.tables.data_frames import TableSource, resolve_table_source
from anthropometry.io.tables.headers import Header, count_known_headers, parse_header
from anthropometry.io.tables.merging import merge_tables
from anthropometry.io.tables.quantities import UNITS, is_blank, parse_height_cm
from anthropometry.io.tables.sheets import check_row_count, read_sheets
from anthropometry.io.tables.synonyms import can_mean_height, translate_terms
from anthropometry.io.tables.totals import find_summary_rows

_MIN_ADULT_HEIGHT_CM = 135  # above most waists, and above every numeric size for adults


@dataclass(frozen=True)
class Record:
    row_number: int  # from 1, as a spreadsheet shows it
    cells: dict[Header, str]
    has_extra_cells: bool  # it has more values than there are headers
    sheet_title: str = ""  # empty unless the table's records come from several sheets

    @property
    def location(self) -> str:
        sheet = f"sheet {self.sheet_title}, " if self.sheet_title else ""
        return f"{sheet}row {self.row_number}"

    def __getitem__(self, header: Header | None) -> str:
        """Return the cell's text, or "" if `header` is None."""
        return self.cells[header] if header else ""


@dataclass(frozen=True)
class Table:
    path: Path
    headers: tuple[Header, ...]
    records: list[Record]
    sheet_title: str = ""  # empty unless it is on one sheet of a workbook

    def find_header(self, name: str) -> Header | None:
        """Return the header called `name`, or None. Raise InputError if there are several."""
        matches = [header for header in self.headers if header.name == name]
        if len(matches) > 1:
            header_texts = " and ".join(f"'{header.text}'" for header in matches)
            raise InputError(
                f"{self.path}: the columns {header_texts} both give the {name}. Keep one."
            )
        return matches[0] if matches else None

    def require_header(self, name: str, hint: str = "") -> Header:
        """Return the header called `name`, or raise an InputError that lists the headers."""
        if header := self.find_header(name):
            return header
        header_texts = ", ".join(header.text for header in self.headers[:30])
        raise InputError(f"{self.path} has no {name} column, only: {header_texts}. {hint}".strip())

    @contextmanager
    def locate_errors(self, record: Record) -> Iterator[None]:
        """Prefix any InputError raised in the block with the file name and `record`'s row."""
        try:
            if record.has_extra_cells:
                raise InputError("It has more values than headers. Is a comma not in quotes?")
            yield
        except InputError as error:
            raise InputError(f"{self.path.name}, {record.location}: {error}") from error


def read_table(path: TableSource, id_column: str | None = None) -> Table:
    """Read a CSV, XLSX or JSON file or a DataFrame. Several sheets or stacked tables become one.

    `id_column` identifies the header row as a known name does.
    """
    tables = read_tables(resolve_table_source(path, "table"), id_column)
    check_row_count(tables[0].path, sum(len(table.records) for table in tables))
    return merge_tables(tables) if len(tables) > 1 else tables[0]


def read_tables(path: Path, id_column: str | None = None) -> list[Table]:
    """Read each table of a file. Among several, a title such as `Women` gives a missing sex."""
    blocks = find_blocks(path, read_sheets(path), id_column)
    tables = []
    for block in blocks:
        table = _expand_sex_initials(_join_feet_and_inches(_read_block(block)))
        if len(blocks) > 1 and block.title_sex and not table.find_header("sex"):
            sex_header = parse_header("sex")
            table = replace(table, headers=(*table.headers, sex_header))
            for record in table.records:
                record.cells[sex_header] = block.title_sex
        tables.append(table)
    return tables


def _read_block(block: Block) -> Table:
    sheet = block.sheet
    header_row, *rows = sheet.rows[block.header_index : block.end_index]
    units = _parse_unit_row(rows[0]) if rows else []
    rows = rows[bool(units) :]
    _check_header_row(sheet.path, header_row)
    texts = [" ".join(parts).strip() for parts in zip_longest(header_row, units, fillvalue="")]
    headers = _parse_headers(texts, rows)
    records = []
    for row_number, row in enumerate(rows, block.end_index - len(rows) + 1):
        cells = {
            header: row[index] if index < len(row) else "" for index, header in headers.items()
        }
        # In a workbook, a cell beyond the header is a note; in a CSV file it has been shifted.
        has_extra_cells = not sheet.title and any(row[len(header_row) :])
        if any(cells.values()) and row != header_row:
            records.append(Record(row_number, cells, has_extra_cells))
    summaries = find_summary_rows(
        {record.row_number: record.cells for record in records}, sheet.label
    )
    records = [record for record in records if record.row_number not in summaries]
    return Table(sheet.path, tuple(dict.fromkeys(headers.values())), records, sheet.title)


def _parse_unit_row(row: list[str]) -> list[str]:
    """Return each cell's unit, or "" for a marker such as `-`. Any other row gives []."""
    texts = [cell.strip("()[]") for cell in row]
    if not all(is_blank(text) or translate_terms(text).strip() in UNITS for text in texts):
        return []
    units = ["" if is_blank(text) else cell for text, cell in zip(texts, row, strict=True)]
    return units if any(row) else []


def _check_header_row(path: Path, header_row: list[str]) -> None:
    for text, count in Counter(header_row).items():
        if count > 1 and count_known_headers([text]):
            raise InputError(f"{path} has two columns headed '{text}'. Keep one.")
    if UNSAVED_FORMULA in header_row:
        raise InputError(f"{path} has a formula with no saved value for a header. Type the text.")


def _parse_headers(texts: list[str], rows: list[list[str]]) -> dict[int, Header]:
    """Parse the headers, by column index. A translated name yields to the same one in English."""
    headers = {index: parse_header(text, False) for index, text in enumerate(texts) if text}
    english_names = {header.name for header in headers.values()}
    for index in headers:
        header = parse_header(texts[index])
        if can_mean_height(header.text) and header.name in ("size", "waist"):
            cells = [row[index] for row in rows if row[index:] and not is_blank(row[index])]
            if 2 * sum(_is_adult_height(cell, header.unit) for cell in cells) > len(cells):
                header = header._replace(name="height")
        if header.name not in english_names:
            headers[index] = header
    return headers


def _is_adult_height(text: str, unit: str | None) -> bool:
    with suppress(InputError):
        return parse_height_cm(text, unit) >= _MIN_ADULT_HEIGHT_CM
    return False


def _expand_sex_initials(table: Table) -> Table:
    """Spell out H for homme or hombre. Beside H, and without F, M is mujer or mulher."""
    for header in filter(lambda header: header.name == "sex", table.headers):
        initials = {record[header].casefold() for record in table.records}
        if "h" in initials:
            words = {"h": "male"} | ({} if "f" in initials else {"m": "female"})
            for record in table.records:
                record.cells[header] = words.get(record[header].casefold(), record[header])
    return table


def _join_feet_and_inches(table: Table) -> Table:
    """Make one height column of `Height (ft)` and `Height (in)`."""
    parts = {header.unit: header for header in table.headers if header.name == "height"}
    if set(parts) != {"ft", "in"}:
        return table
    for record in table.records:
        feet, inches = record[parts["ft"]], record.cells.pop(parts["in"])
        record.cells[parts["ft"]] = feet and f"{feet} ft {inches}"
    return replace(
        table, headers=tuple(header for header in table.headers if header != parts["in"])
    )
