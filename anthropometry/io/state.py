"""The state directory of a photo directory: its lock, its replaced rows and its list of outputs."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

lazy import filelock

from anthropometry.io.atomic import replace_atomically
from anthropometry.io.outputs import STATE_DIRECTORY
from anthropometry.io.tables.text import normalise_id, to_safe_filename

REPLACED_DIRECTORY = f"{STATE_DIRECTORY}/replaced"
_LOCK_TIMEOUT_S = 30  # another process's save takes under a second
_OUTPUT_LIST_FILENAME, _OUTPUT_LIST_VERSION = "outputs.json", 1


def lock_roster(directory: Path) -> filelock.BaseFileLock:
    """Return the lock that a process holds while it changes the roster in `directory`."""
    return filelock.FileLock(directory / STATE_DIRECTORY / "roster.lock", _LOCK_TIMEOUT_S)


def list_replaced_directories(directory: Path, identifier: str | None = None) -> list[Path]:
    """List the backups of replaced rows, named `<current id>.<random>`, optionally of one id."""
    backups = sorted(path for path in (directory / REPLACED_DIRECTORY).glob("*.*") if path.is_dir())
    if identifier is None:
        return backups
    owner = normalise_id(to_safe_filename(identifier))
    return [path for path in backups if normalise_id(path.stem) == owner]


def record_outputs(state_directory: Path, paths: Iterable[Path | None]) -> None:
    """Add `paths` to the list of outputs that `erase` names. A write error is ignored."""
    known = read_recorded_outputs(state_directory)
    if added := [path.absolute() for path in paths if path and path.absolute() not in known]:
        data = {"version": _OUTPUT_LIST_VERSION, "paths": list(map(str, known + added))}
        path = state_directory / _OUTPUT_LIST_FILENAME
        with suppress(OSError), replace_atomically(path, private=True) as temporary_path:
            temporary_path.write_text(json.dumps(data))


def read_recorded_outputs(state_directory: Path) -> list[Path]:
    """Return the recorded outputs that still exist. A missing or corrupt list gives []."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        data = json.loads((state_directory / _OUTPUT_LIST_FILENAME).read_bytes())
        return [path for path in map(Path, data["paths"]) if path.exists()]
    return []
