"""The scikit-learn transformer from photos to named lengths."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from anthropometry.core.arrays import Array
from anthropometry.core.errors import CaptureError, InputError
from anthropometry.core.landmark_finder import LandmarkFinder
from anthropometry.core.silhouette import Segmenter
from anthropometry.features.extraction import extract_lengths, list_feature_names
from anthropometry.io.tables import quantities
from anthropometry.pipeline.arguments import is_empty, to_count, to_list
from anthropometry.pipeline.options import Options

_VIEWS = ("front", "side")
_GROUPS = ("chords", "landmarks", "profile")
_PARSERS: dict[str, Callable[[str], float]] = {
    "height_cm": lambda text: quantities.parse_height_cm(text, "cm"),
    "weight_kg": lambda text: quantities.parse_weight_kg(text, "kg"),
    "sex": lambda text: {"female": 0, "male": 1, None: np.nan}[quantities.parse_sex(text)],
}


class SilhouetteFeatures(TransformerMixin, BaseEstimator):
    """Transforms a DataFrame of photos and heights into named lengths in cm.

    Each photo is segmented, levelled, landmarked and scaled as in `measure`. Files and bytes are
    cached by content for the life of the process, so a grid search analyses each photo once.

    A fitted pipeline that holds this transformer is a valid `method` for `measure`, if its `y`
    was a DataFrame or Series with names such as `waist_cm`.

    Parameters
    ----------
    features : {"chords", "landmarks", "profile"} or a sequence of them
        "chords" are the widths and depths at the girths, as `front_waist_cm`. "landmarks" are
        heights above the soles, as `side_knee_right_height_cm`. "profile" is the width of each
        band along the trunk and limbs, as `front_trunk_07_cm`. A width is 0 where its line misses
        the silhouette, as beyond the frame.
    views : sequence of {"front", "side"}
        The photo columns to use. A cell is anything that `measure` accepts as a photo.
    metadata : sequence of {"weight_kg", "sex"}
        The columns to pass through, after `height_cm`. The sex is 0 for female and 1 for male.
    segmenter : str or Segmenter
    landmark_finder : LandmarkFinder, optional
        As for `measure`.
    n_jobs : int, optional
        The number of processes: one by default, or one for each core if -1.

    Attributes
    ----------
    feature_names_in_ : (n_features_in_,) array of str
    n_features_in_ : int
    required_columns_ : list of str
        The columns that `transform` reads.
    target_names_ : list of str
        The column names of `y`, or an empty list if it had none.

    Examples
    --------
    >>> X = pd.DataFrame({"front": ["a_front.jpg"], "side": ["a_side.jpg"], "height_cm": [170]})
    >>> SilhouetteFeatures().fit(X).get_feature_names_out()[:4].tolist()
    ['height_cm', 'front_head_cm', 'front_neck_cm', 'front_chest_cm']
    """

    def __init__(
        self,
        features: str | Sequence[str] = "chords",
        *,
        views: Sequence[str] = _VIEWS,
        metadata: Sequence[str] = (),
        segmenter: str | Segmenter = "auto",
        landmark_finder: LandmarkFinder | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.features = features
        self.views = views
        self.metadata = metadata
        self.segmenter = segmenter
        self.landmark_finder = landmark_finder
        self.n_jobs = n_jobs

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        """Validate the parameters, and record the column names of `X` and `y`. No photo is read."""
        groups = _parse_choices("features", self.features, _GROUPS)
        views = _parse_choices("views", self.views, _VIEWS)
        metadata = _parse_choices("metadata", self.metadata, ("weight_kg", "sex"))
        _validate_columns(X, ["height_cm", *metadata, *views])
        validate_data(self, X, skip_check_array=True)
        self.required_columns_ = ["height_cm", *metadata, *views]
        self._feature_names = ["height_cm", *metadata] + [
            name for view in views for group in groups for name in list_feature_names(view)[group]
        ]
        is_named = isinstance(y, pd.DataFrame | pd.Series)
        self.target_names_ = list(map(str, pd.DataFrame(y).columns)) if is_named else []
        return self

    def transform(self, X: pd.DataFrame) -> Array:
        """Compute the (n_rows, n_features) lengths.

        The features of an absent or unusable photo are NaN, and a warning names its row.

        Raises
        ------
        InputError
            If a column is absent, or a height or weight is invalid.
        """
        check_is_fitted(self)
        _validate_columns(X, self.required_columns_)
        rows = [
            {name: _parse_cell(name, row[name], label) for name in _PARSERS if name in row}
            for label, row in X[self.required_columns_].iterrows()
        ]
        cells = [
            (index, photo)
            for view in _VIEWS[::-1]  # if both face the camera, the front column's takes precedence
            if view in self.required_columns_
            for index, photo in enumerate(X[view])
            if not is_empty(photo)
        ]
        extractions = extract_lengths(
            [(photo, rows[index]["height_cm"]) for index, photo in cells],
            Options.from_arguments(segmenter=self.segmenter, landmark_finder=self.landmark_finder),
            None if self.n_jobs == -1 else to_count("n_jobs", self.n_jobs) or 1,
        )
        causes = {}
        for (index, _), extraction in zip(cells, extractions, strict=True):
            if isinstance(extraction, CaptureError):
                causes[index] = extraction.message
            else:
                rows[index] |= extraction.to_dict()
        table = pd.DataFrame(rows, X.index, self._feature_names, float)
        _warn_about_missing_values(table, causes)
        return table.to_numpy(copy=True)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Return the name of each output column. `input_features` is ignored."""
        check_is_fitted(self)
        return np.array(self._feature_names, object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False  # the cells are photos, not numbers
        tags.input_tags.string = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def _parse_choices(name: str, value: object, choices: Sequence[str]) -> list[str]:
    selected = to_list(name, value)
    if not set(selected) <= set(choices):
        raise InputError(f"{name} must be among {', '.join(choices)}; got {value!r}.")
    return [choice for choice in choices if choice in selected]


def _validate_columns(X: object, columns: list[str]) -> None:
    if not isinstance(X, pd.DataFrame):
        raise InputError(
            f"X must be a DataFrame with {', '.join(columns)}; got {type(X).__name__}."
        )
    if absent := [name for name in columns if name not in X]:
        raise InputError(f"X has no column {absent[0]}; expected {', '.join(columns)}.")


def _parse_cell(name: str, value: object, label: object) -> float:
    """Parse `value` as a roster's cell. Only `height_cm`, which sets the scale, cannot be empty."""
    if is_empty(value):
        if name == "height_cm":
            raise InputError(f"Row {label} has no height_cm.")
        return np.nan
    try:
        return _PARSERS[name](str(value))
    except InputError as error:
        raise InputError(f"Row {label}: {error}") from error


def _warn_about_missing_values(table: pd.DataFrame, causes: dict[int, str]) -> None:
    """Warn once about the rows with NaN, with the first one's entry in `causes`, if it has one."""
    is_missing = table.isna()
    if len(indices := np.flatnonzero(is_missing.any(axis=1))):
        index = indices[0]
        cause = causes.get(index, f"{is_missing.iloc[index].idxmax()} is absent.")
        warnings.warn(
            f"{len(indices)} of {len(table)} rows have NaN features. Row {table.index[index]}: "
            f"{cause} Drop such rows, or add a SimpleImputer to the pipeline.",
            stacklevel=2,
        )
