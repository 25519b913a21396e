"""Finding the files that hold one person's photos, strokes, meshes and cached results."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from anthropometry.batch.cache import get_cache_directory_name, get_entry_filename
from anthropometry.erasure.subject import Subject
from anthropometry.export.meshes import MESH_SUFFIXES
from anthropometry.export.patterns import PATTERN_FORMATS
from anthropometry.io.archives import VIDEO_SUFFIXES
from anthropometry.io.outputs import STATE_DIRECTORY
from anthropometry.io.photos import PHOTO_SUFFIXES
from anthropometry.io.tables.roster import DEFAULT_ROSTERS, RosterEntry
from anthropometry.io.tables.text import normalise_id, to_safe_filename
from anthropometry.pairing.filenames import parse_photo_path
from anthropometry.pairing.roster_index import RosterIndex
from anthropometry.pairing.views import PhotoFile

_EXPORT_SUFFIXES = (*MESH_SUFFIXES, *(format_.suffix for format_ in PATTERN_FORMATS.values()))
_COPY_LABEL = re.compile(r"(\.(backup|outdated|new|merged)-\d+|\.hint|\.\w{8}\.draft)+$")


def get_original_path(path: Path) -> Path:
    """Return the path of the file that `path` is a backup, a draft or a painted copy of."""
    stem = _COPY_LABEL.sub("", path.stem).removeprefix("._").removeprefix(".")
    return path.with_name(stem + path.suffix) if stem else path


def walk_files(directory: Path) -> tuple[list[Path], list[Path]]:
    """Return the files under `directory`, and the skipped links and other rosters' directories."""
    files: list[Path] = []
    skipped: list[Path] = []
    for parent, children, names in directory.walk():
        if parent != directory and {*DEFAULT_ROSTERS} & {name.lower() for name in names}:
            skipped.append(parent)
            children.clear()
            continue
        children[:] = sorted(child for child in children if not child.startswith("."))
        for path in (parent / name for name in sorted(names)):
            (skipped if path.is_dir() else files).append(path)
    return files, skipped


def select_own_files(
    directory: Path,
    files: list[Path],
    subject: Subject,
    entries: Iterable[RosterEntry],
    namesakes: Iterable[RosterEntry],
) -> tuple[list[Path], list[Path]]:
    """Return the subject's files, and those that may also be somebody else's.

    `entries` are the subject's rows in any table, and `namesakes` other people's with their id.
    """
    own_labels = _collect_labels(entries)
    other_labels = _collect_labels([*subject.other_entries, *namesakes])
    aliases = [RosterEntry(id_) for id_ in (*subject.ids, *map(to_safe_filename, subject.ids))]
    own_keys = {normalise_id(alias.id) for alias in aliases}
    index = RosterIndex([*subject.other_entries, *subject.entries, *aliases])
    own_files, shared_files = [], []
    for file in files:
        relative_path = get_original_path(file).relative_to(directory)
        label, suffix = _normalise_label(relative_path.as_posix()), file.suffix.lower()
        if label in other_labels:
            shared_files += [file] if label in own_labels else []
        elif label in own_labels or is_own_export(file, subject):
            own_files.append(file)
        elif suffix in (*PHOTO_SUFFIXES, *VIDEO_SUFFIXES) or len(relative_path.parts) > 1:
            parsed = parse_photo_path(relative_path)
            _, keys = index.find_candidates(PhotoFile(file, relative_path.as_posix(), parsed))
            if keys & own_keys:
                (own_files if keys <= own_keys else shared_files).append(file)
    return own_files, shared_files


def is_own_export(path: Path, subject: Subject) -> bool:
    """Return whether `path` is named as a mesh or a pattern file of the subject, or a copy."""
    stems = {normalise_id(to_safe_filename(id_)) for id_ in subject.ids}
    return path.suffix in _EXPORT_SUFFIXES and normalise_id(get_original_path(path).stem) in stems


def _collect_labels(entries: Iterable[RosterEntry]) -> set[str]:
    cells = (cell for entry in entries for cell in (entry.front_file, entry.side_file))
    return set(map(_normalise_label, filter(None, cells)))


def _normalise_label(label: str) -> str:
    """Drop the extension, which a photo's painted copy and its Live Photo video do not share."""
    return normalise_id(re.sub(r"^\./|\.\w+$", "", label.replace("\\", "/")))


def find_cache_entries(
    parents: Iterable[Path], subject: Subject, namesake_rosters: Iterable[Path]
) -> list[Path]:
    """Return the subject's entries and drafts in the caches under `parents`, except namesakes'."""
    filenames = set(map(get_entry_filename, (*subject.ids, *subject.former_ids)))
    excluded = set(map(get_cache_directory_name, namesake_rosters))
    return [
        path
        for parent in dict.fromkeys(parents)
        for path in sorted(parent.glob(f"{STATE_DIRECTORY}/people*/*"))
        if get_original_path(path).name in filenames and path.parent.name not in excluded
    ]


def find_orphaned_cache_entries(roster: Path, subject: Subject) -> list[Path]:
    """Return the entries of ids that are not in `roster`, which may be the subject's former ids."""
    filenames = {get_entry_filename(entry.id) for entry in subject.other_entries}
    cache_directory = roster.parent / STATE_DIRECTORY / get_cache_directory_name(roster)
    return [path for path in sorted(cache_directory.glob("*")) if path.name not in filenames]


def iter_image_filenames(cache_entries: Iterable[Path]) -> Iterator[str]:
    """Yield the filenames of the report images that `cache_entries` list, in any cache version."""
    for path in cache_entries:
        with suppress(OSError, ValueError, LookupError, TypeError):
            yield from map(str, json.loads(path.read_bytes())["pictures"])
