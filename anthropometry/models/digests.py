"""SHA-256 digests of files, directories and the installed program, for cache invalidation."""

import hashlib
from functools import cache
from pathlib import Path

from anthropometry.io.photos import MAX_PHOTO_BYTES
from anthropometry.models import compute_models_digest


def compute_digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()


def compute_file_digest(path: Path) -> str:
    """Hash a file's content. Return "" if it is unreadable, empty or over the photo size limit."""
    try:
        if not 0 < path.stat().st_size <= MAX_PHOTO_BYTES:
            return ""
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def compute_directory_digest(directory: Path, pattern: str = "*") -> str:
    """Hash the relative paths and contents of the files that match `pattern`."""
    files = {file.relative_to(directory).as_posix(): file for file in directory.glob(pattern)}
    return compute_digest([(name, compute_file_digest(files[name])) for name in sorted(files)])


def compute_program_digest() -> str:
    """Hash the code and models in use, by content because installers may normalise mtimes."""
    return compute_digest(_compute_package_digest(), compute_models_digest())


@cache
def _compute_package_digest() -> str:
    package = Path(__file__).parent.parent
    return compute_digest(
        compute_directory_digest(package, "**/*.py"),
        compute_directory_digest(package / "data", "**/*"),
    )
