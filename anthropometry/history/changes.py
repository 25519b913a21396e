"""The change of each measurement between two visits, with its own interval."""

import math
from dataclasses import dataclass
from typing import Literal

from anthropometry.core.distribution import TAPE_PLACEMENT_ERROR
from anthropometry.core.measurements import INTERVAL_Z, get_measurement_unit
from anthropometry.history.noise import PhotoEstimate, load_change_model
from anthropometry.history.visits import Visit

type Trend = Literal["increase", "decrease", "within noise", "not measured"]

# The relative std of the stated weight's effect. Rendered people all gain weight along the
# population's trend, from which a real person's gain differs. It is assumed, not fitted.
WEIGHT_EFFECT_ERROR = 0.25
# For methods and calibrations that `ChangeModel` was not fitted on: the fraction of each visit's
# variance that does not cancel. It is above the default method's for guided photos.
DEFAULT_UNSHARED_FRACTION = 0.5


@dataclass(frozen=True)
class Change:
    """A later value minus an earlier one, in cm or degrees, to one decimal.

    Attributes
    ----------
    value : float
    low, high : float or None
        The 90% interval. None if the method gives none.
    from_weight : float or None
        The change that the stated weights would give with the same photos. None if unknown.
    trend : {"increase", "decrease", "within noise", "not measured"} or None
        Whether the interval excludes zero. `not measured` if no photo or tape gave either value.
    """

    value: float
    low: float | None
    high: float | None
    from_weight: float | None
    trend: Trend | None


def compute_changes(first: Visit, later: Visit) -> dict[str, Change]:
    """Compute the change of each measurement that both visits have."""
    names = (name for name in later.marginals if name in first.marginals)
    return {name: _compute_change(name, first, later) for name in names}


def have_same_model(first: Visit, later: Visit) -> bool:
    return first.model_key == later.model_key


def _compute_change(name: str, first: Visit, later: Visit) -> Change:
    value = _round_change(later.marginals[name].value - first.marginals[name].value)
    half_width, from_weight = _estimate_errors(name, first, later)
    from_weight = None if from_weight is None else _round_change(from_weight)
    if not math.isfinite(half_width):
        return Change(value, None, None, from_weight, None)
    half_width += _compute_height_effect(name, first, later)
    low, high = _round_change(value - half_width), _round_change(value + half_width)
    trend: Trend = "increase" if low > 0 else "decrease" if high < 0 else "within noise"
    is_measured = first.is_measured(name) and later.is_measured(name)
    return Change(value, low, high, from_weight, trend if is_measured else "not measured")


def _estimate_errors(name: str, first: Visit, later: Visit) -> tuple[float, float | None]:
    """Return the half-width of a change, and its part that is due to the stated weights."""
    before, after = first.marginals[name], later.marginals[name]
    independent = math.hypot(before.half_width, after.half_width)
    weights_kg = [visit.row.get("weight_kg") for visit in (first, later)]
    match [before.source, after.source].count("estimate"):
        case 0:
            return independent, 0
        case 1:  # the user's tape may not lie where ours does
            return math.hypot(independent, INTERVAL_Z * TAPE_PLACEMENT_ERROR * after.value), None
    if not (first.has_photos and later.has_photos):
        is_weight_alone = not (first.has_evidence or later.has_evidence)
        return independent, after.value - before.value if is_weight_alone else None
    if not have_same_model(first, later):
        return independent, None
    model = load_change_model()
    is_calibrated = str(first.row.get("model")).casefold().endswith(".npz")
    is_default = first.row["method"] == "corrected" and not is_calibrated
    if not (is_default and name in model.noise_coefficients and before.std > 0 < after.std):
        has_same_weight = weights_kg[0] == weights_kg[1]
        return independent * math.sqrt(DEFAULT_UNSHARED_FRACTION), 0 if has_same_weight else None
    estimates = [
        PhotoEstimate(visit.marginals[name], visit.has_side, bool(weight_kg))
        for visit, weight_kg in zip((first, later), weights_kg, strict=True)
    ]
    half_width = model.predict_half_width(name, *estimates)
    if not (weights_kg[0] and weights_kg[1]):
        return half_width, None if any(weights_kg) else 0
    from_weight = model.predict_weight_effect(name, estimates[1], weights_kg[1] / weights_kg[0])
    return math.hypot(half_width, INTERVAL_Z * WEIGHT_EFFECT_ERROR * from_weight), from_weight


def _compute_height_effect(name: str, first: Visit, later: Visit) -> float:
    """Return the most that an estimate moves because the two stated heights differ."""
    heights_cm, marginal = [v.row.get("height_cm") for v in (first, later)], later.marginals[name]
    is_scaled = marginal.source == "estimate" and get_measurement_unit(name) == "cm"
    if not (is_scaled and heights_cm[0] and heights_cm[1]):
        return 0
    return float(marginal.value * abs(1 - heights_cm[0] / heights_cm[1]))


def _round_change(value: float) -> float:
    return round(value, 1) + 0.0  # adding zero removes the sign of -0.0
