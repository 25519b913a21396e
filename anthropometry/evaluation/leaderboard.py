"""A comparison of methods on the same labelled people, in one table and one plot."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LinearRegression

from anthropometry.core.arrays import Array
from anthropometry.core.capture import Person
from anthropometry.core.errors import CaptureError, InputError
from anthropometry.core.view import View
from anthropometry.estimators.interval_wrapper import IntervalWrapper
from anthropometry.evaluation.agreement import compute_weighted_mean, generate_bootstrap_counts
from anthropometry.io.photos import read_photo
from anthropometry.landmarks import analyse
from anthropometry.pipeline.options import Options, load_components
from anthropometry.segmentation import find_silhouette
from anthropometry.sizing.five_sizes import five_size_index

GIRTHS = ["chest", "waist", "hip"]
_COLUMNS = [f"{name}_cm" for name in GIRTHS]
_PUBLISHED = "published"

type Views = tuple[View, View] | None  # None if a photo shows nobody, or the wrong view


@dataclass(frozen=True, eq=False)
class _Split:
    """One data set's people, with the no-photo predictions and each named segmenter's views."""

    X_train: pd.DataFrame
    X_test: pd.DataFrame
    y_train: pd.DataFrame
    y_test: pd.DataFrame
    remove_offsets: bool
    no_photo_cm: pd.DataFrame
    view_cache: dict[Options, tuple[list[Views], float]] = field(default_factory=dict)


class Leaderboard:
    """Scores methods by their chest, waist and hip errors, given both photos, height and sex.

    Unlike in `measure`, no capture check or pose correction runs. Where a method gives no value,
    it is scored with the no-photo prediction and counted as `failed`, so that every row covers the
    same people.
    """

    def __init__(self) -> None:
        self._splits: dict[str, _Split] = {}
        self._rows: dict[tuple[str, str], dict[str, float]] = {}

    def add_dataset(
        self,
        name: str,
        X_train: pd.DataFrame,
        X_test: pd.DataFrame,
        y_train: pd.DataFrame,
        y_test: pd.DataFrame,
        remove_offsets: bool = False,
    ) -> None:
        """Add people for later methods, and the row "no photo": a regression on height and sex.

        Parameters
        ----------
        name : str
        X_train, X_test, y_train, y_test : DataFrame
            The `data` and `target` of `anthropometry.datasets`, in `train_test_split`'s order.
        remove_offsets : bool
            Whether to subtract from each error the mean error of the other people of that sex.
            Use it where the targets are defined differently from ours, as in BodyM.
        """
        if not X_test.sex.isin(["female", "male"]).all():
            raise InputError("Every row of X_test needs a sex of female or male.")
        train, test = (np.column_stack([X.height_cm, X.sex == "male"]) for X in (X_train, X_test))
        regression = LinearRegression().fit(train, y_train[_COLUMNS])
        no_photo_cm = pd.DataFrame(regression.predict(test), X_test.index, _COLUMNS)
        self._splits[name] = _Split(
            X_train, X_test, y_train[_COLUMNS], y_test[_COLUMNS], remove_offsets, no_photo_cm
        )
        scores = _compute_scores(self._splits[name], no_photo_cm)
        self._rows[name, "no photo"] = scores | {"time_ms": 0}

    def add_method(self, name: str, method: Any = None, **options: Any) -> None:
        """Score a method on each data set. An existing row of that `name` is replaced.

        Parameters
        ----------
        name : str
        method : str, Estimator or scikit-learn pipeline, optional
            A clone of a pipeline is fitted on each data set's training people.
        **options
            `model`, `segmenter`, `segmenter_model` and `landmark_finder`, as for `measure`.
        """
        if not self._splits:
            raise InputError("Call add_dataset before add_method.")
        for dataset_name, split in self._splits.items():
            is_pipeline = isinstance(method, BaseEstimator)
            fitted = clone(method).fit(split.X_train, split.y_train) if is_pipeline else method
            estimates_cm, time_ms = _run_method(
                split, Options.from_arguments(method=fitted, **options)
            )
            scores = _compute_scores(split, estimates_cm)
            self._rows[dataset_name, name] = scores | {"time_ms": time_ms}

    def add_published(self, name: str, **scores: float) -> None:
        """Add a paper's `scores`, named as the columns of `scores`, such as ``waist_mm=28.7``."""
        self._rows[_PUBLISHED, name] = scores

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each data set and method.

        `<girth>_mm` is the mean absolute error, and `<girth>_low_mm` and `<girth>_high_mm` bound
        its 95% bootstrap interval over people. `wrong_size_percent` is by `five_size_index`.
        `failed` counts people, and `time_ms` is the processor time for one, without any fitting.
        """
        table = pd.DataFrame.from_dict(self._rows, orient="index").rename_axis(["people", "method"])
        return table.loc[table.index.unique("people")]

    def format_table(self) -> pd.DataFrame:
        """Return `scores` as rounded text, with each interval beside its error."""
        text = self.scores.map(lambda value: "" if pd.isna(value) else f"{value:.0f}")
        errors = {}
        for name in GIRTHS:
            low, high = text[f"{name}_low_mm"], text[f"{name}_high_mm"]
            interval = (" (" + low + " to " + high + ")").where(low != "", "")
            errors[f"{name}_mm"] = text[f"{name}_mm"] + interval
        return pd.DataFrame(errors).join(text[["wrong_size_percent", "failed", "time_ms"]])

    def plot(self) -> Array:
        """Plot each girth's errors with their intervals, and the times. Return the four axes."""
        scores = self.scores.dropna(subset="waist_mm")
        methods = scores.index.unique("method")
        figure = plt.figure(figsize=(11, 1.3 + 0.35 * len(methods)), layout="constrained")
        *panels, time_panel = figure.subplots(1, len(GIRTHS) + 1, sharey=True)
        for index, (people, rows) in enumerate(scores.groupby("people", sort=False)):
            y = methods.get_indexer(rows.index.get_level_values("method")) + 0.15 * index
            for axes, name in zip(panels, GIRTHS, strict=True):
                axes.hlines(y, rows[f"{name}_low_mm"], rows[f"{name}_high_mm"], f"C{index}")
                axes.plot(rows[f"{name}_mm"], y, "o", label=people)
                axes.set_xlabel(f"{name} error (mm)")
            time_panel.plot(rows.time_ms.where(rows.time_ms > 0), y, "o")
        for axes in (*panels, time_panel):
            axes.set_xscale("log", base=2)
            axes.xaxis.set_major_formatter("{x:g}")
            axes.grid(alpha=0.3)
        time_panel.set(xlabel="time for one person (ms)", ylim=(len(methods) - 0.4, -0.6))
        panels[0].set_yticks(range(len(methods)), methods, parse_math=False)
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
        return np.array(figure.axes)


def _run_method(split: _Split, options: Options) -> tuple[pd.DataFrame, float]:
    """Return the test people's girths, with NaN for a failure, and the mean time in ms."""
    components = load_components(options)
    estimator = components.estimator
    if isinstance(estimator, IntervalWrapper):  # it would replace gross errors with the default's
        estimator = estimator.method
    people = [(row, Person(row.height_cm, sex=row.sex)) for row in split.X_test.itertuples()]

    def analyse_photo(photo: Any, height_cm: float) -> View:
        capture = read_photo(photo)
        silhouette = find_silhouette(capture, components.segmenter)
        return analyse(capture, silhouette, height_cm, landmark_finder=components.landmark_finder)

    def extract_views(index: int) -> Views:
        row, person = people[index]
        with suppress(CaptureError):
            front, side = (analyse_photo(p, person.height_cm) for p in (row.front, row.side))
            if front.landmarks.facing == "front" != side.landmarks.facing:
                return front, side
        return None

    def estimate_girths(index: int) -> list[float]:
        if not (pair := views[index]):
            return [np.nan] * len(GIRTHS)
        # Copies, because the estimators cache their intermediate values for each view.
        front, side = (replace(view) for view in pair)
        values_cm = estimator.estimate(front, side, people[index][1]).values_cm
        return [values_cm.get(name, np.nan) for name in GIRTHS]

    # A user's object may change between calls, so only a named segmenter's views are shared.
    is_cacheable = isinstance(options.segmenter, str) and options.landmark_finder is None
    cache = split.view_cache if is_cacheable else {}
    key = replace(options, method=None, model=None) if is_cacheable else Options()
    if key not in cache:
        cache[key] = _map_timed(extract_views, len(people))
    views, view_time_ms = cache[key]
    girths_cm, estimate_time_ms = _map_timed(estimate_girths, len(people))
    return pd.DataFrame(girths_cm, split.X_test.index, _COLUMNS), view_time_ms + estimate_time_ms


def _map_timed[Value](function: Callable[[int], Value], count: int) -> tuple[list[Value], float]:
    """Apply `function` to each index. The mean time in ms omits the first, which loads models."""
    values = [function(0)]
    start = time.process_time()
    values += map(function, range(1, count))
    return values, 1000 * (time.process_time() - start) / max(count - 1, 1)


def _compute_scores(split: _Split, estimates_cm: pd.DataFrame) -> dict[str, float]:
    people, truth_cm = split.X_test, split.y_test
    errors_cm = estimates_cm.fillna(split.no_photo_cm) - truth_cm
    if split.remove_offsets:
        groups = errors_cm.groupby(people.sex)
        errors_cm -= (
            (groups.transform("sum") - errors_cm) / (groups.transform("count") - 1)
        ).fillna(0)
    scores: dict[str, float] = {}
    counts = np.vstack(list(generate_bootstrap_counts(people.person.to_numpy())))
    for name in GIRTHS:
        errors_mm = 10 * errors_cm[f"{name}_cm"].abs().to_numpy()
        low, high = np.percentile(compute_weighted_mean(errors_mm, counts), [2.5, 97.5])
        scores |= {f"{name}_mm": errors_mm.mean(), f"{name}_low_mm": low, f"{name}_high_mm": high}
    is_wrong = _assign_sizes(people, truth_cm + errors_cm) != _assign_sizes(people, truth_cm)
    failed_count = estimates_cm.isna().any(axis=1).sum()
    return scores | {"wrong_size_percent": 100 * is_wrong.mean(), "failed": failed_count}


def _assign_sizes(people: pd.DataFrame, girths_cm: pd.DataFrame) -> Array:
    values_cm = girths_cm.set_axis(GIRTHS, axis=1).assign(height=people.height_cm)
    female, male = (five_size_index(sex, values_cm) for sex in ("female", "male"))
    return np.where(people.sex == "male", male, female)
