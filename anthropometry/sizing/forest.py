"""The random forest sizer, stored as plain arrays so that inference needs no scikit-learn."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.errors import InputError
from anthropometry.core.size import Recommendation
from anthropometry.models import load_model, save_model
from anthropometry.sizing.chart import COLLAR_MEASUREMENTS
from anthropometry.sizing.inputs import SizingInput
from anthropometry.sizing.sampling import get_known_correlations, sample_measurements
from anthropometry.sizing.sizer import (
    FIT_OFFSETS,
    OFF_CHART,
    KitLine,
    SizeClassifier,
    build_missing_input_result,
    build_unsupported_sex_result,
    format_name,
    is_girth,
    resolve_fit,
)

_MODEL_KIND = "sizes"
# The model file's key for each field whose name differs from it.
_STORED_KEYS = {
    "class_probabilities": "shares",
    "feature_ranges": "spans",
    "training_relative_std": "learnt_error",
}
_MAX_EXTRAPOLATION_FRACTION = 0.02  # allowed beyond the range of the training data
_FOREST_SAMPLE_COUNT = 200  # each sample traverses every tree
_SIZE_STEP_FRACTION = 0.08  # one size step is about this fraction of a girth


@dataclass(frozen=True, eq=False)
class ForestTrees:
    """The nodes of all trees, concatenated."""

    roots: Array  # (trees,)
    children: Array  # (nodes, 2): at or below the threshold, and above it; a leaf points to itself
    feature: Array  # (nodes,)
    threshold: Array  # (nodes,)
    class_probabilities: Array  # (nodes, sizes): over the training samples at the node

    def predict_with_contributions(self, values: Array) -> tuple[Array, Array]:
        """Return each size's probability, and each feature's (features, sizes) contribution."""
        nodes = self.roots
        contributions = np.zeros((len(values), self.class_probabilities.shape[1]))
        while True:
            above = values[self.feature[nodes]] > self.threshold[nodes]
            next_nodes = self.children[nodes, above.astype(int)]
            if (next_nodes == nodes).all():
                probabilities = self.class_probabilities[nodes].mean(axis=0, dtype=float)
                return probabilities, contributions / len(nodes)
            np.add.at(
                contributions,
                self.feature[nodes],
                self.class_probabilities[next_nodes] - self.class_probabilities[nodes],
            )
            nodes = next_nodes

    def predict_probabilities(self, samples: Array) -> Array:
        """Return the (samples, sizes) probabilities of the (samples, features) `samples`."""
        nodes = np.tile(self.roots, (len(samples), 1))
        while True:
            above = np.take_along_axis(samples, self.feature[nodes], axis=1) > self.threshold[nodes]
            next_nodes = self.children[nodes, above.astype(int)]
            if (next_nodes == nodes).all():
                return self.class_probabilities[nodes].mean(axis=1, dtype=float)
            nodes = next_nodes


@dataclass(frozen=True, eq=False)
class ForestSizer:
    """Predicts sizes with a random forest trained on people whose size is known."""

    garment: str
    classes: list[str]
    feature_ranges: dict[str, list[float]]  # measurement -> its training minimum and maximum
    sexes: list[str]  # in the training data; with two, the sex is the last feature
    trees: ForestTrees
    training_relative_std: float = 0.0  # of the training measurements: std over value
    fit: str = "regular"
    kit: tuple[KitLine, ...] = ()

    @property
    def measurements(self) -> set[str]:
        return set(self.feature_ranges)

    def list_missing(self, sizing_input: SizingInput) -> list[str]:
        return [name for name in self.feature_ranges if name not in sizing_input.marginals]

    def get_classifier(self, sizing_input: SizingInput) -> SizeClassifier:
        def classify_values(values: Mapping[str, Array]) -> Array:
            features = self._build_features(sizing_input, values)
            return self.trees.predict_probabilities(features).argmax(axis=1)

        return SizeClassifier(
            sizing_input, list(self.feature_ranges), self.classes, classify_values
        )

    def get_sizes(self, sex: str | None) -> list[str]:
        applies = not self.sexes or sex in self.sexes
        return [size for size in self.classes if applies and size != OFF_CHART]

    def describe(self) -> str:
        ranges = (
            f"{format_name(name)} {low:.0f}-{high:.0f}"
            for name, (low, high) in self.feature_ranges.items()
        )
        sizes = ", ".join(size for size in self.classes if size != OFF_CHART)
        sexes = " and ".join(self.sexes) or "either sex"
        return f"{self.garment}, {sexes}: a forest for {sizes}, from {', '.join(ranges)} (cm, kg)"

    def recommend(self, sizing_input: SizingInput) -> Recommendation:
        if self.sexes and sizing_input.sex not in self.sexes:
            return build_unsupported_sex_result(sizing_input.sex)
        if missing := self.list_missing(sizing_input):
            return build_missing_input_result(missing)
        values = {name: sizing_input.marginals[name].value for name in self.feature_ranges}
        if out_of_range := self._find_out_of_range_features(values):
            notes = (f"The {format_name(out_of_range[0])} is outside what the forest learnt from.",)
            return Recommendation(OFF_CHART, decided_by=(out_of_range[0],), notes=notes)
        (features,) = self._build_features(sizing_input, values)
        class_probabilities, contributions = self.trees.predict_with_contributions(features)
        best_index, names, probabilities = class_probabilities.argmax(), list(values), {}
        if sampled_values := sample_measurements(
            self._subtract_training_variance(sizing_input), names
        ):
            samples = self._build_features(sizing_input, sampled_values)[:_FOREST_SAMPLE_COUNT]
            means = self.trees.predict_probabilities(samples).mean(axis=0).tolist()
            probabilities = dict(zip(self.classes, means, strict=True))
        decided_by = (names[contributions[: len(names), best_index].argmax()],)
        correlations = get_known_correlations(sizing_input, names)
        return Recommendation(self.classes[best_index], probabilities, decided_by, (), correlations)

    def _build_features(
        self, sizing_input: SizingInput, values: Mapping[str, Array | float]
    ) -> Array:
        """Return the (samples, features) matrix: `values` scaled for the fit, then the sex."""
        ease = 1 + _SIZE_STEP_FRACTION * FIT_OFFSETS[resolve_fit(sizing_input, self.fit)]
        columns = [
            values[name] * (ease if is_girth(name) and name not in COLLAR_MEASUREMENTS else 1)
            for name in self.feature_ranges
        ]
        is_male = sizing_input.sex == "male"
        return np.column_stack(np.broadcast_arrays(*columns, is_male)).astype("float32")

    def _subtract_training_variance(self, sizing_input: SizingInput) -> SizingInput:
        """Subtract the training data's error variance, which the forest already accounts for."""
        measurements = {}
        for name in self.feature_ranges:
            measurement = sizing_input.marginals[name]
            variance = measurement.std**2 - (self.training_relative_std * measurement.value) ** 2
            measurements[name] = measurement._replace(std=math.sqrt(max(variance, 0)))
        return sizing_input.update_marginals(measurements)

    def _find_out_of_range_features(self, values: dict[str, float]) -> list[str]:
        return [
            name
            for name, (low, high) in self.feature_ranges.items()
            if not low * (1 - _MAX_EXTRAPOLATION_FRACTION)
            <= values[name]
            <= high * (1 + _MAX_EXTRAPOLATION_FRACTION)
        ]


def save_forest(path: Path, sizer: ForestSizer) -> None:
    names = "classes", "feature_ranges", "sexes", "training_relative_std"
    settings = {_STORED_KEYS.get(name, name): getattr(sizer, name) for name in names}
    arrays = {_STORED_KEYS.get(name, name): array for name, array in vars(sizer.trees).items()}
    save_model(path, _MODEL_KIND, arrays, settings)


def load_forest(path: Path, garment: str) -> ForestSizer:
    model = load_model(path, _MODEL_KIND)
    names = {key: name for name, key in _STORED_KEYS.items()}
    arrays = {names.get(key, key): array for key, array in model.arrays.items()}
    settings = {names.get(key, key): value for key, value in model.settings.items()}
    try:
        return ForestSizer(garment, trees=ForestTrees(**arrays), **settings)
    except TypeError as error:
        raise InputError(f"{path} is damaged: parts of its forest are missing.") from error
