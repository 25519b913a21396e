"""The base method's outputs for several people, as the arrays that calibration uses."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.capture import Person
from anthropometry.core.distribution import Marginal
from anthropometry.estimators.inference import Inference

# Half-width over value, for a method without intervals: about the shipped methods' for a girth.
DEFAULT_RELATIVE_MARGIN = 0.06


@dataclass(frozen=True, eq=False)
class BaseRows:
    """One row for each pair of photos. Unknown values are NaN."""

    values_cm: dict[str, Array]
    margins_cm: dict[str, Array]
    features: Array  # (rows, features)
    height_cm: Array
    weight_kg: Array
    sex: Array  # "female", "male" or ""

    @classmethod
    def from_inferences(cls, inferences: Sequence[Inference], people: Sequence[Person]) -> BaseRows:
        def to_array(values: Iterable[float | None]) -> Array:
            return np.array(list(values), float)

        rows = [inference.distribution.measurements for inference in inferences]
        values_cm, margins_cm = {}, {}
        for name in dict.fromkeys(name for row in rows for name in row):
            marginals = [row.get(name, Marginal(np.nan)) for row in rows]
            values_cm[name] = to_array(marginal.value for marginal in marginals)
            half_widths_cm = to_array(marginal.half_width for marginal in marginals)
            margins_cm[name] = np.where(
                half_widths_cm > 0, half_widths_cm, DEFAULT_RELATIVE_MARGIN * abs(values_cm[name])
            )
        return cls(
            values_cm,
            margins_cm,
            np.array([inference.features for inference in inferences], float),
            to_array(person.height_cm for person in people),
            to_array(person.weight_kg for person in people),
            np.array([person.sex or "" for person in people]),
        )

    @property
    def log_relative_size(self) -> Array:
        """The logarithm of each row's mean measurement over its height."""
        values_cm = np.abs([*self.values_cm.values()])
        return np.log(np.nanmean(values_cm, axis=0) / self.height_cm)

    def __len__(self) -> int:
        return len(self.height_cm)

    def __getitem__(self, rows: Array) -> BaseRows:
        return BaseRows(
            {name: column[rows] for name, column in self.values_cm.items()},
            {name: column[rows] for name, column in self.margins_cm.items()},
            *(array[rows] for array in (self.features, self.height_cm, self.weight_kg, self.sex)),
        )
