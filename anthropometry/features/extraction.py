"""Named lengths from one photo, with a cache for cross-validation."""

import hashlib
from collections.abc import Hashable, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from anthropometry.core.anatomy import LANDMARKS
from anthropometry.core.capture import Capture
from anthropometry.core.errors import CaptureError
from anthropometry.core.measurements import BASIC_GIRTHS
from anthropometry.core.view import View
from anthropometry.io.photos import get_hint_path, read_photo
from anthropometry.landmarks.profile import FRONT_LINES, SIDE_LINES
from anthropometry.landmarks.tape import HORIZONTAL_GIRTHS
from anthropometry.models import cache_per_model_directory
from anthropometry.models.digests import compute_file_digest
from anthropometry.parallel.mapping import map_unordered
from anthropometry.pipeline.options import Options, load_components
from anthropometry.pipeline.view_extraction import extract_view

# From the side, the arms lie inside the outline and the legs overlap.
_GIRTHS = {"front": BASIC_GIRTHS, "side": HORIZONTAL_GIRTHS}
_LINES = {"front": FRONT_LINES, "side": SIDE_LINES}

#: Lengths in cm by feature name, or the error that prevented their extraction.
type Extraction = pd.Series | CaptureError


def list_feature_names(view_name: str) -> dict[str, list[str]]:
    """List the names of each feature group of the "front" or "side" view."""
    stems = {
        "chords": _GIRTHS[view_name],
        "landmarks": [f"{name}_height" for name in LANDMARKS],
        "profile": [
            f"{line}_{index:02}"
            for line, band_counts in _LINES[view_name].items()
            for index in range(sum(band_counts.values()))
        ],
    }
    return {group: [f"{view_name}_{stem}_cm" for stem in stems[group]] for group in stems}


def compute_lengths(view: View) -> pd.Series:
    """Compute every feature of `view`, named for the direction that the person faces."""
    view_name = "front" if view.landmarks.facing == "front" else "side"
    names, height_cm = list_feature_names(view_name), view.height_px * view.cm_per_px
    lengths_cm = {
        "chords": [view.chord_cm(name) or 0.0 for name in _GIRTHS[view_name]],
        "landmarks": height_cm * (1 - view.profile.landmarks[:, 1]),
        "profile": height_cm * np.concatenate([*view.profile.widths.values()]),
    }
    return pd.concat([pd.Series(lengths_cm[group], names[group]) for group in names])


def extract_lengths(
    inputs: Sequence[tuple[Any, float]], options: Options, jobs: int | None
) -> list[Extraction]:
    """Extract the lengths of each (photo, height_cm) of `inputs`, on `jobs` processes.

    Files and bytes are cached by content, unless `options` holds a user's object, whose changes
    cannot be detected.
    """
    is_cacheable = isinstance(options.segmenter, str) and options.landmark_finder is None
    cache = _get_cache(options) if is_cacheable else {}
    keys = [
        (digest, height_cm) if (digest := _compute_photo_digest(photo)) else index
        for index, (photo, height_cm) in enumerate(inputs)
    ]
    extractions = {key: cache[key] for key in keys if key in cache}
    pending = {key: item for key, item in zip(keys, inputs, strict=True) if key not in extractions}
    pending_keys, extract = list(pending), partial(_extract_photo, options)
    for index, extraction in map_unordered(extract, list(pending.values()), jobs):
        extractions[key := pending_keys[index]] = extraction
        if isinstance(key, tuple) and not isinstance(extraction, CaptureError):
            cache[key] = extraction
    return [extractions[key] for key in keys]


@cache_per_model_directory
def _get_cache(options: Options) -> dict[Hashable, Extraction]:
    return {}


def _compute_photo_digest(photo: object) -> Hashable:
    """Hash a file with its strokes, or bytes. Any other kind of photo gives None."""
    if isinstance(photo, str | PathLike):
        digest = compute_file_digest(Path(photo))
        return digest and (digest, compute_file_digest(get_hint_path(Path(photo))))
    return hashlib.sha256(photo).digest() if isinstance(photo, bytes) else None


def _extract_photo(options: Options, item: tuple[Any, float]) -> Extraction:
    photo, height_cm = item
    if isinstance(photo, View):  # from `measure`, which has already analysed it
        if options == Options():
            return compute_lengths(photo)
        photo = photo.capture
    try:
        capture = photo if isinstance(photo, Capture) else read_photo(photo)
        return compute_lengths(extract_view(capture, height_cm, load_components(options)))
    except CaptureError as error:
        return error.with_traceback(None)  # the traceback would keep the decoded photo in memory
