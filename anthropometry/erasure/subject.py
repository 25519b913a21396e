"""Resolving an id to one person: their roster rows, former ids and replaced copies."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from anthropometry.core.errors import InputError
from anthropometry.io.state import list_replaced_directories
from anthropometry.io.tables.records import read_table
from anthropometry.io.tables.roster import RosterEntry, parse_entries
from anthropometry.io.tables.text import normalise_id


@dataclass(frozen=True)
class Subject:
    """The person to erase."""

    ids: tuple[str, ...]  # current and former, except a former one that somebody else now has
    former_ids: tuple[str, ...]
    entries: list[RosterEntry]  # their rows in the roster
    known_entries: list[RosterEntry]  # those, and their rows in `replaced_directories`
    other_entries: list[RosterEntry]  # everybody else's rows in the roster
    replaced_directories: list[Path]
    unowned_directories: list[Path]  # replaced copies under an id that is not in the roster

    @property
    def keys(self) -> set[str]:
        return set(map(normalise_id, self.ids))


def read_entries(roster: Path, id_column: str | None = None) -> list[RosterEntry]:
    """Read a roster that, unlike one to measure, may list nobody."""
    table = read_table(roster)
    return parse_entries(table, id_column) if table.records else []


def resolve_subject(directory: Path, identifier: str, entries: list[RosterEntry]) -> Subject:
    """Find the person whose id, `person` or former id is `identifier`, even if they have no row.

    Raises
    ------
    InputError
        If several rows have this id, because they may be namesakes.
    """
    replaced = {path: _read_replaced_entries(path) for path in list_replaced_directories(directory)}
    owned = {
        entry.id: list_replaced_directories(directory, entry.id) for entry in entries if replaced
    }
    key = normalise_id(identifier)
    matches = [entry for entry in entries if normalise_id(entry.id) == key]
    matches = matches or [entry for entry in entries if _get_person_key(entry) == key][:1]
    matches = matches or [
        entry
        for entry in entries
        if key
        in {normalise_id(old.id) for path in owned.get(entry.id, ()) for old in replaced[path]}
    ]
    if len({(entry.person, entry.name) for entry in matches}) > 1:
        rows = ", ".join(str(entry.row_number) for entry in matches)
        raise InputError(f"'{identifier}' may be any of the roster's rows {rows}. Give each an id.")
    person_keys = set(map(_get_person_key, matches))
    own_entries = [entry for entry in entries if _get_person_key(entry) in person_keys]
    other_entries = [entry for entry in entries if _get_person_key(entry) not in person_keys]
    ids = [entry.id for entry in own_entries] + [
        entry.values["person"] for entry in own_entries if entry.values.get("person")
    ]
    ids = ids or [identifier]

    own_paths = {path for id_ in ids for path in list_replaced_directories(directory, id_)}
    unowned_paths = replaced.keys() - own_paths.union(*owned.values())
    # Release 0.2.0 left a renamed person's copy under their former id. Its values identify it.
    own_values = {entry.person for entry in own_entries} - {None}
    own_values -= {entry.person for entry in other_entries}
    renamed = {
        old.id for path in unowned_paths for old in replaced[path] if old.person in own_values
    }
    own_paths |= {path for path in unowned_paths if renamed & {old.id for old in replaced[path]}}

    old_entries = [old for path in sorted(own_paths) for old in replaced[path]]
    former_ids = [old.id for old in old_entries if old.id not in ids]
    other_keys = {normalise_id(entry.id) for entry in other_entries}
    return Subject(
        tuple(
            dict.fromkeys(id_ for id_ in ids + former_ids if normalise_id(id_) not in other_keys)
        ),
        tuple(dict.fromkeys(former_ids)),
        own_entries,
        own_entries + old_entries,
        other_entries,
        sorted(own_paths),
        sorted(unowned_paths - own_paths),
    )


def _get_person_key(entry: RosterEntry) -> str:
    return normalise_id(entry.values.get("person") or entry.id)


def _read_replaced_entries(backup_directory: Path) -> list[RosterEntry]:
    with suppress(InputError):  # an interrupted save may have written no row
        return read_entries(backup_directory / "roster.csv")
    return []
