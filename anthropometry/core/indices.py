"""Whole-body indices that health studies use: the BMI, two ratios and the volume."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from anthropometry.core.arrays import Array
from anthropometry.core.capture import STATED_HEIGHT_ERROR
from anthropometry.core.distribution import MeasurementDistribution
from anthropometry.core.measurements import INTERVAL_Z

BODY_DENSITY_KG_L = 1.01
# Relative standard deviation of the density. Fat is 0.9 kg/L and other tissue 1.1 kg/L, and
# the lungs' air counts as volume. Rendered people's densities vary by 2.9%, mesh errors included.
DENSITY_ERROR = 0.03


@dataclass(frozen=True)
class Index:
    """A ratio, or a volume in litres, with its 90% interval.

    Attributes
    ----------
    value : float
    low, high : float
        value ± 1.645 standard deviations, by first-order error propagation. NaN if unknown.
    """

    value: float
    low: float
    high: float


class IndexLayout(NamedTuple):
    """The title, column names and decimal digits of an index in a table."""

    title: str
    columns: tuple[str, str, str]  # value, lower bound, upper bound
    digits: int

    def build_cells(self, index: Index | None) -> dict[str, float | None]:
        """Round `index` under its columns. What is unknown is None."""
        values = (index.value, index.low, index.high) if index else (math.nan,) * 3
        return {
            column: round(float(value), self.digits) if math.isfinite(value) else None
            for column, value in zip(self.columns, values, strict=True)
        }


INDICES = {
    "waist_hip_ratio": IndexLayout(
        "waist / hip", ("waist_hip_ratio", "waist_hip_ratio_low", "waist_hip_ratio_high"), 3
    ),
    "waist_height_ratio": IndexLayout(
        "waist / height",
        ("waist_height_ratio", "waist_height_ratio_low", "waist_height_ratio_high"),
        3,
    ),
    "volume_l": IndexLayout("volume, litres", ("volume_l", "volume_low_l", "volume_high_l"), 1),
}
INDEX_COLUMNS = tuple(column for layout in INDICES.values() for column in layout.columns)


def compute_bmi[Value: (float, Array)](weight_kg: Value, height_cm: Value) -> Value:
    """Return the body mass index in kg/m², of numbers or of arrays.

    >>> compute_bmi(81.0, 180.0)
    25.0
    """
    return weight_kg / (height_cm / 100) ** 2


def compute_indices(distribution: MeasurementDistribution, height_cm: float) -> dict[str, Index]:
    """Compute each index whose terms `distribution` holds.

    To first order, the ratio a / b has the relative variance
    var(a) / a² + var(b) / b² - 2 cov(a, b) / ab, so an error that both share cancels.

    Parameters
    ----------
    distribution : MeasurementDistribution
        Without correlations, the indices have no intervals.
    height_cm : float
        As stated. Its error is independent unless `distribution` correlates it with the waist.

    Returns
    -------
    dict of str to Index
        By the names in `INDICES`.
    """
    ratios = {
        f"waist_{name}_ratio": compute_ratio(distribution, "waist", name, height_cm)
        for name in ("hip", "height")
    }
    indices = {name: ratio for name, ratio in ratios.items() if ratio}
    if "volume" in distribution:
        volume = distribution["volume"]
        has_interval = distribution.get_correlation("volume", "volume") is not None
        variance = (volume.std / volume.value) ** 2 if has_interval else math.nan
        indices["volume_l"] = build_index(volume.value, variance)
    return indices


def compute_ratio(
    distribution: MeasurementDistribution, dividend: str, divisor: str, height_cm: float
) -> Index | None:
    """Divide one measurement by another or by `height`. Return None if either is absent."""
    values = distribution.values_cm | {"height": height_cm}
    if not (values.get(dividend) and values.get(divisor)):
        return None

    def get_relative_covariance(first: str, second: str) -> float:
        if first == second == "height":  # the divisor is the stated height, whatever else is known
            return STATED_HEIGHT_ERROR**2
        if (correlation := distribution.get_correlation(first, second)) is None:
            return 0 if second == "height" else math.nan
        stds = distribution[first].std * distribution[second].std
        return correlation * stds / (values[first] * values[second])

    variance = (
        get_relative_covariance(dividend, dividend)
        + get_relative_covariance(divisor, divisor)
        - 2 * get_relative_covariance(dividend, divisor)
    )
    return build_index(values[dividend] / values[divisor], variance)


def build_index(value: float, relative_variance: float) -> Index:
    half_width = INTERVAL_Z * value * math.sqrt(abs(relative_variance))  # can round below 0
    return Index(value, value - half_width, value + half_width)
