"""The options of a run, and the loading of the models that they name."""

import hashlib
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path
from typing import Any

from anthropometry.core.arrays import Image
from anthropometry.core.errors import InputError
from anthropometry.core.estimate import Estimator
from anthropometry.core.landmark_finder import LandmarkFinder
from anthropometry.core.silhouette import Segmenter
from anthropometry.estimators import get_estimator
from anthropometry.estimators.fitted_pipeline import FittedPipelineEstimator
from anthropometry.estimators.interval_wrapper import IntervalWrapper
from anthropometry.io.photos import read_photo
from anthropometry.models import cache_per_model_directory, compute_models_digest
from anthropometry.models.files import compute_short_digest
from anthropometry.pipeline.arguments import is_empty, to_path
lazy from anthropometry.segmentation import get_segmenter

_INTERFACES = {  # the other options are paths
    "method": ("name", "estimate"),
    "segmenter": ("segment",),
    "landmark_finder": ("find_landmarks",),
}
_NAMED_OPTIONS = ("method", "segmenter")  # these also accept a shipped implementation's name


@dataclass(frozen=True)
class Options:
    """The settings that are the same for every person of a run.

    Attributes
    ----------
    method : str or Estimator, optional
        By default the method that `model` names, or else ``"corrected"``.
    model : Path, optional
        A file from `calibrate` or ``anthropometry train deep``.
    segmenter : str or Segmenter
        A shipped segmenter's name, or an object with `segment`.
    segmenter_model : Path, optional
        The named segmenter's model file.
    background : Path, optional
        A photo of the empty room, from the same camera position.
    landmark_finder : LandmarkFinder, optional
        An object with `find_landmarks`, whose points replace the shipped ones.
    """

    method: str | Estimator | None = None  # the model's own method, or else `corrected`
    model: Path | None = None
    segmenter: str | Segmenter = "auto"
    segmenter_model: Path | None = None
    background: Path | None = None
    landmark_finder: LandmarkFinder | None = None

    @classmethod
    def from_arguments(cls, **arguments: Any) -> Options:
        """Validate `arguments`. Paths are made absolute, so that any worker resolves them."""
        values = {name: value for name, value in arguments.items() if not is_empty(value)}
        if unknown := arguments.keys() - {field.name for field in fields(cls)}:
            raise InputError(f"There is no argument {min(unknown)}.")
        for name, value in values.items():
            if name not in _INTERFACES:
                values[name] = to_path(name, value).absolute()
            elif name == "method" and _is_scikit_learn_model(value):
                values[name] = IntervalWrapper(FittedPipelineEstimator(value))
            elif not _implements(value, _INTERFACES[name]):
                expected = f"an object with {' and '.join(_INTERFACES[name])}"
                if name not in _NAMED_OPTIONS:
                    raise InputError(f"{name} must be {expected}, not {value!r}.")
                if not isinstance(value, str):
                    raise InputError(f"{name} must be a name, or {expected}, not {value!r}.")
        return cls(**values)


def _is_scikit_learn_model(value: object) -> bool:
    return _implements(value, ("get_params", "predict")) and not hasattr(value, "estimate")


def _implements(value: object, attributes: tuple[str, ...]) -> bool:
    return not isinstance(value, type) and all(hasattr(value, name) for name in attributes)


@dataclass(frozen=True, eq=False)
class PipelineComponents:
    """The loaded models and background image of an `Options`, with the models' digest."""

    segmenter: Segmenter
    estimator: Estimator
    background: Image | None
    model_digest: str
    landmark_finder: LandmarkFinder | None = None


def load_components(options: Options) -> PipelineComponents:
    """Load the models and the background that `options` names. Each is cached until it is modified.

    Parameters
    ----------
    options : Options

    Returns
    -------
    PipelineComponents
        The `segmenter`, the `estimator`, the `background` as an (H, W, 3) uint8 RGB array or None,
        the `model_digest` and any `landmark_finder`.

    Raises
    ------
    InputError
        If a name is unknown or a file is unreadable.
    """
    method, segmenter, background = options.method, options.segmenter, options.background
    if method is None or isinstance(method, str):
        method = _load_estimator(method, options.model, _get_mtime_ns(options.model))
    if isinstance(segmenter, str):
        segmenter = _load_segmenter(
            segmenter, options.segmenter_model, _get_mtime_ns(options.segmenter_model)
        )
    model_files = tuple(
        (path, _get_mtime_ns(path)) for path in (options.model, options.segmenter_model) if path
    )
    background_image = (
        _load_background(background, _get_mtime_ns(background)) if background else None
    )
    return PipelineComponents(
        segmenter,
        method,
        background_image,
        _compute_model_digest(model_files),
        options.landmark_finder,
    )


def _get_mtime_ns(path: Path | None) -> int | None:
    """Return the modification time, which is in each cache key so that a rewritten file reloads."""
    return path.stat().st_mtime_ns if path and path.exists() else None


@cache_per_model_directory
def _load_estimator(method: str | None, model: Path | None, mtime_ns: int | None) -> Estimator:
    return get_estimator(method, model)


@cache_per_model_directory
def _load_segmenter(name: str, model: Path | None, mtime_ns: int | None) -> Segmenter:
    return get_segmenter(name, model)


@cache_per_model_directory
def _compute_model_digest(model_files: tuple[tuple[Path, int | None], ...]) -> str:
    """Digest the models in use and the user's `model_files`, each with its modification time."""
    digests = [
        hashlib.sha256(path.read_bytes()).hexdigest() for path, _ in model_files if path.is_file()
    ]
    return (
        compute_short_digest([compute_models_digest(), *digests])
        if digests
        else compute_models_digest()
    )


@lru_cache(maxsize=1)
def _load_background(background: Path, mtime_ns: int | None) -> Image:
    return read_photo(background).image
