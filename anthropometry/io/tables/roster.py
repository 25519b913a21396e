"""Reading the roster: the people to measure, and their metadata."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

from anthropometry.core.capture import Person
from anthropometry.core.errors import InputError
from anthropometry.core.measurements import MEASUREMENTS, get_column_name
from anthropometry.core.result import Flag
from anthropometry.io.tables import quantities
from anthropometry.io.tables.cell_validation import check_cell, check_size_label
from anthropometry.io.tables.data_frames import TableSource, resolve_table_source
from anthropometry.io.tables.dates import infer_day_first, parse_date
from anthropometry.io.tables.headers import Header, parse_header
from anthropometry.io.tables.records import Record, Table, read_table
from anthropometry.io.tables.results import RESERVED_COLUMNS, Row, is_custom_length
from anthropometry.io.tables.size_cells import match_sizing_column
from anthropometry.io.tables.tape import parse_tape_cm
from anthropometry.io.tables.text import normalise_id

DEFAULT_ROSTERS = ("roster.csv", "roster.xlsx")
_OVERRIDE = re.compile(r"size_override(_.+)?")
_LINK = re.compile(r"https?://", re.IGNORECASE)
_NAME_COLUMNS = (("full_name",), ("first_name", "last_name"), ("first_name", "surname"), ("name",))
_COLUMN_HINT_PATTERNS = {
    "weight": r"weigh|\b(kg|lbs?)\b",
    "sex": r"gender|\bsex\b",
    "age": r"\b(age|old)\b",
}
_STANDARD_COLUMNS = ("id", "height", "weight", "sex", "age", "date")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RosterEntry:
    """One row of a roster. If it is invalid, a flag gives the cause."""

    id: str
    person: Person | None = None
    row_number: int | None = None
    front_file: str = ""
    side_file: str = ""
    values: Row = field(default_factory=dict)  # `person`, tape values, overrides and kept columns
    flags: tuple[Flag, ...] = ()
    name: str = ""  # the full name, which a form puts in its uploads' file names
    upload_links: dict[str, str] = field(default_factory=dict)  # each view's decoded URL path


def read_roster(
    path: TableSource, id_column: str | None = None, keep: Sequence[str] = ()
) -> list[RosterEntry]:
    """Read a roster. A missing column raises InputError; an invalid value fails only its row.

    Parameters
    ----------
    path : path or DataFrame
        A table with ids and heights. A DataFrame's named index counts as a column.
    id_column : str, optional
        The header of the ids, if it is not `id`.
    keep : sequence of str, optional
        Further columns to copy, as text, to each entry's `values`.

    Returns
    -------
    list of RosterEntry
        In the table's order. Each has a `person`, in cm and kg, or else a flag with the cause.
    """
    return parse_entries(read_table(resolve_table_source(path, "roster")), id_column, keep)


def resolve_roster(roster: TableSource | None, photo_source: Path) -> Path | None:
    """Return the path of the `roster` argument, or None if it is None.

    A DataFrame's virtual path is in the photo directory, or beside the zip file. That is where its
    result cache is stored, and what its `front` and `side` columns are relative to.
    """
    directory = photo_source if photo_source.is_dir() else photo_source.parent
    return None if roster is None else resolve_table_source(roster, "roster", directory)


def get_id_header(table: Table, id_column: str | None = None) -> Header:
    """Return the header of the column that holds the ids."""
    return table.require_header(
        parse_header(id_column or "id").name, "Name the ids with --id-column."
    )


def parse_entries(
    table: Table, id_column: str | None = None, keep: Sequence[str] = ()
) -> list[RosterEntry]:
    """Parse the records of `table` into entries, as `read_roster` returns them."""
    id_column_header = get_id_header(table, id_column)
    table.require_header("height", "Add height_cm.")
    if not table.records:
        raise InputError(f"{table.path} lists nobody.")
    names = ("height", "weight", "sex", "age", "front", "side")
    columns = {name: header for name in names if (header := table.find_header(name))}
    _warn_of_unused_columns(table, columns)
    text_columns, tape_columns = _find_text_columns(table, keep), _find_tape_columns(table)
    entries = [
        _parse_entry(table, record, id_column_header, columns, text_columns, tape_columns)
        for record in table.records
    ]
    if date_header := table.find_header("date"):
        entries = _add_dates(entries, table, date_header)
    return _flag_duplicates(entries, table)


def _add_dates(entries: list[RosterEntry], table: Table, header: Header) -> list[RosterEntry]:
    """Add each row's date in ISO form. One that cannot be parsed is logged, and kept as text."""
    day_first = infer_day_first(record[header] for record in table.records)
    dated_entries, errors = [], []
    for entry, record in zip(entries, table.records, strict=True):
        text = "" if quantities.is_blank(record[header]) else record[header]
        try:
            text = text and parse_date(text, day_first).isoformat()
        except InputError as error:
            errors.append(f"{table.path.name}, {record.location}: {error}")
        values = (entry.values | {"date": text}) if text else entry.values
        dated_entries.append(replace(entry, values=values))
    if errors:
        log.warning("%s Dates that are copied as text: %d.", errors[0], len(errors))
    return dated_entries


def _parse_entry(
    table: Table,
    record: Record,
    id_column_header: Header,
    columns: dict[str, Header],
    text_columns: dict[str, Header],
    tape_columns: dict[str, Header],
) -> RosterEntry:
    values: Row = {name: record[header] for name, header in text_columns.items()}
    front, side = (record[columns.get(view)] for view in ("front", "side"))
    links = {view: text for view, text in (("front", front), ("side", side)) if _LINK.match(text)}
    entry = RosterEntry(
        record[id_column_header],
        None,
        record.row_number,
        "" if "front" in links else front,
        "" if "side" in links else side,
        values,
        name=_get_full_name(record),
        upload_links={view: unquote(re.split("[?#]", link)[0]) for view, link in links.items()},
    )
    sex = record[columns.get("sex")]
    # A unitless number under "Collar" is as likely a shirt size as a length.
    tape_cells = {
        header.text: record[header]
        for header in tape_columns.values()
        if header.unit or _has_unit(record[header])
    }
    try:
        with table.locate_errors(record):
            if not check_cell(entry.id):
                raise InputError("The id is missing.")
            for text in (sex, values.get("person", "")):
                check_cell(text)
            for name in filter(_OVERRIDE.fullmatch, text_columns):
                check_size_label(values[name])
            tape_cm = parse_tape_cm(tape_cells.items())
            person = replace(_parse_person(record, columns), tape_cm=tape_cm)
            values |= {get_column_name(name, "tape"): tape_cm.get(name) for name in tape_columns}
    except InputError as error:
        return replace(entry, flags=(Flag("bad_roster_row", "failed", str(error)),))
    if person.sex is None and not quantities.is_blank(sex):
        note = f"{table.path.name}, {record.location}: The sex '{sex}' was left out, as it is "
        entry = replace(entry, flags=(Flag("sex_not_read", "ok", note + "not female or male."),))
    return replace(entry, person=person)


def _get_full_name(record: Record) -> str:
    cells = {header.name: text for header, text in record.cells.items() if text}
    parts = next((parts for parts in _NAME_COLUMNS if cells.keys() >= set(parts)), ())
    return " ".join(cells[part] for part in parts)


def _has_unit(text: str) -> bool:
    with suppress(InputError):
        return quantities.parse_quantity(text)[1] in (*quantities.CM_PER_UNIT, "deg")
    return False


def _warn_of_unused_columns(table: Table, columns: dict[str, Header]) -> None:
    """Warn of a column whose header suggests a weight, sex or age, but which is not used."""
    for name, pattern in _COLUMN_HINT_PATTERNS.items():
        for header in [] if name in columns else table.headers:
            if re.search(pattern, header.text.lower().replace("_", " ")):
                log.warning(
                    "The column '%s' is not used. If it is the %s, head it so.", header.text, name
                )


def _parse_person(record: Record, columns: dict[str, Header]) -> Person:
    cells = {
        name: record[header]
        for name, header in columns.items()
        if not quantities.is_blank(record[header])
    }
    if "height" not in cells:
        raise InputError("The height is missing.")
    height_unit = columns["height"].unit
    height_cm = quantities.parse_height_cm(cells["height"], height_unit)
    weight_kg = None
    if "weight" in cells:
        unit = columns["weight"].unit or quantities.infer_weight_unit(cells["height"], height_unit)
        weight_kg = quantities.parse_weight_kg(cells["weight"], unit)
    age = quantities.parse_age(cells["age"]) if "age" in cells else None
    return Person(height_cm, weight_kg, quantities.parse_sex(cells.get("sex", "")), age)


def _find_text_columns(table: Table, keep: Sequence[str]) -> dict[str, Header]:
    """Return the columns that are copied to the results as text, by output name."""
    columns = {}
    for header in table.headers:
        if header.name == "person" or _is_sizing_option(table, header):
            columns[match_sizing_column(header.name) or header.name] = header
        elif is_custom_length(header):  # a chart may size by it
            columns[header.text] = header
    for name in keep:
        header = table.require_header(parse_header(name).name, "Check --keep.")
        if header not in columns.values() and header.name not in _STANDARD_COLUMNS:
            is_reserved = header.name in RESERVED_COLUMNS or header.name.startswith("size")
            columns[f"roster_{header.text}" if is_reserved else header.text] = header
    return columns


def _is_sizing_option(table: Table, header: Header) -> bool:
    """Return whether a column is a sizing option.

    A `fit` column with no slim or relaxed value describes the clothes in the photos instead.
    """
    if header.name == "fit":
        return any(record[header].casefold() in ("slim", "relaxed") for record in table.records)
    return bool(match_sizing_column(header.name))


def _find_tape_columns(table: Table) -> dict[str, Header]:
    """Return the columns that hold tape values, by measurement name."""
    columns = {}
    for name in MEASUREMENTS:
        # A column with an interval holds estimates: earlier results may be used as the roster.
        bare_header = None if table.find_header(f"{name}_low") else table.find_header(name)
        header = table.find_header(f"{name}_tape") or bare_header
        if not header:
            continue
        cells = [] if header.unit else [record[header] for record in table.records]
        if header.unit or any(map(_has_unit, cells)):
            columns[name] = header
        if not all(_has_unit(cell) or quantities.is_blank(cell) for cell in cells):
            log.warning("Under '%s', values with no unit are not used. Add cm or in.", header.text)
    return columns


def _flag_duplicates(entries: list[RosterEntry], table: Table) -> list[RosterEntry]:
    row_numbers = defaultdict(list)
    for entry, record in zip(entries, table.records, strict=True):
        sheet = f" of {record.sheet_title}" if record.sheet_title else ""
        row_numbers[normalise_id(entry.id)].append(f"{record.row_number}{sheet}")

    def flag_entry(entry: RosterEntry) -> RosterEntry:
        rows = row_numbers[normalise_id(entry.id)]
        if not entry.id or len(rows) == 1:
            return entry
        location = f"{table.path.name}, rows {', '.join(rows[:10])}"
        message = f"{location}: The id is repeated. Keep one row."
        return replace(entry, flags=(*entry.flags, Flag("duplicate_id", "failed", message)))

    return [flag_entry(entry) for entry in entries]
