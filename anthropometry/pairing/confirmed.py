"""Reading the photos that a user typed into an earlier pairing table."""

from collections.abc import Collection, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from anthropometry.io.tables.records import Table
from anthropometry.io.tables.roster import RosterEntry
from anthropometry.io.tables.text import normalise_id

# It repeats the photos that `pair` itself put in `front` and `side`, so that an edit shows.
AUTOMATIC_COLUMN = "pairing_automatic"


class PreviousPair(NamedTuple):
    """The `front` and `side` cells of one row."""

    front: str | None
    side: str | None
    is_edited: bool


def format_pair(front: str | None, side: str | None) -> str:
    return f"{front or 'none'} + {side or 'none'}"


def read_previous_pairs(table: Table, entries: Sequence[RosterEntry]) -> dict[str, PreviousPair]:
    """Return the rows of `table` that name a photo, by the normalised id of their `entries`."""
    headers = [table.find_header(name) for name in ("front", "side", AUTOMATIC_COLUMN)]
    pairs = {}
    for record, entry in zip(table.records, entries, strict=True):
        front, side, automatic = (record[header] or None for header in headers)
        if entry.id and (front or side):
            is_edited = automatic != format_pair(front, side)
            pairs[normalise_id(entry.id)] = PreviousPair(front, side, is_edited)
    return pairs


def resolve_photo_name(text: str | None, names: Collection[str]) -> str | None:
    """Return the only one of `names` that `text` gives as a path, name or stem, or else `text`."""
    if not text or text in names:
        return text
    paths = {name: PurePosixPath(name.casefold()) for name in names}
    key = text.casefold().replace("\\", "/")
    matches = [name for name, path in paths.items() if key in (str(path), path.name, path.stem)]
    return matches[0] if len(matches) == 1 else text
