"""Filters measurements to the values that are safe to export, with a reason for each omission."""

from dataclasses import dataclass

from anthropometry.core.distribution import Marginal
from anthropometry.core.measurements import DEFINITIONS, get_column_name
from anthropometry.core.result import NO_PHOTO_BASES
from anthropometry.sizing.inputs import SizingInput

# Ranges of value / typical. Inches in a cm column give a ratio of 0.39, and the reverse 2.54.
_DEFAULT_RATIO_RANGE = (0.55, 2.2)
_RATIO_RANGES = {"bust_span": (0.3, 2.2), "bust_to_underbust": (0.3, 2.2), "shoulder_slope": (0, 3)}


@dataclass(frozen=True)
class ValidatedValues:
    marginals: dict[str, Marginal]  # built-in and custom, by name; in cm, or degrees for an angle
    warnings: dict[str, str]  # the reason for each omitted name

    @property
    def values(self) -> dict[str, float]:
        return {name: marginal.value for name, marginal in self.marginals.items()}


def validate_values(sizing_input: SizingInput) -> ValidatedValues:
    """Select the exportable values. Tape overrides a photo estimate; a conflict omits both."""
    marginals = sizing_input.marginals
    values = {name: marginal.value for name, marginal in marginals.items() if name != "weight"}
    evidence = "other values" if sizing_input.basis in NO_PHOTO_BASES else "photos"
    warnings = {
        name: f"The {name} is left out: the tape says {tape_cm:g} cm, but the {evidence} "
        f"{f'say {values[name]:g} cm' if name in values else 'disagree'}. Tape it again. If the "
        f"tape is right, empty {get_column_name(name)} and the flags."
        for name, tape_cm in sizing_input.rejected_tape_cm.items()
    }
    values |= sizing_input.rejected_tape_cm
    warnings |= {
        name: f"The {name} is left out: {value:g} cm looks like another unit."
        for name, value in values.items()
        if not _is_plausible(name, value)
    }
    valid = {name: marginals[name] for name in values if name not in warnings}
    return ValidatedValues(valid, warnings)


def _is_plausible(name: str, value: float) -> bool:
    low, high = _RATIO_RANGES.get(name, _DEFAULT_RATIO_RANGE)
    return name not in DEFINITIONS or low < value / DEFINITIONS[name].typical < high
