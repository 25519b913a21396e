"""The subject record: one roster row with its photo paths."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from anthropometry.core.result import Flag
from anthropometry.io.tables.roster import RosterEntry
from anthropometry.models.digests import compute_file_digest


@dataclass(frozen=True, slots=True)
class SubjectRecord:
    """One roster row with its photo paths and pairing flags.

    Attributes
    ----------
    entry : RosterEntry
        The parsed roster row.
    front, side : Path or None
        The absolute paths of the photos.
    labels : (str, str)
        The same paths as the results show them, or "".
    flags : tuple of Flag
        From parsing the row and from pairing.
    """

    entry: RosterEntry
    front: Path | None = None
    side: Path | None = None
    labels: tuple[str, str] = ("", "")  # the two paths as the results name them
    flags: tuple[Flag, ...] = ()  # from the roster and the pairing

    @property
    def is_usable(self) -> bool:
        """Whether the row is valid and no front photo is missing or ambiguous."""
        return all(flag.status != "failed" or flag.views == ("side",) for flag in self.flags)

    @property
    def photos(self) -> list[Path]:
        return [path for path in (self.front, self.side) if path]

    def add_flag(self, flag: Flag) -> SubjectRecord:
        return replace(self, flags=(*self.flags, flag))


def flag_shared_photos(records: Sequence[SubjectRecord]) -> list[SubjectRecord]:
    """Flag the records whose photo is byte-identical to another person's."""
    indexed_paths = [
        (index, path)
        for index, record in enumerate(records)
        if record.is_usable
        for path in record.photos
    ]
    size_counts = Counter(path.stat().st_size for _, path in indexed_paths)
    indices_by_digest: dict[str, dict[int, None]] = defaultdict(dict)
    for index, path in indexed_paths:
        if size_counts[path.stat().st_size] > 1 and (digest := compute_file_digest(path)):
            indices_by_digest[digest][index] = None
    flags: dict[int, Flag] = {}
    for group in indices_by_digest.values():
        entries = [records[index].entry for index in group]
        if len({entry.values.get("person") or entry.id for entry in entries}) > 1:
            flags |= dict.fromkeys(group, _build_shared_photo_flag(entries))
    return [
        record.add_flag(flags[index]) if index in flags else record
        for index, record in enumerate(records)
    ]


def _build_shared_photo_flag(entries: list[RosterEntry]) -> Flag:
    ids = ", ".join(entry.id for entry in entries[:4]) + (", ..." if entries[4:] else "")
    message = f"The same photo is given for {ids}. Check whose it is."
    # Where the roster's values differ too, the photo cannot be right for all of them.
    has_same_values = len({entry.person for entry in entries}) == 1
    return Flag("shared_photo", "ok" if has_same_values else "review", message)
