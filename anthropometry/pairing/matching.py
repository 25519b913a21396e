"""Matching a directory's photos to a roster. Ambiguous photos are reported, never assigned."""

import logging
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from anthropometry.core.errors import CaptureError, InputError
from anthropometry.core.result import Flag
from anthropometry.io.archives import is_zip, open_as_directory
from anthropometry.io.photos import HINT_SUFFIX, is_photo
from anthropometry.io.tables.roster import DEFAULT_ROSTERS, RosterEntry, read_roster
from anthropometry.io.tables.text import normalise_id
from anthropometry.pairing.filenames import (
    ParsedPath,
    list_files,
    parse_photo_path,
    parse_upload_path,
)
from anthropometry.pairing.record import SubjectRecord, flag_shared_photos
from anthropometry.pairing.roster_index import RosterIndex
from anthropometry.pairing.upload_links import resolve_upload_links
from anthropometry.pairing.views import PhotoFile, apply_retakes, format_photo_list, select_views

_MAX_LISTED_UNMATCHED = 20

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pairing:
    """The assignment of photo files to roster rows.

    Attributes
    ----------
    directory : Path
        The root of the photos.
    roster : Path or None
        The roster, or the zip file that contains it. None for a single pair.
    records : list of SubjectRecord
        One for each roster row, in roster order.
    unmatched_messages : list of str
        One message for each photo that matches no row, or more than one.
    """

    directory: Path
    roster: Path | None  # or the zip that holds it
    records: list[SubjectRecord]  # one for each row of the roster, in its order
    unmatched_messages: list[str]  # one for each unmatched photo

    def log_unmatched_photos(self) -> None:
        for message in self.unmatched_messages[:_MAX_LISTED_UNMATCHED]:
            log.warning("Not measured: %s", message)
        if unlisted_count := len(self.unmatched_messages[_MAX_LISTED_UNMATCHED:]):
            log.warning(
                "%d more photos match nobody. `measure --check` lists them all.", unlisted_count
            )


def pair_directory(
    directory: Path,
    roster: Path | None = None,
    id_column: str | None = None,
    keep: Sequence[str] = (),
    background: Path | None = None,
) -> Pairing:
    """Assign photo files to each roster row by their paths. No photo is decoded.

    Parameters
    ----------
    directory : Path
        Contains the photos, in any layout that the manual lists.
    roster : Path, optional
        By default roster.csv or roster.xlsx in `directory`.
    id_column, keep
        As for `read_roster`.
    background : Path, optional
        A photo of the empty room, which is then not reported as unmatched.

    Returns
    -------
    Pairing
        A record for each row, and a message for each unmatched photo.
    """
    directory = directory.absolute()
    roster = find_roster(directory, roster)
    files = {file.relative_to(directory).as_posix(): file for file in list_files(directory)}
    entries = resolve_upload_links(read_roster(roster, id_column, keep), files)
    files_by_label = {normalise_id(label): file for label, file in files.items()}
    explicit_photos = [
        _get_explicit_photos(entry, directory, roster, files_by_label) for entry in entries
    ]
    assigned_paths: set[Path | None] = {
        photo.path for photos in explicit_photos for photo in photos
    }
    assigned_paths.add(background and background.absolute())
    remaining_photos = [
        PhotoFile(file, label, parse_photo_path(Path(label)))
        for label, file in files.items()
        if file not in assigned_paths and not label.lower().endswith(HINT_SUFFIX)
    ]
    photos_by_id, unmatched = _group_photos_by_id(remaining_photos, RosterIndex(entries))
    candidates = _find_candidate_ids(unmatched, entries)
    near_matches = defaultdict(list)
    for photo, ids in candidates.items():
        for id_ in ids:
            near_matches[id_].append(photo)
    records = [
        _build_record(entry, photos, photos_by_id[normalise_id(entry.id)], near_matches[entry.id])
        for entry, photos in zip(entries, explicit_photos, strict=True)
    ]
    unmatched_messages = [
        _format_unmatched_message(photo, ids) for photo, ids in candidates.items()
    ]
    return Pairing(directory, roster, flag_shared_photos(records), unmatched_messages)


@contextmanager
def pair_source(
    source: Path,
    roster: Path | None = None,
    id_column: str | None = None,
    keep: Sequence[str] = (),
    background: Path | None = None,
) -> Iterator[Pairing]:
    """Apply `pair_directory` to a directory or a zip, whose extracted files last until exit."""
    with open_as_directory(source, roster) as directory:
        pairing = pair_directory(directory, roster, id_column, keep, background)
        yield replace(pairing, roster=roster or source) if is_zip(source) else pairing


def pair_roster(roster: Path, id_column: str | None = None, keep: Sequence[str] = ()) -> Pairing:
    """Build the pairing of a roster that has no photos."""
    entries = read_roster(roster, id_column, keep)
    records = [SubjectRecord(entry, flags=entry.flags) for entry in entries]
    return Pairing(roster.absolute().parent, roster, records, [])


def pair_files(front: Path | None, side: Path | None, entry: RosterEntry) -> Pairing:
    """Build a single-record pairing. An empty id is parsed from the filename of `front`, if any."""
    if front is None:
        return Pairing(Path(), None, [SubjectRecord(replace(entry, id=entry.id or "person"))], [])
    entry = replace(entry, id=entry.id or parse_photo_path(Path(front.name)).ids[0])
    labels = (str(front), str(side or ""))
    record = SubjectRecord(entry, front.absolute(), side and side.absolute(), labels)
    return Pairing(front.parent, None, [record], [])


def find_roster(directory: Path, explicit_path: Path | None) -> Path:
    """Return `explicit_path` if it is given, or else the default roster in `directory`."""
    if not directory.is_dir():
        raise InputError(f"{directory} is not a folder or a zip file.")
    if explicit_path:
        return explicit_path
    paths = sorted(path for path in directory.iterdir() if path.name.lower() in DEFAULT_ROSTERS)
    if len(paths) > 1:
        raise InputError(
            f"{directory} has {paths[0].name} and {paths[1].name}. Choose with --roster."
        )
    if not paths:
        raise InputError(
            f"{directory} has no roster.csv. Add a table with the columns id and height_cm, "
            "or name one with --roster."
        )
    return paths[0]


def _get_explicit_photos(
    entry: RosterEntry, directory: Path, roster: Path, files_by_label: dict[str, Path]
) -> list[PhotoFile]:
    """Resolve the roster's front and side cells, relative to `directory` or to the roster."""
    photos = []
    for view, cell in (("front", entry.front_file), ("side", entry.side_file)):
        if label := cell.replace("\\", "/").removeprefix("./"):
            candidates = (
                directory / label,
                files_by_label.get(normalise_id(label)),
                roster.absolute().parent / label,
            )
            path = next(
                (candidate for candidate in candidates if candidate and _is_file(candidate)),
                directory / label,
            )
            photos.append(PhotoFile(path, label, ParsedPath((entry.id,), view, ())))
    return photos


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113  # Path.is_file raises on an overlong name


def _group_photos_by_id(
    files: list[PhotoFile], roster_index: RosterIndex
) -> tuple[dict[str, list[PhotoFile]], dict[PhotoFile, set[str]]]:
    """Return the photos of each id, and the candidate ids of each photo without a unique match."""
    photos_by_id: dict[str, list[PhotoFile]] = defaultdict(list)
    unmatched: dict[PhotoFile, set[str]] = {}
    for file, ids in map(
        roster_index.find_candidates, sorted(files, key=lambda f: not is_photo(f.path))
    ):
        if len(ids) != 1:
            unmatched |= {file: ids} if is_photo(file.path) else {}
            continue
        photos = photos_by_id[ids.pop()]
        # A non-photo file that is named as a missing view may have a wrong extension.
        is_missing_view = file.parsed.view and all(
            p.parsed.view not in (file.parsed.view, None) for p in photos
        )
        if is_photo(file.path) or is_missing_view:
            photos.append(file)
    return photos_by_id, unmatched


def _build_record(
    entry: RosterEntry,
    explicit: list[PhotoFile],
    matched: list[PhotoFile],
    near_matches: list[PhotoFile],
) -> SubjectRecord:
    record = SubjectRecord(entry, flags=entry.flags)
    # The roster's columns take precedence over filenames, but not over a retake.
    is_complete = len(explicit) >= max(len(entry.upload_links), 1)
    photos = explicit + [photo for photo in matched if photo.parsed.retake_key or not is_complete]
    try:
        if not photos:
            hint = (
                f" Is {format_photo_list(near_matches)} meant? Then name it by this id alone."
                if near_matches
                else ""
            )
            raise CaptureError("no_photos", f"No photo was found for this id.{hint}")
        current = apply_retakes(photos)
        front, side = select_views(current)
    except CaptureError as error:
        return record.add_flag(Flag(error.code, "failed", error.message, views=("front", "side")))
    selected = {"front": front, "side": side}
    if missing := {view: p for view, p in selected.items() if p and not _is_file(p.path)}:
        message = f"There is no file {format_photo_list([*missing.values()])}. Check the name."
        record = record.add_flag(Flag("no_photos", "failed", message, views=tuple(missing)))
        if "front" in missing:
            return record
        current, side = [photo for photo in current if photo is not side], None
    candidates = current + [photo for photo in matched if photo not in photos]
    if unused := [photo for photo in candidates if photo not in (front, side)]:
        record = record.add_flag(
            Flag("unused_photo", "ok", f"Not used: {format_photo_list(unused)}.")
        )
    labels = (front.label, side.label if side else "")
    return replace(record, front=front.path, side=side.path if side else None, labels=labels)


def _find_candidate_ids(
    unmatched: dict[PhotoFile, set[str]], entries: list[RosterEntry]
) -> dict[PhotoFile, list[str]]:
    """Return the ambiguous or fuzzily matching ids for each unmatched photo."""
    ids = {normalise_id(entry.id): entry.id for entry in entries}
    ids_by_fuzzy_key = defaultdict(list)
    for entry in entries:
        for text in filter(None, (entry.id, entry.name)):
            ids_by_fuzzy_key[_get_fuzzy_key(text)].append(entry.id)
    candidates = {}
    for photo, keys in unmatched.items():
        _, senders = parse_upload_path(Path(photo.label)) or (None, [])
        fuzzy_matches = (
            id_
            for text in (*photo.parsed.ids, *senders)
            for id_ in ids_by_fuzzy_key[_get_fuzzy_key(text)]
        )
        candidates[photo] = [ids[key] for key in sorted(keys)] or list(dict.fromkeys(fuzzy_matches))
    return candidates


def _format_unmatched_message(photo: PhotoFile, candidates: list[str]) -> str:
    hint = f" Is it {' or '.join(candidates[:_MAX_LISTED_UNMATCHED])}'s?" if candidates else ""
    return f"{photo.label} could not be matched to the roster.{hint}"


def _get_fuzzy_key(identifier: str) -> str:
    """Strip what typing and spreadsheets alter in an id: leading zeros, accents and separators."""
    letters = unicodedata.normalize("NFKD", normalise_id(identifier).removesuffix(".0"))
    return re.sub(r"(?<!\d)0+(?=\d)|[\W_]", "", letters)
