"""Opening a zip archive as an input directory."""

import os
import shutil
import signal
import tempfile
import threading
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath

from anthropometry.core.errors import InputError
from anthropometry.io.outputs import OUTPUT_MARKER, find_unused_path
from anthropometry.io.photos import is_photo
from anthropometry.io.zip_names import decode_member_names

MAX_ARCHIVE_FILES = 250_000  # two photos for each row of the longest roster, plus a margin
MAX_DIRECTORY_DEPTH = 50
MAX_UNPACKED_BYTES = 50_000_000_000
# Photos barely compress. Silhouettes do, so the ratio limit applies only to large archives.
MAX_COMPRESSION_RATIO, RATIO_EXEMPT_BYTES = 100, 1_000_000_000
_COMPRESSION_METHODS = (
    zipfile.ZIP_STORED,
    zipfile.ZIP_DEFLATED,
)  # the others can use unbounded memory
_ENCRYPTED = 0x1  # a bit of a member's flags
_TERMINATION_SIGNALS = ("SIGTERM", "SIGHUP", "SIGBREAK")  # no platform has all three
VIDEO_SUFFIXES = (".mov", ".mp4")  # a Live Photo includes a video, which is its larger part


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


@contextmanager
def open_as_directory(source: Path, roster: Path | None = None) -> Iterator[Path]:
    """Yield `source`, or, for a zip, a private temporary directory that holds its files.

    `roster`, if it is not in the zip, helps to decode the names of the files.
    """
    if not is_zip(source):
        yield source
        return
    with _exit_on_termination(), tempfile.TemporaryDirectory(prefix="anthropometry-") as temporary:
        directory = Path(temporary)
        try:
            with zipfile.ZipFile(source) as archive:
                _extract_archive(archive, directory, roster)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise InputError(f"{source} is damaged or cut short. Download it again.") from error
        except (OSError, UnicodeError) as error:
            raise InputError(f"Cannot unpack {source}: {error}.") from error
        directory = _unwrap_root_directory(directory)
        try:
            yield directory
        except InputError as error:
            if str(directory) not in str(error):
                raise
            raise InputError(str(error).replace(str(directory), str(source))) from error


@contextmanager
def _exit_on_termination() -> Iterator[None]:
    """Turn a termination signal into SystemExit, because its default action skips all cleanup."""

    def raise_exit(number: int, frame: object) -> None:
        for handled in handled_signals:  # a closing terminal signals twice
            signal.signal(handled, signal.SIG_IGN)
        raise SystemExit(128 + number)

    handled_signals = [
        number
        for number in signal.Signals
        if number.name in _TERMINATION_SIGNALS and signal.getsignal(number) == signal.SIG_DFL
        if threading.current_thread() is threading.main_thread()  # no other may set a handler
    ]
    with ExitStack() as cleanup:
        for number in handled_signals:
            cleanup.callback(signal.signal, number, signal.signal(number, raise_exit))
        yield


def _extract_archive(archive: zipfile.ZipFile, directory: Path, roster: Path | None) -> None:
    names = decode_member_names(archive, roster)
    members = [(member, name) for member, text in names.items() if (name := _get_member_path(text))]
    _check_archive(Path(str(archive.filename)), members, directory)
    for member, name in members:
        path = directory / name
        if not path.resolve().is_relative_to(directory.resolve()):
            raise InputError(f"{archive.filename} holds {name}, which leads out of the zip.")
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():  # a zip may repeat a name, and neither photo may overwrite the other
            path = find_unused_path(path, "copy")
        with archive.open(member) as member_file, path.open("xb") as file:
            shutil.copyfileobj(member_file, file)
        os.utime(path, (time.time(), time.mktime((*member.date_time, 0, 0, -1))))


def _get_member_path(text: str) -> PurePosixPath | None:
    """Return the relative path in `text`, or None for a directory, video or system file."""
    text = text.replace("\\", "/")
    name = PurePosixPath(text.lstrip("/"))
    is_hidden = name.name.startswith(".") and name.name != OUTPUT_MARKER
    is_ignored = is_hidden or "__MACOSX" in name.parts or name.suffix.lower() in VIDEO_SUFFIXES
    return None if is_ignored or text.endswith("/") or not name.name else name


def _check_archive(
    source: Path, named_members: list[tuple[zipfile.ZipInfo, PurePosixPath]], directory: Path
) -> None:
    """Enforce the limits on the sizes in the zip's index, which `zipfile` never reads beyond."""
    members = [member for member, _ in named_members]
    size_bytes = sum(member.file_size for member in members)
    violations = {
        f"holds over {MAX_ARCHIVE_FILES:,} files": len(members) > MAX_ARCHIVE_FILES,
        f"has folders over {MAX_DIRECTORY_DEPTH} deep": any(
            len(name.parent.parts) > MAX_DIRECTORY_DEPTH for _, name in named_members
        ),
        f"unpacks to over {MAX_UNPACKED_BYTES // 10**9} GB": size_bytes > MAX_UNPACKED_BYTES,
        f"unpacks to over {MAX_COMPRESSION_RATIO} times its size": (
            size_bytes > max(RATIO_EXEMPT_BYTES, MAX_COMPRESSION_RATIO * source.stat().st_size)
        ),
        f"does not fit in {directory.parent}": size_bytes > shutil.disk_usage(directory).free,
        "has a password": any(member.flag_bits & _ENCRYPTED for member in members),
        "is packed by an unusual method": any(
            member.compress_type not in _COMPRESSION_METHODS for member in members
        ),
    }
    if violation := next(
        (violation for violation, is_violated in violations.items() if is_violated), None
    ):
        raise InputError(f"{source} {violation}. Unpack it yourself, and name the folder.")


def _unwrap_root_directory(directory: Path) -> Path:
    """Return the only subdirectory of `directory`, unless it holds just one person's photos."""
    match list(directory.iterdir()):
        case [child] if child.is_dir():
            contents = list(child.iterdir())
            return directory if len(contents) <= 2 and all(map(is_photo, contents)) else child
    return directory
