"""Nguyen and Nguyen's comparison of forests, with and without selection, and an SVM."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from anthropometry.core.arrays import Array
from anthropometry.sizing.selection import WrapperSelector

TREE_COUNTS = (100, 200, 300, 400, 500)


def compare_classifiers(
    bodies: pd.DataFrame,
    sizes: Array,
    seed: int = 0,
    tree_counts: Sequence[int] = TREE_COUNTS,
    fold_count: int = 3,
) -> pd.DataFrame:
    """Cross-validate random forests and an SVM, with and without wrapper feature selection.

    This is the experiment of Nguyen and Nguyen (2016, tables 1 to 3). Features are selected
    inside each fold.

    Parameters
    ----------
    bodies : (n_people, n_features) DataFrame
        One column for each measurement.
    sizes : (n_people,) array
        Class labels.
    seed : int
        Seeds the folds, the selector and the forests.
    tree_counts : sequence of int
        The forests' numbers of trees, in increasing order.
    fold_count : int
        Number of cross-validation folds.

    Returns
    -------
    DataFrame
        A row for each `fold`, `classifier` and `features` ("all" or "selected"). `names` lists
        the features, `error` is the misclassified fraction of the test fold, `seconds` is the
        processor time to fit, and `selection_seconds` that of the preceding selection.
    """
    records = []
    for fold, (train, test) in enumerate(
        KFold(fold_count, shuffle=True, random_state=seed).split(sizes)
    ):
        start = time.process_time()
        selector = WrapperSelector(random_state=seed).fit(bodies.iloc[train], sizes[train])
        selection_seconds = time.process_time() - start
        for features, names in (
            ("all", bodies.columns),
            ("selected", selector.get_feature_names_out()),
        ):
            values = bodies[names].to_numpy()
            for name, model, seconds in _fit_classifiers(
                values[train], sizes[train], tree_counts, seed
            ):
                records.append(
                    {
                        "fold": fold,
                        "classifier": name,
                        "features": features,
                        "names": tuple(names),
                        "error": 1 - model.score(values[test], sizes[test]),
                        "seconds": seconds,
                        "selection_seconds": selection_seconds if features == "selected" else 0,
                    }
                )
    return pd.DataFrame(records)


def _fit_classifiers(
    values: Array, sizes: Array, tree_counts: Sequence[int], seed: int
) -> Iterator[tuple[str, Any, float]]:
    # Each forest is warm-started from the previous one, so its time is cumulative.
    forest = RandomForestClassifier(warm_start=True, random_state=seed)
    seconds = 0.0
    for tree_count in tree_counts:
        seconds += _time_fit(forest.set_params(n_estimators=tree_count), values, sizes)
        yield f"forest of {tree_count}", forest, seconds
    svm = make_pipeline(StandardScaler(), SVC(C=10))
    yield "SVM", svm, _time_fit(svm, values, sizes)


def _time_fit(model: Any, values: Array, sizes: Array) -> float:
    start = time.process_time()
    model.fit(values, sizes)
    return time.process_time() - start
