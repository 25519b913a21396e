"""Writing an output without losing an input, the user's edits or the new results."""

import errno
import hashlib
import json
import logging
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from anthropometry.core.errors import InputError
from anthropometry.io.atomic import (
    PRIVATE_MODE,
    copy_permissions,
    create_temporary_file,
    replace_atomically,
    resolve_symlink,
)

STATE_DIRECTORY = ".anthropometry"
OUTPUT_MARKER = ".anthropometry-output"  # marks a directory whose images are not inputs
_RECEIPT_VERSION = 1

log = logging.getLogger(__name__)


def check_output(path: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Raise InputError if `path` is one of `inputs`, or cannot be written as a regular file."""
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device.")
    if path.exists() and any(file and file.exists() and file.samefile(path) for file in inputs):
        raise InputError(f"{path} is an input, so it is not overwritten. Choose another name.")
    check_output_directory(resolve_symlink(path).parent)


def check_output_directory(directory: Path) -> None:
    """Raise InputError if `directory` can be neither created nor written to."""
    directory = directory.absolute()
    existing_ancestor = next(
        ancestor for ancestor in (directory, *directory.parents) if ancestor.exists()
    )
    if not existing_ancestor.is_dir() or not os.access(existing_ancestor, os.W_OK):
        raise InputError(f"Cannot write in {existing_ancestor}: it is read-only, or not a folder.")


def check_spreadsheet_lock(path: Path) -> None:
    """Raise PermissionError if a spreadsheet has `path` open, as its next save would undo ours."""
    if any(path.with_name(name).exists() for name in (f".~lock.{path.name}#", f"~${path.name}")):
        raise PermissionError(errno.EACCES, "A spreadsheet program has it open", str(path))


@contextmanager
def write_output(path: Path, fingerprints: Collection[str] | None = None) -> Iterator[Path]:
    """Yield a temporary path, which then replaces `path` atomically.

    An existing file is backed up first if it changed since it was last written here, or if its
    data would be lost. If another program has locked it, the output is saved beside it.

    Parameters
    ----------
    path : Path
        A new file can be read by its owner only.
    fingerprints : collection of str, optional
        A digest for each item of data, such as one person's measurements. The old file's data
        counts as lost unless its fingerprints are a subset or a superset of these.
    """
    with create_temporary_file(path, private=True) as temporary_path:
        yield temporary_path
        copy_permissions(temporary_path, path)
        _commit_output(temporary_path, resolve_symlink(path), fingerprints)


def rewrite_file(path: Path, content: bytes) -> None:
    """Replace the content of `path` with no backup. An unedited output still counts as unedited."""
    receipt_path = _get_receipt_path(path, path)
    with replace_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)
    if receipt_path.exists():
        receipt_path.replace(_get_receipt_path(path, path))


def mark_output_outdated(path: Path) -> None:
    """Rename a stale output to `<stem>.outdated-N`, so that it is not mistaken for current."""
    if path.is_file():
        renamed = path.rename(find_unused_path(path, "outdated"))
        log.warning("%s is from an earlier run, so it was renamed %s.", path, renamed.name)


def _commit_output(temporary_path: Path, path: Path, fingerprints: Collection[str] | None) -> None:
    receipt_path = _get_receipt_path(temporary_path, path)
    receipt_path.parent.mkdir(parents=True, exist_ok=True)
    receipt_path.touch(PRIVATE_MODE)
    receipt = {"version": _RECEIPT_VERSION, "fingerprints": sorted(fingerprints or ())}
    receipt_path.write_text(json.dumps(receipt))
    try:
        old_receipt_path = _get_receipt_path(path, path) if path.exists() else receipt_path
        if not old_receipt_path.exists():
            _back_up_output(path, "changes that were not ours")
        elif fingerprints is not None and _is_data_lost(old_receipt_path, set(fingerprints)):
            _back_up_output(path, "other measurements")
        temporary_path.replace(path)
        if old_receipt_path != receipt_path:
            old_receipt_path.unlink(missing_ok=True)
    except PermissionError:
        fallback_path = temporary_path.replace(find_unused_path(path, "new"))
        log.warning(
            "%s is open in another program, so %s was written instead.", path, fallback_path
        )


def _is_data_lost(receipt_path: Path, fingerprints: set[str]) -> bool:
    """Return whether items were replaced, rather than only added, or only removed as by `erase`."""
    with suppress(ValueError, LookupError, TypeError):  # the receipts of 0.2.0 are empty
        old_fingerprints = set(json.loads(receipt_path.read_bytes())["fingerprints"])
        return not (old_fingerprints <= fingerprints or set() < fingerprints <= old_fingerprints)
    return True


def _back_up_output(path: Path, reason: str) -> None:
    backup = find_unused_path(path, "backup")
    with replace_atomically(backup, private=True) as backup_copy:
        shutil.copy2(path, backup_copy)
    log.warning("%s held %s. They are kept in %s.", path, reason, backup)


def _get_receipt_path(content_path: Path, path: Path) -> Path:
    """Return the path of the file that records writing `content_path`'s bytes to `path`."""
    with content_path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.sha256(os.fsencode(path.name)))
    return path.parent / STATE_DIRECTORY / f"{digest.hexdigest()[:32]}.written"


def find_unused_path(path: Path, label: str) -> Path:
    """Return the first of `<stem>.<label>-1`, `-2` and so on that does not exist beside `path`."""
    candidates = (path.with_stem(f"{path.stem}.{label}-{number}") for number in count(1))
    return next(candidate for candidate in candidates if not candidate.exists())
