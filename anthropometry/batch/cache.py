"""Per-subject JSON cache for resuming a batch. It never holds a photo."""

import base64
import json
import logging
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from anthropometry.core.capture import Person
from anthropometry.core.distribution import Marginal, MeasurementDistribution
from anthropometry.core.result import Flag, Result
from anthropometry.io.atomic import replace_atomically, resolve_symlink
from anthropometry.io.outputs import STATE_DIRECTORY
from anthropometry.io.photos import get_hint_path
from anthropometry.io.tables.roster import DEFAULT_ROSTERS
from anthropometry.io.tables.text import normalise_id, to_safe_filename
from anthropometry.models.digests import (
    compute_digest,
    compute_directory_digest,
    compute_file_digest,
    compute_program_digest,
)
from anthropometry.pairing.matching import Pairing
from anthropometry.pairing.record import SubjectRecord
from anthropometry.pipeline import Options

CACHE_FORMAT_VERSION = 3
_PRIVATE_DIRECTORY_MODE = 0o700

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CacheEntry:
    """One subject's result, with its cache key and the filenames of its report images."""

    key: str  # a digest of every input of the result
    result: Result
    image_kinds: str | None = None  # `Gallery.image_kinds` when the images were rendered
    image_filenames: tuple[str, ...] = ()  # in the gallery's directory
    is_resumed: bool = False  # whether it was loaded from the cache


def compute_options_digest(options: Options) -> str:
    """Hash the option values, the contents of the files that they name, and the program."""
    values = [
        (
            value.name,
            compute_directory_digest(value) if value.is_dir() else compute_file_digest(value),
        )
        if isinstance(value, Path)
        else value
        for value in vars(options).values()
    ]
    return compute_digest(values, compute_program_digest())


def compute_cache_key(record: SubjectRecord, options_digest: str) -> str:
    """Hash the record's photos, hint files and roster values, together with `options_digest`."""
    files = [file for photo in record.photos for file in (photo, get_hint_path(photo))]
    return compute_digest(
        list(map(compute_file_digest, files)), record.entry.person, options_digest
    )


class ResultCache:
    """The owner-only result cache of one roster. If `roster` is None, nothing is cached.

    It is stored beside the roster, or else in the first writable of `fallback_directories`.
    """

    def __init__(
        self, roster: Path | None, fallback_directories: Iterable[Path | None] = ()
    ) -> None:
        self.directory: Path | None = None
        self._has_warned = not roster
        if roster:
            parents = filter(None, [resolve_symlink(roster).parent, *fallback_directories])
            directories = (
                parent.absolute()
                / STATE_DIRECTORY
                / get_cache_directory_name(resolve_symlink(roster))
                for parent in parents
            )
            self.directory = next(filter(_create_private_directory, directories), None)
        if not self.directory:
            self._warn_once("the roster's folder is read-only, and there is no output folder")

    def load_entry(self, record: SubjectRecord, key: str) -> CacheEntry | None:
        """Return the cached entry for `record`, or None if its key differs or it is corrupt."""
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            data = self.directory and json.loads(self._get_entry_path(record).read_bytes())
            if data and (data["version"], data["key"]) == (CACHE_FORMAT_VERSION, key):
                result = _deserialise_result(data["result"])
                return CacheEntry(key, result, data["drawn_for"], tuple(data["pictures"]), True)
        return None

    def save_entry(self, record: SubjectRecord, cache_entry: CacheEntry) -> None:
        """Write an entry. A write error, such as a full disk, is logged and the run continues."""
        if not self.directory:
            return
        data: dict = {
            "version": CACHE_FORMAT_VERSION,
            "key": cache_entry.key,
            "result": asdict(cache_entry.result),
            "drawn_for": cache_entry.image_kinds,
            "pictures": cache_entry.image_filenames,
            "resumed": cache_entry.is_resumed,
        }
        data["result"]["distribution"] = _encode_distribution(cache_entry.result.distribution)
        try:
            self._get_entry_path(record).unlink(missing_ok=True)  # or its mode would be preserved
            with replace_atomically(self._get_entry_path(record), private=True) as temporary_path:
                temporary_path.write_text(json.dumps(data, default=float))
        except OSError as error:
            self._warn_once(f"{self.directory}: {error.strerror}")

    def prune_entries(self, records: Iterable[SubjectRecord]) -> None:
        """Delete the entries of all other subjects, and the caches of deleted rosters."""
        if self.directory:
            for file in set(self.directory.iterdir()) - set(map(self._get_entry_path, records)):
                with suppress(OSError):
                    file.unlink()
            _remove_stale_caches(self.directory.parent.parent, self.directory)

    def _get_entry_path(self, record: SubjectRecord) -> Path:
        assert self.directory
        return self.directory / get_entry_filename(record.entry.id)

    def _warn_once(self, cause: str) -> None:
        if not self._has_warned:
            log.warning("Progress cannot be saved (%s), so a rerun will repeat this work.", cause)
        self._has_warned = True


def open_cache(pairing: Pairing, fallback_directories: Iterable[Path | None] = ()) -> ResultCache:
    """Open the pairing's cache, and delete any stale cache in its photo directory."""
    cache = ResultCache(pairing.roster, fallback_directories)
    if pairing.roster:
        _remove_stale_caches(pairing.directory, cache.directory)
    return cache


def _remove_stale_caches(parent: Path, excluded: Path | None) -> None:
    """Delete the caches under `parent` whose roster is no longer there, except `excluded`."""
    with suppress(OSError):
        if directories := set(parent.glob(f"{STATE_DIRECTORY}/people*")) - {excluded}:
            in_use = set(map(get_cache_directory_name, parent.iterdir()))
            for directory in filter(lambda directory: directory.name not in in_use, directories):
                shutil.rmtree(directory)


def get_entry_filename(identifier: str) -> str:
    return f"{to_safe_filename(normalise_id(identifier))}.json"


def get_cache_directory_name(roster: Path) -> str:
    """Return a distinct name for each roster, because sibling rosters may share ids."""
    is_default = roster.name.lower() in DEFAULT_ROSTERS
    return "people" if is_default else f"people-{to_safe_filename(roster.name)}"


def _create_private_directory(directory: Path) -> bool:
    """Create `directory` with owner-only permissions, and return whether it is writable."""
    if directory.is_symlink():  # `prune_entries` would empty the link's target
        return False
    with suppress(OSError):  # some file systems have no permissions
        directory.mkdir(_PRIVATE_DIRECTORY_MODE, parents=True, exist_ok=True)
        directory.chmod(_PRIVATE_DIRECTORY_MODE)
    return os.access(directory, os.W_OK)


def _deserialise_result(data: dict) -> Result:
    return replace(
        Result(**data),
        person=Person(**data["person"]),
        distribution=_decode_distribution(**data["distribution"]),
        flags=tuple(
            Flag(**flag | {"affects": tuple(flag["affects"]), "views": tuple(flag["views"])})
            for flag in data["flags"]
        ),
    )


def _encode_distribution(distribution: MeasurementDistribution) -> dict:
    """Store the correlations' upper triangle as bytes: exact, and a fifth as long as digits."""
    names = distribution.correlated_names
    triangle = distribution.correlation[np.triu_indices(len(names))].astype("<f8")
    encoded = base64.b64encode(triangle.tobytes()).decode()
    return {"marginals": distribution.marginals, "names": names, "triangle": encoded}


def _decode_distribution(
    marginals: dict[str, list], names: list[str], triangle: str
) -> MeasurementDistribution:
    upper = np.zeros((len(names), len(names)))
    upper[np.triu_indices(len(names))] = np.frombuffer(base64.b64decode(triangle), "<f8")
    return MeasurementDistribution(
        {name: Marginal(*fields) for name, fields in marginals.items()},
        tuple(names),
        upper + np.triu(upper, 1).T,
    )
