"""Finding a person's rows in the tables of a directory."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from anthropometry.core.errors import InputError
from anthropometry.erasure.subject import Subject
from anthropometry.io.tables.editing import RowAddress
from anthropometry.io.tables.headers import Header, parse_header
from anthropometry.io.tables.records import Table, read_tables
from anthropometry.io.tables.roster import RosterEntry, parse_entries
from anthropometry.io.tables.text import normalise_id

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json")
_MAX_HEIGHT_DIFFERENCE_CM = 3  # between two records of one person


@dataclass
class RowMatches:
    """The rows of one file that have the subject's id."""

    addresses: list[RowAddress] = field(default_factory=list)
    entries: list[RosterEntry] = field(default_factory=list)  # those rows that have a height
    namesakes: list[RosterEntry] = field(default_factory=list)  # of another height, sex or name


def find_rows(path: Path, subject: Subject, id_column: str | None, is_roster: bool) -> RowMatches:
    """Find the subject's rows. Outside the roster and its copies, an id may be a namesake's."""
    matches, keys = RowMatches(), subject.keys
    for table in _try_read_tables(path):
        if not (id_header := _find_id_header(table, id_column)):
            continue
        key_headers = [id_header, *(header for header in table.headers if header.name == "person")]
        for record in table.records:
            if keys.isdisjoint(normalise_id(record[header]) for header in key_headers):
                continue
            entries = []
            with suppress(InputError):  # a truth table or an order has no heights
                entries = parse_entries(Table(path, table.headers, [record]), id_header.text)
            if not is_roster and entries and _is_namesake(entries[0], subject):
                matches.namesakes += entries
            else:
                matches.addresses.append((table.sheet_title, record.row_number))
                matches.entries += entries
    return matches


def is_roster_of(path: Path, identifier: str, id_column: str | None) -> bool:
    """Return whether `path` lists `identifier` and has heights, but is not a table of results."""
    return any(
        normalise_id(record[id_header]) == normalise_id(identifier)
        for table in _try_read_tables(path)
        if {header.name for header in table.headers} & {"height", "version"} == {"height"}
        if (id_header := _find_id_header(table, id_column))
        for record in table.records
    )


def _try_read_tables(path: Path) -> list[Table]:
    with suppress(InputError):  # such as a pattern file, or a table of something else
        return read_tables(path)
    return []


def _find_id_header(table: Table, id_column: str | None) -> Header | None:
    names = (parse_header(id_column or "id").name, "id", "person")
    return next((header for name in names for header in table.headers if header.name == name), None)


def _is_namesake(entry: RosterEntry, subject: Subject) -> bool:
    """Return whether `entry` contradicts every known row of the subject."""
    contradictions = [
        abs(entry.person.height_cm - known.person.height_cm) > _MAX_HEIGHT_DIFFERENCE_CM
        or {entry.person.sex, known.person.sex} == {"female", "male"}
        or len({normalise_id(entry.name), normalise_id(known.name)} - {""}) > 1
        for known in subject.known_entries
        if entry.person and known.person
    ]
    return bool(contradictions) and all(contradictions)
