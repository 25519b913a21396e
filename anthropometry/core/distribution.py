"""The joint distribution of one person's true measurements."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.capture import TAPE_RELATIVE_STD
from anthropometry.core.covariance import Covariance
from anthropometry.core.measurements import INTERVAL_Z

type Source = Literal["estimate", "tape", "table"]

#: Quantities that a distribution may hold beside the measurements, in cm, kg and litres.
AUXILIARY_NAMES = ("height", "weight", "volume")
#: Relative standard deviation between the position of a user's tape and ours. It is independent of
#: the rest of the body.
TAPE_PLACEMENT_ERROR = 0.012
#: The z-score above which a tape value conflicts with an estimate. A correct value exceeds it about
#: once in a few hundred.
MAX_TAPE_Z_SCORE = 3.5


class Marginal(NamedTuple):
    """The distribution of one quantity."""

    value: float
    std: float = math.nan  # NaN where a method gives no interval
    source: Source = "estimate"

    @classmethod
    def from_tape(cls, value: float) -> Marginal:
        """Return the marginal of a value that was measured by tape."""
        return cls(value, TAPE_RELATIVE_STD * value, "tape")

    @classmethod
    def from_interval(cls, value: float, low: float, high: float) -> Marginal:
        """Return the marginal of an estimate with the 90% interval from `low` to `high`."""
        return cls(value, (high - low) / (2 * INTERVAL_Z))

    @property
    def half_width(self) -> float:
        """Half of the 90% interval."""
        return INTERVAL_Z * self.std

    @property
    def interval(self) -> tuple[float, float]:
        """The lower and upper end of the 90% interval."""
        return self.value - self.half_width, self.value + self.half_width


@dataclass(frozen=True)
class MeasurementDistribution:
    """A marginal for each quantity, and the correlations between their errors.

    It is computed once for a person. Calibration and tape values update it, and the checks, the
    indices, the sizers and the 3D body read it.

    Attributes
    ----------
    marginals : dict of str to Marginal
        By measurement name, in cm or degrees. It may also hold `AUXILIARY_NAMES`.
    correlated_names : tuple of str
        The rows and columns of `correlation`. It is empty if the method gives no covariance.
    correlation : (n, n) array
        NaN marks a pair whose correlation is unknown.

    Examples
    --------
    >>> covariance = Covariance(("chest", "waist"), np.array([[4.0, 3], [3, 9]]))
    >>> body = MeasurementDistribution.from_covariance({"chest": 100, "waist": 86}, covariance)
    >>> body["waist"].std, body.get_correlation("chest", "waist")
    (3.0, 0.5)
    >>> body.find_tape_conflicts({"chest": 103, "waist": 34})
    ['waist']
    """

    marginals: dict[str, Marginal] = field(default_factory=dict)
    correlated_names: tuple[str, ...] = ()
    correlation: Array = field(default_factory=lambda: np.eye(0), compare=False, repr=False)

    @classmethod
    def from_covariance(
        cls, values: Mapping[str, float], covariance: Covariance
    ) -> MeasurementDistribution:
        """Build a distribution from `values`. Those that `covariance` lacks get no interval."""
        names = tuple(name for name in covariance.names if name in values)
        matrix = covariance.of(names)
        stds = np.sqrt(matrix.diagonal())
        scales = np.where(stds > 0, stds, 1)
        std_by_name = dict(zip(names, stds.tolist(), strict=True))
        marginals = {
            name: Marginal(value, std_by_name.get(name, math.nan)) for name, value in values.items()
        }
        return cls(marginals, names, matrix / np.outer(scales, scales))

    def __contains__(self, name: str) -> bool:
        return name in self.marginals

    def __getitem__(self, name: str) -> Marginal:
        return self.marginals[name]

    @property
    def measurements(self) -> dict[str, Marginal]:
        """The marginals other than those of `AUXILIARY_NAMES`."""
        return {name: m for name, m in self.marginals.items() if name not in AUXILIARY_NAMES}

    @property
    def values_cm(self) -> dict[str, float]:
        """The value of each measurement. An angle is in degrees."""
        return {name: marginal.value for name, marginal in self.measurements.items()}

    @property
    def covariance(self) -> Covariance | None:
        """D R D, for the standard deviations D and the correlations R; None if R is unknown."""
        if not self.correlated_names:
            return None
        stds = np.array([self[name].std for name in self.correlated_names])
        return Covariance(self.correlated_names, self.correlation * np.outer(stds, stds))

    def get_correlation(self, first: str, second: str) -> float | None:
        """Return the correlation of two quantities' errors, or None if it is unknown."""
        names = self.correlated_names
        if first not in names or second not in names:
            return None
        correlation = float(self.correlation[names.index(first), names.index(second)])
        return None if math.isnan(correlation) else correlation

    def select_measurements(self, names: Collection[str]) -> MeasurementDistribution:
        """Return the joint distribution of those of `names` that it holds."""
        indices = [index for index, name in enumerate(self.correlated_names) if name in names]
        return MeasurementDistribution(
            {name: marginal for name, marginal in self.marginals.items() if name in names},
            tuple(self.correlated_names[index] for index in indices),
            self.correlation[np.ix_(indices, indices)],
        )

    def update_marginals(self, marginals: Mapping[str, Marginal]) -> MeasurementDistribution:
        """Return a copy with `marginals` added or replaced, and the same correlations."""
        return replace(self, marginals={**self.marginals, **marginals})

    def update_values(self, values: Mapping[str, float]) -> MeasurementDistribution:
        """Return a copy with other values, and the same errors."""
        return self.update_marginals({n: self[n]._replace(value=v) for n, v in values.items()})

    def scale_errors(self, names: Collection[str], factor: float) -> MeasurementDistribution:
        """Return a copy in which the standard deviations of `names` are multiplied by `factor`."""
        return self.update_marginals({n: self[n]._replace(std=factor * self[n].std) for n in names})

    def compute_tape_z_scores(self, tape_cm: Mapping[str, float]) -> dict[str, float]:
        """Return the absolute z-score of each tape value that has an estimate to compare with."""
        return {
            name: abs(cm - marginal.value) / math.hypot(marginal.std, TAPE_PLACEMENT_ERROR * cm)
            for name, cm in tape_cm.items()
            if (marginal := self.marginals.get(name)) and marginal.source == "estimate"
        }

    def find_tape_conflicts(self, tape_cm: Mapping[str, float]) -> list[str]:
        """Return the names whose tape value lies over `MAX_TAPE_Z_SCORE` from its estimate."""
        return [
            name for name, z in self.compute_tape_z_scores(tape_cm).items() if z > MAX_TAPE_Z_SCORE
        ]
