"""Fits the forest sizer to people whose size is known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GroupKFold

from anthropometry.body.population import sample_body
from anthropometry.body.tailor import measure_body
from anthropometry.core.arrays import Array
from anthropometry.core.errors import InputError
from anthropometry.core.measurements import BASIC_MEASUREMENTS
from anthropometry.io.tables.headers import parse_header
from anthropometry.io.tables.quantities import is_blank
from anthropometry.io.tables.records import read_table
from anthropometry.io.tables.results import Row, parse_rows
from anthropometry.sizing.forest import ForestSizer, ForestTrees, save_forest
from anthropometry.sizing.inputs import SizingInput
from anthropometry.sizing.loading import FOREST_FILE
from anthropometry.sizing.rows import size_row
from anthropometry.sizing.selection import WrapperSelector
from anthropometry.sizing.standards import EN_13402
from anthropometry.training.job import Job

MIN_FOREST_PEOPLE = 20
_TREE_COUNT = 100
_FOREST_FOLD_COUNT = 3
_LEAF_SIZES = (1, 3, 10, 30)
_MIN_FILLED_FRACTION = 0.9  # a column is used if at least this fraction of the rows have it
_SEXES = ("female", "male")
_PHOTO_RELATIVE_STD = 0.03  # standard deviation, as a fraction of the value


@dataclass(frozen=True, eq=False)
class SizeDataset:
    """Measurements and the size that fitted, one row per fitting, with no missing values."""

    measurements: pd.DataFrame
    sexes: Array | None
    sizes: Array
    person_ids: Array  # equal for rows of one person
    relative_std: float  # the median measurement std, as a fraction of the value

    def select_rows(self, rows: Array) -> SizeDataset:
        sexes = None if self.sexes is None else self.sexes[rows]
        sizes, person_ids = self.sizes[rows], self.person_ids[rows]
        return SizeDataset(
            self.measurements.iloc[rows], sexes, sizes, person_ids, self.relative_std
        )

    def build_features(self, names: Sequence[str]) -> Array:
        """Return the measurements in `names`, then a column that is 1 where the sex is male."""
        male = np.zeros(len(self.sizes)) if self.sexes is None else self.sexes == "male"
        return np.column_stack([self.measurements[list(names)], male])


def read_size_dataset(path: Path, column: str | None = None) -> tuple[SizeDataset, int]:
    """Read a user's table of fitted sizes. Return the dataset and the table's row count."""
    table = read_table(path)
    header = (
        None if column else table.find_header("fitted_size") or table.find_header("size_fitted")
    )
    header = header or table.require_header(
        parse_header(column or "size").name, "Name it with --column."
    )
    if not column and header.name == "size" and table.find_header("size_decided_by"):
        raise InputError(f"The sizes in {path} are our own estimates. Add a fitted_size column.")
    rows = [
        row | {"size": record[header]}
        for row, record in zip(parse_rows(table), table.records, strict=True)
        if not is_blank(record[header])
    ]
    return build_size_dataset(rows), len(table.records)


def build_size_dataset(rows: Sequence[Row]) -> SizeDataset:
    """Keep the columns that 90% of `rows` have, then the complete rows. Each row needs a `size`."""
    measurements_by_row = [SizingInput.from_row(row).accept_all_tapes().marginals for row in rows]
    measurements = pd.DataFrame(
        [
            {name: row_measurements[name].value for name in row_measurements}
            for row_measurements in measurements_by_row
        ]
    )
    measurements = measurements.loc[:, measurements.notna().mean() >= _MIN_FILLED_FRACTION]
    sexes = np.array([row.get("sex") for row in rows])
    has_sex = np.isin(sexes, _SEXES)
    by_sex = has_sex.sum() >= _MIN_FILLED_FRACTION * len(rows)
    person_ids = np.array([row.get("person") or f"row {i}" for i, row in enumerate(rows)])
    sizes = _normalise_size_case([str(row["size"]) for row in rows])
    complete = measurements.notna().all(axis=1).to_numpy() & (has_sex | (not by_sex))
    relative_stds = pd.Series(
        [
            measurement.std / measurement.value
            for row_measurements in measurements_by_row
            for measurement in row_measurements.values()
        ]
    )
    dataset = SizeDataset(
        measurements, sexes if by_sex else None, sizes, person_ids, relative_stds.fillna(0).median()
    )
    dataset = dataset.select_rows(np.flatnonzero(complete))
    if (
        measurements.empty
        or len(set(dataset.person_ids)) < MIN_FOREST_PEOPLE
        or len(set(dataset.sizes)) < 2
    ):
        raise InputError(
            f"A forest needs at least {MIN_FOREST_PEOPLE} people, in at least two sizes, each with "
            "a size and with measurements such as chest_cm."
        )
    return dataset


def _normalise_size_case(sizes: list[str]) -> Array:
    """Map labels that differ only in case, such as `m` and `M`, to their first spelling."""
    first_spellings: dict[str, str] = {}
    return np.array([first_spellings.setdefault(size.casefold(), size) for size in sizes])


def fit_sizer(dataset: SizeDataset, garment: str, seed: int = 0) -> ForestSizer:
    names, forest = _fit_forest(dataset, seed)
    measurements = dataset.measurements[names]
    class_order = np.argsort(
        measurements.rank().mean(axis=1).groupby(dataset.sizes).mean().to_numpy()
    )
    return ForestSizer(
        garment,
        forest.classes_[class_order].tolist(),
        {
            name: [float(measurements[name].min()), float(measurements[name].max())]
            for name in names
        },
        [] if dataset.sexes is None else sorted(set(dataset.sexes.tolist())),
        to_forest_trees(forest, class_order),
        float(dataset.relative_std),
    )


def cross_validate_accuracy(dataset: SizeDataset, seed: int = 0) -> float:
    """Return the grouped k-fold accuracy, with feature selection repeated within each fold."""
    correct_count = 0
    folds = GroupKFold(_FOREST_FOLD_COUNT, shuffle=True, random_state=seed)
    for train, test in folds.split(dataset.sizes, groups=dataset.person_ids):
        names, forest = _fit_forest(dataset.select_rows(train), seed)
        correct_count += (
            forest.predict(dataset.build_features(names)[test]) == dataset.sizes[test]
        ).sum()
    return correct_count / len(dataset.sizes)


def _fit_forest(dataset: SizeDataset, seed: int) -> tuple[list[str], RandomForestClassifier]:
    selector = WrapperSelector(random_state=seed).fit(dataset.measurements, dataset.sizes)
    names = selector.get_feature_names_out().tolist()
    forests = (
        RandomForestClassifier(
            _TREE_COUNT,
            min_samples_leaf=leaf_size,
            max_features=0.75,
            oob_score=True,
            random_state=seed,
        ).fit(dataset.build_features(names), dataset.sizes)
        for leaf_size in _LEAF_SIZES
    )
    return names, min(forests, key=lambda forest: _compute_brier_score(forest, dataset.sizes))


def _compute_brier_score(forest: RandomForestClassifier, sizes: Array) -> float:
    """Return the mean squared error of the out-of-bag probabilities, a proper scoring rule."""
    one_hot = sizes[:, None] == forest.classes_
    return float(np.mean((forest.oob_decision_function_ - one_hot) ** 2))


def to_forest_trees(forest: RandomForestClassifier, class_order: Array) -> ForestTrees:
    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
    children = []
    for tree, root in zip(trees, roots, strict=True):
        pairs = np.column_stack([tree.children_left, tree.children_right])
        children.append(root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs))
    return ForestTrees(
        roots,
        np.concatenate(children).astype(np.int32),
        np.concatenate([tree.feature.clip(0) for tree in trees]).astype(np.uint8),
        np.concatenate([tree.threshold for tree in trees]),
        np.concatenate([tree.value[:, 0, class_order] for tree in trees]).astype(np.float16),
    )


def train_sizes(job: Job) -> None:
    dataset = sample_size_dataset(job.seed, len(job.person_indices))
    save_forest(job.output_directory / FOREST_FILE, fit_sizer(dataset, "sizes", job.seed))


def sample_size_dataset(seed: int = 0, count: int = 3000) -> SizeDataset:
    """Sample `count` bodies with their true EN 13402-3 size, and add measurement noise."""
    rng = np.random.default_rng(seed)
    rows = []
    for _ in range(count):
        body = sample_body(rng)
        tailoring = measure_body(body)
        row = {
            f"{name}_cm": tailoring.measure_value(name) for name in BASIC_MEASUREMENTS
        }  # available in every method
        size = size_row(row | {"sex": body.sex}, [EN_13402])["size"]
        noisy_row = {name: cm * rng.normal(1, _PHOTO_RELATIVE_STD) for name, cm in row.items()}
        rows.append(noisy_row | {"sex": body.sex, "height_cm": body.height_cm, "size": size})
    return replace(build_size_dataset(rows), relative_std=_PHOTO_RELATIVE_STD)
