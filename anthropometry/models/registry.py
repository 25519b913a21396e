"""Resolves the active model files: those in the selected directory, then the shipped ones.

The selection is stored in an environment variable, so that worker processes inherit it.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, cast
from weakref import WeakKeyDictionary

from anthropometry.core.errors import InputError
from anthropometry.models.files import compute_model_digest, compute_short_digest, read_provenance

#: The directory of the model files that are installed with the package.
SHIPPED_MODEL_DIRECTORY = Path(__file__).parent.parent / "data"
MODEL_DIRECTORY_VARIABLE = "ANTHROPOMETRY_MODELS"

_MAX_CACHED_MODELS = 32  # exceeds any loader's variant count; bounds the cache for user files
_caches: list[Any] = []


def get_model_path(name: str) -> Path:
    """Resolve a model filename to the active file.

    Parameters
    ----------
    name : str
        A filename, such as "corrected.npz".

    Returns
    -------
    Path
        The file in the selected model directory if it exists there, or else the shipped file.

    Raises
    ------
    InputError
        If the selected model directory does not exist.
    """
    directory = _get_model_directory()
    return (
        directory / name
        if directory and (directory / name).exists()
        else SHIPPED_MODEL_DIRECTORY / name
    )


def cache_per_model_directory[Loader: Callable[..., Any]](load: Loader) -> Loader:
    """Memoise a model loader until `using_models` changes the model directory.

    Parameters
    ----------
    load : callable
        A function of hashable arguments whose result depends on the active models.

    Returns
    -------
    callable
        `load` with an LRU cache.
    """
    _caches.append(lru_cache(_MAX_CACHED_MODELS)(load))
    return cast(Loader, _caches[-1])


def cache_per_view[Loader: Callable[..., Any]](predict: Loader) -> Loader:
    """Memoise a function of a view, until the view is freed or the model directory changes.

    Parameters
    ----------
    predict : callable
        A function of one hashable, weakly referenceable view.

    Returns
    -------
    callable
        `predict` with a weak-key cache.
    """

    @cache_per_model_directory
    def get_cache() -> WeakKeyDictionary[object, object]:
        return WeakKeyDictionary()

    @wraps(predict)
    def predict_cached(view: object) -> object:
        if view not in get_cache():
            get_cache()[view] = predict(view)
        return get_cache()[view]

    return cast(Loader, predict_cached)


@contextmanager
def using_models(directory: Path | str) -> Iterator[None]:
    """Prefer the models in `directory` to the shipped ones, within a `with` block.

    The selection applies to this process and its child processes. Entering and leaving the block
    both clear the model caches.

    Parameters
    ----------
    directory : Path or str
        A directory of model files. A file that it lacks falls back to the shipped one.
    """
    previous_directory = os.environ.get(MODEL_DIRECTORY_VARIABLE, "")
    _set_model_directory(str(Path(directory).absolute()))
    try:
        yield
    finally:
        _set_model_directory(previous_directory)


def get_models_label() -> str:
    """Return the label that results record for the active models.

    Returns
    -------
    str
        The name of the selected model directory, or "shipped" if none is selected.
    """
    directory = _get_model_directory()
    return directory.absolute().name if directory else "shipped"


def compute_models_digest() -> str:
    """Hash the active model files.

    Returns
    -------
    str
        16 hexadecimal digits, which change when any file's `compute_model_digest` changes.
    """
    return compute_short_digest(_compute_digests())


def find_mismatched_models() -> list[str]:
    """List the active files whose recorded parent digests differ from the active parents'."""
    digests = _compute_digests()
    return [
        name
        for name in digests
        if (provenance := read_provenance(get_model_path(name)))
        and not provenance.parents.items() <= digests.items()
    ]


def _compute_digests() -> dict[str, str]:
    directories = SHIPPED_MODEL_DIRECTORY, _get_model_directory() or SHIPPED_MODEL_DIRECTORY
    names = sorted({path.name for directory in directories for path in directory.glob("*.npz")})
    return {name: compute_model_digest(get_model_path(name)) for name in names}


def _get_model_directory() -> Path | None:
    name = os.environ.get(MODEL_DIRECTORY_VARIABLE)
    if name and not Path(name).is_dir():
        raise InputError(
            f"There is no folder of models at {name}. Check {MODEL_DIRECTORY_VARIABLE}."
        )
    return Path(name) if name else None


def _set_model_directory(directory: str) -> None:
    os.environ[MODEL_DIRECTORY_VARIABLE] = directory
    for cache in _caches:
        cache.cache_clear()
