"""Model files: a versioned zip of NumPy arrays and JSON settings, with no pickle."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.errors import InputError
from anthropometry.io.atomic import replace_atomically

MODEL_FORMAT_VERSION = 2  # differs from version 1 only in the contents of a calibration


@dataclass(frozen=True)
class Provenance:
    """The inputs that reproduce a fitted model.

    Attributes
    ----------
    seed : int
        The random seed of the fit.
    recipe : dict
        The hyperparameters, as JSON values.
    parents : dict of str to str
        The `compute_model_digest` of each model file that the fit read, by filename.
    """

    seed: int
    recipe: dict[str, Any]
    parents: dict[str, str]  # filename -> digest


@dataclass(frozen=True, eq=False)
class ModelFile:
    """The contents of a model file.

    Attributes
    ----------
    kind : str
        The model type, such as "corrected" or "calibration".
    arrays : dict of str to ndarray
        The fitted parameters, by stored key.
    settings : dict
        The JSON settings in the header.
    version : int
        The format version with which the file was written.
    """

    kind: str
    arrays: dict[str, Array]
    settings: dict[str, Any]
    version: int


def save_model(
    path: Path, kind: str, arrays: Mapping[str, Array], settings: Mapping[str, Any] | None = None
) -> None:
    """Write a model file, atomically replacing any file at `path`.

    Parameters
    ----------
    path : Path
        The output file, in NumPy's compressed `.npz` format.
    kind : str
        The model type, which `load_model` checks.
    arrays : mapping of str to ndarray
        The fitted parameters. Object arrays are not supported.
    settings : mapping, optional
        JSON values to store in the header.
    """
    _write_archive(
        path, {"kind": kind, "version": MODEL_FORMAT_VERSION, "settings": settings or {}}, arrays
    )


def load_model(path: Path, *kinds: str) -> ModelFile:
    """Read a model file, without unpickling anything.

    Parameters
    ----------
    path : Path
        A file written by `save_model`.
    *kinds : str
        The accepted model types.

    Returns
    -------
    ModelFile

    Raises
    ------
    InputError
        If the file is unreadable or corrupt, has a newer format, or its type is not in `kinds`.
    """
    with _open_archive(path) as (header, archive):
        model = ModelFile(
            header["kind"], _read_arrays(archive), header["settings"], header["version"]
        )
    if model.kind not in kinds:
        raise InputError(f"{path} holds a {model.kind} model, but a {kinds[0]} model is needed.")
    return model


def compute_model_digest(path: Path) -> str:
    """Hash a model's settings and the CRC of each array, without decompressing the arrays.

    Parameters
    ----------
    path : Path
        A file written by `save_model`.

    Returns
    -------
    str
        16 hexadecimal digits, independent of the provenance and the file's timestamps.
    """
    with _open_archive(path) as (header, archive):
        members = [member for member in archive.zip.infolist() if member.filename != "header.npy"]
        content = [sorted((member.filename, member.CRC) for member in members), header["settings"]]
    return compute_short_digest(content)


def compute_short_digest(value: object) -> str:
    """Return the first 16 hexadecimal digits of the SHA-256 of `value` serialised as JSON."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def read_provenance(path: Path) -> Provenance | None:
    with _open_archive(path) as (header, _):
        return Provenance(**header["provenance"]) if "provenance" in header else None


def record_provenance(path: Path, provenance: Provenance) -> None:
    """Add `provenance` to the header of the model file at `path`."""
    with _open_archive(path) as (header, archive):
        arrays = _read_arrays(archive)
    _write_archive(path, header | {"provenance": asdict(provenance)}, arrays)


def _write_archive(path: Path, header: dict[str, Any], arrays: Mapping[str, Array]) -> None:
    with replace_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, header=json.dumps(header), **arrays)


def _read_arrays(archive: np.lib.npyio.NpzFile) -> dict[str, Array]:
    return {name: archive[name] for name in archive.files if name != "header"}


@contextmanager
def _open_archive(path: Path) -> Iterator[tuple[dict[str, Any], Any]]:
    """Yield the header and the archive. Any error in reading them is raised as `InputError`."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            header = json.loads(str(archive["header"]))
            if header["version"] <= MODEL_FORMAT_VERSION:
                yield header, archive
                return
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged, or is not an anthropometry model file.") from error
    raise InputError(f"{path} was written by a newer anthropometry. Upgrade to use it.")
