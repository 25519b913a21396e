"""Published health indices, with the probability of each band. They are no diagnosis."""

import math
from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import NormalDist
from typing import NamedTuple

from anthropometry.core.capture import STATED_HEIGHT_ERROR, STATED_WEIGHT_ERROR, Person, Sex
from anthropometry.core.distribution import TAPE_PLACEMENT_ERROR, Marginal, MeasurementDistribution
from anthropometry.core.indices import (
    BODY_DENSITY_KG_L,
    DENSITY_ERROR,
    Index,
    build_index,
    compute_bmi,
    compute_indices,
    compute_ratio,
)
from anthropometry.core.measurements import INTERVAL_Z


class Bands(NamedTuple):
    """The names of an index's bands, and by sex the values at which each after the first starts."""

    names: tuple[str, ...]
    thresholds: dict[Sex | None, tuple[float, ...]]  # under None if the sex does not matter

    def get_thresholds(self, sex: Sex | None) -> tuple[float, ...] | None:
        return self.thresholds.get(None) or self.thresholds.get(sex)

    def find_band(self, value: float, sex: Sex | None) -> str | None:
        """Return the band of `value`, or None if it depends on an unknown `sex`."""
        thresholds = self.get_thresholds(sex)
        return self.names[bisect_right(thresholds, value)] if thresholds else None


BANDS = {
    # WHO's classes for adults.
    "bmi": Bands(("underweight", "healthy", "overweight", "obese"), {None: (18.5, 25, 30)}),
    # NICE (2022), for the waist midway between the ribs and the hips. It names no band below 0.4.
    "waist_height_ratio": Bands(("low", "healthy", "increased", "high"), {None: (0.4, 0.5, 0.6)}),
    # WHO's expert consultation (2011), for the same waist.
    "waist_hip_ratio": Bands(("not_increased", "increased"), {"female": (0.85,), "male": (0.9,)}),
}
MAX_WAIST_HEIGHT_BMI = 35  # NICE gives its bands for a lower BMI only
MIN_AGE = 20  # of the adults in the body fat study; younger people's BMI is judged by age
# Relative fat mass (Woolcott and Bergman 2018) is intercept - 20 height / waist, in percent, for
# the waist at the top of the hip bone. Of our girths, `abdomen` lies nearest to that.
_FAT_INTERCEPTS, _FAT_SLOPE = {"female": 76, "male": 64}, 20
# The interquartile range of its error against DXA, in percentage points, and a normal's in stds.
_FAT_ERROR_IQRS, _NORMAL_IQR = {"female": 4.9, "male": 4.2}, 1.349
DISCLAIMER = "This is no diagnosis, and our estimate was not checked against a measured body fat."


@dataclass(frozen=True)
class Health:
    """One person's health indices.

    Attributes
    ----------
    indices : dict of str to Index
        `bmi`, `waist_height_ratio`, `waist_hip_ratio` and `body_fat_percent`, each with its 90%
        interval. Those that the inputs do not allow are absent.
    bands : dict of str to str
        The band that each index's value lies in.
    probabilities : dict of str to dict of str to float
        For each index in `bands` that has an interval, the probability of each of its bands.
    notes : tuple of str
        Why an index is absent or less reliable, and that the rest is no diagnosis.
    """

    indices: dict[str, Index] = field(default_factory=dict)
    bands: dict[str, str] = field(default_factory=dict)
    probabilities: dict[str, dict[str, float]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def assess_health(
    distribution: MeasurementDistribution, person: Person, has_photos: bool
) -> Health:
    """Compute the health indices that `distribution` and `person` allow."""
    if person.age is not None and person.age < MIN_AGE:
        return Health(notes=(f"The health bands and body fat are for ages from {MIN_AGE}.",))
    ratios = compute_indices(distribution, person.height_cm)
    candidates = {
        "bmi": _estimate_bmi(distribution, person),
        **{name: ratios.get(name) for name in BANDS if name != "bmi"},
        "body_fat_percent": _estimate_body_fat(distribution, person),
    }
    indices = {name: index for name, index in candidates.items() if index}
    is_severely_obese = "bmi" in indices and indices["bmi"].value >= MAX_WAIST_HEIGHT_BMI
    bands, probabilities = {}, {}
    for name in BANDS.keys() & indices.keys() - {"waist_height_ratio" * is_severely_obese}:
        if band := BANDS[name].find_band(indices[name].value, person.sex):
            bands[name] = band
            if indices[name].high > indices[name].low:
                probabilities[name] = _compute_probabilities(indices[name], BANDS[name], person.sex)
    notes = {
        "The BMI rests on an estimated weight.": "bmi" in indices and not person.weight_kg,
        "With no photo, an untaped girth is only what is usual for such a person.": not has_photos,
        "The waist / hip band and the body fat need the sex.": not person.sex,
        f"Waist / height has no bands from a BMI of {MAX_WAIST_HEIGHT_BMI}.": is_severely_obese,
        DISCLAIMER: True,
    }
    return Health(indices, bands, probabilities, tuple(filter(notes.get, notes)))


def compute_body_fat_percent(waist_height_ratio: float, sex: Sex) -> float:
    """Return the relative fat mass, for the waist at the top of the hip bone.

    >>> compute_body_fat_percent(0.5, "male"), compute_body_fat_percent(0.5, "female")
    (24.0, 36.0)
    """
    return _FAT_INTERCEPTS[sex] - _FAT_SLOPE / waist_height_ratio


def _estimate_bmi(distribution: MeasurementDistribution, person: Person) -> Index | None:
    """Use the stated weight, or else the one from which the distribution's volume was derived."""
    height_variance = 4 * STATED_HEIGHT_ERROR**2
    if person.weight_kg:
        bmi = compute_bmi(person.weight_kg, person.height_cm)
        return build_index(bmi, STATED_WEIGHT_ERROR**2 + height_variance)
    if "volume" not in distribution:
        return None
    volume = distribution["volume"]
    relative_std = volume.std / volume.value
    correlation = distribution.get_correlation("volume", "height") or 0
    covariance = correlation * relative_std * STATED_HEIGHT_ERROR
    return build_index(
        compute_bmi(BODY_DENSITY_KG_L * volume.value, person.height_cm),
        relative_std**2 - DENSITY_ERROR**2 + height_variance - 4 * covariance,
    )


def _estimate_body_fat(distribution: MeasurementDistribution, person: Person) -> Index | None:
    """Add the errors of the girth, of its level and of the equation, in quadrature."""
    ratio = compute_ratio(distribution, "abdomen", "height", person.height_cm)
    if not (ratio and person.sex):
        return None
    ratio_std = math.hypot(_to_marginal(ratio).std, TAPE_PLACEMENT_ERROR * ratio.value)
    equation_std = _FAT_ERROR_IQRS[person.sex] / _NORMAL_IQR
    half_width = INTERVAL_Z * math.hypot(_FAT_SLOPE * ratio_std / ratio.value**2, equation_std)
    percent = compute_body_fat_percent(ratio.value, person.sex)
    low = max(percent - half_width, 0)  # NaN, the first argument, is kept
    return Index(percent, low, percent + half_width) if percent > 0 else None


def _compute_probabilities(index: Index, bands: Bands, sex: Sex | None) -> dict[str, float]:
    normal = NormalDist(index.value, _to_marginal(index).std)
    edges = [0, *map(normal.cdf, bands.get_thresholds(sex) or ()), 1]
    masses = (upper - lower for lower, upper in pairwise(edges))
    return dict(zip(bands.names, masses, strict=True))


def _to_marginal(index: Index) -> Marginal:
    return Marginal.from_interval(index.value, index.low, index.high)
