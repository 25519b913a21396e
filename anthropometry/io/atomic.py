"""Atomic file writes."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PRIVATE_MODE, DEFAULT_MODE = 0o600, 0o666


def resolve_symlink(path: Path) -> Path:
    """Return the file that a write to `path` should change: a symbolic link's target."""
    return Path(os.path.realpath(path)) if path.is_symlink() else path


@contextmanager
def create_temporary_file(path: Path, private: bool = False) -> Iterator[Path]:
    """Yield an empty hidden file beside `path`'s target, with `path`'s suffix, then remove it."""
    target = resolve_symlink(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = target.with_name(f".{path.stem}.{uuid.uuid4().hex[:8]}.draft{path.suffix}")
    with name_file_in_errors(path, temporary_path):
        temporary_path.touch(PRIVATE_MODE if private or target.exists() else DEFAULT_MODE)
        try:
            yield temporary_path
        finally:
            temporary_path.unlink(missing_ok=True)


@contextmanager
def name_file_in_errors(name: Path | str, temporary_path: Path | None = None) -> Iterator[None]:
    """Set `name` as the filename of an OSError that has none, or has `temporary_path`."""
    try:
        yield
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(temporary_path)):
            raise
        raise OSError(error.errno, error.strerror, str(name)) from error


def copy_permissions(temporary_path: Path, path: Path) -> None:
    """Copy the mode, group and owner of `path`, if it exists, to `temporary_path`."""
    with suppress(OSError):  # without permission support, the temporary file stays private
        target_stat = path.stat()
        if target_stat.st_gid != temporary_path.stat().st_gid:
            shutil.chown(temporary_path, group=target_stat.st_gid)
        shutil.copymode(path, temporary_path)
        if target_stat.st_uid != temporary_path.stat().st_uid:
            shutil.chown(temporary_path, user=target_stat.st_uid)  # requires administrator rights


@contextmanager
def replace_atomically(path: Path, private: bool = False) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` unless the block raises.

    An existing file keeps its permissions. With `private`, a new one can be read by its owner
    only.
    """
    with create_temporary_file(path, private) as temporary_path:
        yield temporary_path
        copy_permissions(temporary_path, path)
        temporary_path.replace(resolve_symlink(path))
