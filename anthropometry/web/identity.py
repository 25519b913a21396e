"""Deciding which saved row, if any, a submission replaces, and under which id it is saved."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count

from anthropometry.io.tables.text import normalise_id
from anthropometry.web.saved_roster import Cells, SavedRoster


@dataclass(frozen=True)
class Identity:
    """The identity that a submission claims."""

    name: str
    previous_id: str = ""  # the id of the last save from the same open page
    replaces_id: str = ""  # reply to `PossibleDuplicateError`: the id of the row to replace
    is_new: bool = False  # the other reply: no existing row is this person's
    is_authenticated: bool = False  # `name` is an id, from a personal link
    cells: Cells = field(default_factory=dict)  # extra columns, written only to a new row
    tape_cells: Cells = field(default_factory=dict)  # typed values; a blank one clears its cell


@dataclass(frozen=True)
class Candidate:
    """A saved row that may be the person's, with the evidence that is shown to them."""

    save_time: datetime | None
    is_from_page: bool  # the last save from the same open page
    has_same_photo: bool
    has_same_height: bool
    lost_roles: list[str]  # saved photos that would be replaced by none, or by an unusable one

    @property
    def is_update(self) -> bool:
        """Whether the row is evidently the sender's own, and would lose no usable photo."""
        has_no_photo = self.save_time is None
        return (self.has_same_photo or (has_no_photo and self.is_from_page)) and not self.lost_roles

    @property
    def rank(self) -> tuple[bool, bool, bool, datetime]:
        """A sort key that is largest for the likeliest row."""
        time = self.save_time or datetime.min
        return self.has_same_photo, self.has_same_height, self.is_from_page, time


class PossibleDuplicateError(Exception):
    """The person may already be in the roster, and must confirm which row to replace, if any."""

    def __init__(self, candidates: dict[str, Candidate]) -> None:
        self.candidates = dict(  # by id, the likeliest first
            sorted(candidates.items(), key=lambda item: item[1].rank, reverse=True)
        )


def select_candidate(candidates: dict[str, Candidate], identity: Identity) -> str | None:
    """Return the id of the row that is only being updated, or that the sender chose to replace."""
    for identifier, candidate in candidates.items():
        if candidate.is_update and matches_name(identifier, identity.name):
            return identifier
    return identity.replaces_id if identity.replaces_id in candidates else None


def matches_name(identifier: str, name: str) -> bool:
    """Return whether `identifier` is `name`, with or without a duplicate suffix such as `-2`."""
    return bool(re.fullmatch(rf"{re.escape(normalise_id(name))}(-\d+)?", normalise_id(identifier)))


def assign_identifier(roster: SavedRoster, name: str, old_row: Cells | None) -> str:
    if old_row and matches_name(old_row["id"], name):
        # Adopt a corrected letter case, but keep a duplicate name's numeric suffix.
        return name if normalise_id(name) == normalise_id(old_row["id"]) else old_row["id"]
    candidates = (f"{name}-{number}" if number > 1 else name for number in count(1))
    return next(candidate for candidate in candidates if not roster.find_row(candidate))
