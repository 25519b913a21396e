"""Finds the size and measurement of each cell of a chart, whichever way it is laid out."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, pairwise, zip_longest

from anthropometry.core.errors import InputError
from anthropometry.io.tables.cell_validation import check_cell, check_size_label
from anthropometry.io.tables.headers import parse_header
from anthropometry.io.tables.quantities import is_blank, parse_sex
from anthropometry.io.tables.sheets import Sheet, format_cell_address
from anthropometry.io.tables.synonyms import disambiguate_german_waist
from anthropometry.sizing.kit import WILDCARD_WORDS
from anthropometry.sizing.reading.labels import (
    extract_words,
    is_flat_heading,
    is_flat_title,
    is_label_heading,
    is_length_name,
    is_length_word,
    parse_label,
)
from anthropometry.sizing.sizer import is_girth

GARMENT_CHART_MESSAGE = (
    "A garment is wider than the body by an ease that only its maker knows, and half as wide when "
    "laid flat. Use the brand's chart of body measurements."
)
_GARMENT_HEADINGS = ("garment", "item", "product")
_SIZE_NAME = re.compile(r"\d?X*[SML]|\d{1,3}")
_BARE_NUMBERS = re.compile(r"\d\d[\d .,/½-]{0,9}")
_NUMERIC = re.compile(r"\W*(up to|under|over|below|above)?\W*\d", re.IGNORECASE)


@dataclass(frozen=True)
class Cell:
    text: str
    location: str  # such as "shirt.csv, cell B3"
    follows_empty_row: bool = False  # the row above is empty

    def build_error(self, reason: str) -> InputError:
        return InputError(f"{self.location} ('{self.text[:40]}'): {reason}")

    def validate_text(self, validator: Callable[[str], object]) -> None:
        """Call `validator` on the text, and prefix any InputError with this cell's location."""
        try:
            validator(self.text)
        except InputError as error:
            raise InputError(f"{self.location}: {error}") from error


@dataclass(frozen=True)
class TableContext:
    """Parser state, accumulated from the titles above a table and the other cells of a line."""

    title: str = ""
    garment: str = ""
    sex: str | None = None
    unit: str | None = None
    unisex: bool = False  # stated explicitly

    def apply_title(self, title: str) -> TableContext:
        label = parse_label(title)
        unisex = "unisex" in title.casefold()
        return replace(
            self,
            title=self.title if is_length_word(title) else label.remainder or self.title,
            sex=None if unisex else label.sex or self.sex,
            unit=label.unit or self.unit,
            unisex=unisex or self.unisex,
        )


@dataclass(frozen=True)
class ChartCell:
    """One data cell of a chart. Its `measurement` is None under an unrecognised heading."""

    cell: Cell
    size: str
    heading: str
    measurement: str | None
    bound_index: int | None
    context: TableContext
    table_location: str  # of its table's first header cell
    label_headings: tuple[str, ...]  # of the table's label columns, with that of `size` first
    labels: tuple[str, ...]  # the line's names in those columns: M may be both UK 12 and UK 14


Line = list[Cell]
_EMPTY_CELL = Cell("", "")


def read_entries(sheets: Sequence[Sheet], labels: str | None) -> list[ChartCell]:
    """Read the data cells of all tables. `labels` is the heading of the preferred label column."""
    entries: list[ChartCell] = []
    for sheet in sheets:
        is_continuation = entries and is_length_word(sheet.title)
        context = replace(entries[-1].context, unit=None) if is_continuation else TableContext()
        entries += _iter_sheet_entries(sheet, context.apply_title(sheet.title), labels)
    return entries


def _iter_sheet_entries(
    sheet: Sheet, context: TableContext, labels: str | None
) -> Iterator[ChartCell]:
    header: Line = []
    previous_size = ""  # the label of the previous line
    for are_titles, group in groupby(
        pairwise([*_extract_lines(sheet), []]), lambda pair: _is_title(*pair)
    ):
        lines = [line for line, _ in group]
        if are_titles:
            for title in (cell for line in lines for cell in line if cell.text):
                if is_flat_title(title.text):
                    raise title.build_error(
                        f"These are not body measurements. {GARMENT_CHART_MESSAGE}"
                    )
                context = context.apply_title(title.text)
            continue
        for line in chain.from_iterable(map(_transpose_size_columns, _split_by_orientation(lines))):
            if any(map(_is_measurement_heading, line)):
                header, previous_size = line, ""
                context = replace(context, sex=parse_label(line[0].text).sex or context.sex)
            elif header and not any(_is_size_or_value(cell.text) for cell in line):
                header = _merge_subheadings(header, line)
            elif header:
                context = _update_context(context, header, line)
                for entry in _iter_line_entries(header, line, context, labels, previous_size):
                    previous_size = entry.labels[0]
                    yield entry


def _extract_lines(sheet: Sheet) -> list[Line]:
    """Return the non-empty rows of `sheet`, without the columns that are entirely empty."""
    rows = disambiguate_german_waist(sheet.rows)
    columns = sorted(
        {column_index for row in sheet.rows for column_index, text in enumerate(row) if text}
    )
    return [
        [
            Cell(
                "".join(row[column_index : column_index + 1]),
                f"{sheet.label}, cell {format_cell_address(row_index, column_index)}",
                not previous,
            )
            for column_index in columns
        ]
        for row_index, (previous, row) in enumerate(pairwise([[], *rows]))
        if row
    ]


def _is_title(line: Line, next_line: Line) -> bool:
    """Return whether `line` is a single cell that is neither a size nor in a one-column table."""
    texts, next_texts = ([cell.text for cell in cells if cell.text] for cells in (line, next_line))
    if len(texts) != 1 or _SIZE_NAME.fullmatch(texts[0]) or _BARE_NUMBERS.fullmatch(texts[0]):
        return False
    is_column_heading = len(next_texts) == 1 and _BARE_NUMBERS.fullmatch(next_texts[0])
    return not (is_column_heading and parse_label(texts[0]).measurement)


def _is_size_or_value(text: str) -> bool:
    return bool(_SIZE_NAME.fullmatch(text) or _NUMERIC.match(text))


def _is_measurement_heading(cell: Cell) -> bool:
    if is_flat_heading(cell.text):
        raise cell.build_error(f"This measures the garment, not the body. {GARMENT_CHART_MESSAGE}")
    return parse_label(cell.text).measurement is not None


def _find_first_number(line: Line) -> int | None:
    """Return the index of the first number in a line such as `Chest, cm, 86-94`, or else None."""
    first = next((index for index, cell in enumerate(line) if _NUMERIC.match(cell.text)), 0)
    return first if any(map(_is_measurement_heading, line[:first])) else None


def _split_by_orientation(lines: list[Line]) -> list[list[Line]]:
    """Separate the tables that have their sizes in rows from those that have them in columns."""
    runs: list[list[Line]] = [[]]
    has_sizes_in_rows = False
    for line in lines:
        if _find_first_number(line):
            if (
                has_sizes_in_rows
            ):  # its size labels are the previous line, unless that ends the other table
                names = [] if line[0].follows_empty_row or len(runs[-1]) < 3 else [runs[-1].pop()]
                runs.append(names)
            has_sizes_in_rows = False
        elif not has_sizes_in_rows and any(map(_is_measurement_heading, line[1:])):
            runs.append([])
            has_sizes_in_rows = True
        runs[-1].append(line)
    return runs


def _transpose_size_columns(lines: list[Line]) -> list[Line]:
    """Transpose any tables that have their sizes in columns."""
    starts = [_find_first_number(line) for line in lines]
    if not any(starts):
        return lines
    start = min(filter(None, starts))
    stubs = [
        Cell(" ".join(cell.text for cell in line[:start]).strip(), line[0].location)
        for line in lines
    ]
    # The measurement of each line that holds values.
    names = [
        index and parse_label(stub.text).measurement
        for stub, index in zip(stubs, starts, strict=True)
    ]
    tables: list[list[Line]] = []
    has_values = has_labels = True
    for index, (stub, line) in enumerate(zip(stubs, lines, strict=True)):
        if not tables or (
            has_values
            and _is_table_start(stub, lines[index - 1], line, names[index : index + 2], has_labels)
        ):
            tables.append([])
            has_values, has_labels = False, not starts[index]
        has_values |= bool(starts[index])
        tables[-1].append([stub, *line[start:]])
    transposed = (list(line) for table in tables for line in zip(*table, strict=True))
    return [line for line in transposed if any(cell.text for cell in line)]


def _is_table_start(
    stub: Cell, previous_line: Line, line: Line, names: Sequence[object], has_labels: bool
) -> bool:
    """Return whether `line`, which follows values, starts another table of sizes or lengths.

    `names` are the measurements of this line and the next, if they hold values. `has_labels`
    is whether the current table began with a line of size labels.
    """
    measurement, *next_names = names
    are_lengths = [isinstance(name, str) and not is_girth(name) for name in names]
    has_other_width = sum(bool(cell.text) for cell in line) != sum(
        bool(cell.text) for cell in previous_line
    )
    if measurement:
        evidence_count = (
            line[0].follows_empty_row + has_other_width
        )  # Under size labels, either sign alone is only a stray empty cell.
        return are_lengths[0] and evidence_count > has_labels
    is_non_numeric = not any(_NUMERIC.match(cell.text) for cell in line)
    is_length_header = (
        bool(next_names)
        and are_lengths[1]
        and (line[0].follows_empty_row or has_other_width or is_non_numeric)
    )
    return is_length_header or parse_label(stub.text).remainder == ""


def _merge_subheadings(header: Line, line: Line) -> Line:
    """Join a second header line, such as `min, max` or `cm, in`, to the merged cells above it."""
    if any(parse_label(cell.text).remainder and not is_length_name(cell.text) for cell in line):
        return header
    merged, parent_cell = [], _EMPTY_CELL
    for header_cell, subheading in zip_longest(header, line, fillvalue=_EMPTY_CELL):
        parent_cell = header_cell if header_cell.text or not subheading.text else parent_cell
        merged.append(Cell(f"{parent_cell.text} {subheading.text}".strip(), parent_cell.location))
    return merged


def _get_column_role(heading: Cell) -> str | None:
    name = parse_header(heading.text).name
    if name in _GARMENT_HEADINGS:
        return "garment"
    return {"sex": "sex", "unit": "unit", "units": "unit"}.get(name)


def _update_context(context: TableContext, header: Line, line: Line) -> TableContext:
    """Update `context` with a line's garment, sex and unit. An empty cell keeps the last value."""
    cells_by_role = {
        _get_column_role(header_cell): cell
        for header_cell, cell in zip(header, line, strict=False)
        if cell.text
    }
    if "garment" in cells_by_role and cells_by_role["garment"].text != context.garment:
        context = replace(context, garment=cells_by_role["garment"].text)
        if "sex" in map(_get_column_role, header):
            context = replace(context, sex=None)
    if "unit" in cells_by_role:
        context = replace(context, unit=parse_label(cells_by_role["unit"].text).unit)
    if cell := cells_by_role.get("sex"):
        if not parse_sex(cell.text) and cell.text.casefold() not in WILDCARD_WORDS:
            raise cell.build_error("The sex must be female, male or unisex.")
        context = replace(context, sex=parse_sex(cell.text), unisex=not parse_sex(cell.text))
    return context


def _iter_line_entries(
    header: Line,
    line: Line,
    context: TableContext,
    requested_heading: str | None,
    previous_size: str,
) -> Iterator[ChartCell]:
    pairs = [pair for pair in zip(header, line, strict=False) if not _get_column_role(pair[0])]
    label_pairs = _select_label_columns(pairs, requested_heading)
    headings, labels = zip(
        *((header_cell.text, cell.text) for header_cell, cell in label_pairs), strict=True
    )
    size_cell, size = label_pairs[0][1], labels[0]
    if (
        not size and any(labels) and previous_size[-1:].isalpha()
    ):  # one letter, merged over two numbers
        size, labels = previous_size, (previous_size, *labels[1:])
    size_cell.validate_text(check_size_label)
    if is_blank(size):
        raise size_cell.build_error("The name of the size is missing.")
    for heading, cell in pairs:
        label = parse_label(heading.text)
        if not heading.text and cell is not size_cell and _NUMERIC.match(cell.text):
            raise cell.build_error("This value has no heading. Is a decimal comma not in quotes?")
        if cell is size_cell and not _is_label_also_value(heading, cell, header):
            continue
        if label.measurement:
            cell.validate_text(check_cell)
        cell_context = replace(
            context, sex=label.sex or context.sex, unit=label.unit or context.unit
        )
        table_location = header[0].location
        entry = ChartCell(
            cell,
            size,
            heading.text,
            label.measurement,
            label.bound_index,
            cell_context,
            table_location,
            headings,
            labels,
        )
        if label.length_name:  # a column for each length is a table of lengths
            entry = replace(
                entry, size=label.length_name, table_location=f"lengths of {table_location}"
            )
        yield entry


def _is_label_also_value(heading: Cell, size: Cell, header: Line) -> bool:
    """Return whether a label is also a value: `Collar` 15 is the neck, unless a column gives it."""
    label = parse_label(heading.text)
    others = (parse_label(header_cell.text) for header_cell in header if header_cell is not heading)
    has_value_column = any(
        (other.measurement, other.bound_index, other.sex)
        == (label.measurement, label.bound_index, label.sex)
        for other in others
    )
    return bool(label.measurement and _NUMERIC.match(size.text)) and not has_value_column


def _select_label_columns(
    pairs: list[tuple[Cell, Cell]], requested_heading: str | None
) -> list[tuple[Cell, Cell]]:
    """Return the label columns, led by `requested_heading`, or else `Size`, or the leftmost."""

    def get_sort_key(pair: tuple[Cell, Cell]) -> tuple[bool, bool]:
        words = extract_words(pair[0].text)
        return not (requested_heading and extract_words(requested_heading) <= words), not words & {
            "size",
            "sizes",
        }

    label_pairs = [
        pair
        for pair in pairs
        if is_label_heading(pair[0].text)
        or not (get_sort_key(pair)[0] or _is_measurement_heading(pair[0]))
    ]
    has_size = any(not get_sort_key(pair)[1] for pair in label_pairs)
    # Of the measurements, only a collar also names sizes that have other names.
    is_only_values = label_pairs and parse_label(pairs[0][0].text).measurement not in (None, "neck")
    leftmost = [] if has_size or is_only_values or pairs[0] in label_pairs else pairs[:1]
    return sorted([*leftmost, *label_pairs], key=get_sort_key)
