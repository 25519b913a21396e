"""Pairing a photo sequence with a roster by capture order. Uncertain rows get no photos."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from anthropometry import pipeline
from anthropometry.core.errors import InputError
from anthropometry.io.photos import is_photo
from anthropometry.io.tables.records import Table
from anthropometry.io.tables.results import Row
from anthropometry.io.tables.roster import RosterEntry
from anthropometry.io.tables.text import normalise_id
from anthropometry.pairing.alignment import Match, align_sequence, estimate_person_count
from anthropometry.pairing.confirmed import (
    AUTOMATIC_COLUMN,
    PreviousPair,
    format_pair,
    resolve_photo_name,
)
from anthropometry.pairing.filenames import list_files
from anthropometry.pairing.photo_features import (
    PhotoFeatures,
    extract_photo_features,
    sort_by_capture_time,
)
from anthropometry.parallel.mapping import map_in_parallel

# The alignment's time and memory are O(photos * people).
MAX_PEOPLE, MAX_PHOTOS = 1_000, 4_000
MIN_MATCH_PROBABILITY = 0.9  # below it, a row's photos are only suggested
_PAIRING_COLUMNS = ("front", "side", "front_guess", "side_guess", "pairing_note", AUTOMATIC_COLUMN)


@dataclass(frozen=True)
class PairAssignment:
    """One roster row, with the relative paths of its most probable photos."""

    entry: RosterEntry
    front: str | None
    side: str | None
    is_confident: bool
    note: str  # what the user should check or do; empty if nothing
    is_confirmed: bool = False  # the user typed these photos

    @property
    def photos(self) -> set[str]:
        return {name for name in (self.front, self.side) if name}

    @property
    def is_complete(self) -> bool:
        return not self.note


@dataclass(frozen=True)
class PhotoSequence:
    """The features of a photo sequence, and its assignment to roster rows.

    Attributes
    ----------
    features : dict of str to PhotoFeatures
        By relative path, in capture order.
    pairs : list of PairAssignment
        One for each roster row, in roster order.
    person_count : int
        The number of people that the photos seem to show.
    """

    features: dict[str, PhotoFeatures]  # by relative path, in capture order
    pairs: list[PairAssignment]
    person_count: int

    def describe_count_mismatch(self) -> str:
        """Return a sentence if `person_count` differs from the number of rows, or else ""."""
        if self.person_count == len(self.pairs):
            return ""
        cause = "absent" if self.person_count < len(self.pairs) else "not listed"
        return (
            f"The counts differ. People in the photos: about {self.person_count}; rows in the "
            f"roster: {len(self.pairs)}. Somebody is probably {cause}."
        )

    def describe_unused_photos(self) -> dict[str, str]:
        """Return the reason for each photo that is in no pair, by relative path."""
        used = {name for pair in self.pairs for name in pair.photos}
        return {
            name: _describe_unused_photo(photo)
            for name, photo in self.features.items()
            if name not in used
        }

    def build_roster_rows(self, roster: Table) -> list[Row]:
        """Return the roster's original cells, with the photo columns appended."""
        headers = [header for header in roster.headers if header.name not in _PAIRING_COLUMNS]
        rows = []
        for record, pair in zip(roster.records, self.pairs, strict=True):
            photos, blanks = (pair.front, pair.side), (None, None)
            cells = (*photos, *blanks) if pair.is_confident else (*blanks, *photos)
            is_automatic = pair.is_confident and not pair.is_confirmed
            automatic = format_pair(*photos) if is_automatic else None
            added = dict(zip(_PAIRING_COLUMNS, (*cells, pair.note, automatic), strict=True))
            rows.append({header.text: record[header] for header in headers} | added)
        return rows


def pair_photo_sequence(
    directory: Path,
    entries: Sequence[RosterEntry],
    options: pipeline.Options,
    jobs: int | None = None,
    previous_pairs: Mapping[str, PreviousPair] | None = None,
) -> PhotoSequence:
    """Extract features from every photo in a directory, and align them with the roster.

    Parameters
    ----------
    directory : Path
        Contains the photos, whose names need not identify anyone.
    entries : sequence of RosterEntry
        The roster's rows, in capture order.
    options : Options
        Selects the segmenter and the background photo.
    jobs : int, optional
        The number of processes. By default one for each core.
    previous_pairs : mapping of str to PreviousPair, optional
        An earlier pairing, by normalised id. The pairs that the user edited are kept.

    Returns
    -------
    PhotoSequence

    Raises
    ------
    InputError
        If there are no photos, or the photo or person count exceeds its limit.
    """
    background_path = options.background and options.background.resolve()
    photos = [
        file
        for file in list_files(directory)
        if is_photo(file) and file.resolve() != background_path
    ]
    if not photos:
        raise InputError(f"There are no photos in {directory}.")
    if len(entries) > MAX_PEOPLE or len(photos) > MAX_PHOTOS:
        raise InputError(f"A roll is limited to {MAX_PEOPLE:,} people and {MAX_PHOTOS:,} photos.")
    pipeline.load_components(options)
    photos = sort_by_capture_time(photos)
    features = map_in_parallel(
        partial(extract_photo_features, options=options), photos, jobs, "Looking"
    )
    names = (photo.relative_to(directory).as_posix() for photo in photos)
    return pair_features(dict(zip(names, features, strict=True)), entries, previous_pairs)


def pair_features(
    features: dict[str, PhotoFeatures],
    entries: Sequence[RosterEntry],
    previous_pairs: Mapping[str, PreviousPair] | None = None,
) -> PhotoSequence:
    """Align `features`, which are keyed by path and in capture order, with `entries`."""
    previous = [(previous_pairs or {}).get(normalise_id(entry.id)) for entry in entries]
    confirmed = {
        row_index: _build_confirmed_pair(entries[row_index], pair, features)
        for row_index, pair in enumerate(previous)
        if pair and pair.is_edited
    }
    owners = {name: row_index for row_index, pair in confirmed.items() for name in pair.photos}
    person_names = [name for name, photo in features.items() if photo.view]
    photos = [features[name] for name in person_names]
    matches = align_sequence(
        photos,
        [entry.person for entry in entries],
        {index: owners[name] for index, name in enumerate(person_names) if name in owners},
    )
    names = dict[int | None, str](enumerate(person_names))
    pairs = []
    for row_index, (entry, match, pair) in enumerate(zip(entries, matches, previous, strict=True)):
        front, side = names.get(match.front), names.get(match.side)
        if pair and (pair.front, pair.side) == (front, side):  # accepted once, and still the best
            match = replace(match, probability=1)
        if front in owners or side in owners:
            front, side = (None if name in owners else name for name in (front, side))
            match = replace(match, probability=0)
        assessment = _assess_match(front, side, match)
        pairs.append(confirmed.get(row_index) or PairAssignment(entry, front, side, *assessment))
    return PhotoSequence(features, _note_shared_photos(pairs), estimate_person_count(photos))


def _build_confirmed_pair(
    entry: RosterEntry, pair: PreviousPair, features: Mapping[str, PhotoFeatures]
) -> PairAssignment:
    front, side = (resolve_photo_name(text, features) for text in (pair.front, pair.side))
    unknown = [name for name in (front, side) if name and name not in features]
    note = f"No photo is called {' or '.join(unknown)}." if unknown else ""
    return PairAssignment(
        entry, front, side, True, note or _describe_missing_view(front, side), True
    )


def _assess_match(front: str | None, side: str | None, match: Match) -> tuple[bool, str]:
    if not (front or side):
        return False, "No photos were found for this person."
    if match.probability < MIN_MATCH_PROBABILITY:
        return False, "It is not certain that these photos are this person's."
    if match.has_same_outfit is False:
        return False, "The two photos show different clothes."
    return True, _describe_missing_view(front, side)


def _describe_missing_view(front: str | None, side: str | None) -> str:
    return "" if front and side else f"The {'side' if front else 'front'} photo is missing."


def _note_shared_photos(pairs: Sequence[PairAssignment]) -> list[PairAssignment]:
    """Append to each pair's note the other rows that have one of its photos."""
    indices_by_photo = defaultdict(set)
    for index, pair in enumerate(pairs):
        for name in pair.photos:
            indices_by_photo[name].add(index)
    noted_pairs = []
    for index, pair in enumerate(pairs):
        others = {other for name in pair.photos for other in indices_by_photo[name]} - {index}
        if others:
            ids = ", ".join(pairs[other].entry.id or "no id" for other in sorted(others))
            kind = "photo is given" if pair.is_confirmed else "guess is made"
            pair = replace(pair, note=f"{pair.note} The same {kind} for {ids}.".strip())
        noted_pairs.append(pair)
    return noted_pairs


def _describe_unused_photo(photo: PhotoFeatures) -> str:
    if photo.view:
        return "It is a repeat, or shows somebody who is not in the roster."
    return "Nobody was found in it." if photo.thumbnail else "It cannot be read."
