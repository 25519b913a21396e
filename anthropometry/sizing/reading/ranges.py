"""From a measurement's cells to its ranges in cm."""

import re
from contextlib import suppress
from math import inf
from statistics import median

from anthropometry.core.errors import InputError
from anthropometry.core.measurements import CM_PER_INCH, DEFINITIONS, GIRTHS
from anthropometry.io.tables.quantities import CM_PER_UNIT, KG_PER_UNIT, is_blank, parse_quantity
from anthropometry.sizing.chart import Range
from anthropometry.sizing.reading.labels import (
    has_body_part_word,
    is_measurement_candidate,
    parse_label,
)
from anthropometry.sizing.reading.layout import GARMENT_CHART_MESSAGE, ChartCell
from anthropometry.sizing.sizer import format_name

# Approximate adult values, which distinguish cm from inches and a body from a flat garment.
_TYPICAL_CM = {"height": 170, "weight": 75} | {
    name: entry.typical for name, entry in DEFINITIONS.items()
}
_FRACTION = re.compile(r"(?<!\d)(\d{1,3})[ -](\d{1,2})/(2|4|8|16)\b")
_RANGE_SEPARATOR = re.compile(r"[-\u2010-\u2015\u2212~/]|\bto\b|\.\.+")
_UP_TO = re.compile(r"(?:<=?|≤|up to|under|below)(.+)")
_AND_OVER = re.compile(r"(?:>=?|≥|over|above)(.+)|(.+?)(?:\+|(?:and|or|&) (?:over|up|above|more))")
_MAX_CELL_LENGTH = 60
_MIN_UNIT_JUMP = 1.6  # no step between sizes has so large a ratio; a change of unit has about 2.54


def parse_range(text: str) -> tuple[Range, str | None]:
    r"""Parse `text` into its two bounds as printed, and their unit if it has one.

    >>> [parse_range(text)[0] for text in ("86-94", "34½\N{EN DASH}36", "37/38", "15 1/2", "118+")]
    [(86.0, 94.0), (34.5, 36.0), (37.0, 38.0), (15.5, 15.5), (118.0, inf)]
    """
    if len(text) > _MAX_CELL_LENGTH:
        raise InputError("It is too long.")
    text = text.partition("(")[0].strip().casefold()  # the brackets hold the other unit
    text = _FRACTION.sub(lambda match: str(int(match[1]) + int(match[2]) / int(match[3])), text)
    if match := _UP_TO.fullmatch(text):
        high, unit = parse_quantity(match[1])
        return (0, high), unit
    if match := _AND_OVER.fullmatch(text):
        low, unit = parse_quantity(match[1] or match[2])
        return (low, inf), unit
    bounds = [parse_quantity(part) for part in _RANGE_SEPARATOR.split(text)]
    bounds = [(12 * number, "in") if unit == "ft" else (number, unit) for number, unit in bounds]
    bounds = [(14 * number, "lb") if unit == "st" else (number, unit) for number, unit in bounds]
    units = {unit for _, unit in bounds if unit}
    if len(bounds) > 2 or len(units) > 1:
        raise InputError("It is not one range in one unit.")
    return (bounds[0][0], bounds[-1][0]), next(iter(units), None)


def infer_custom_measurement(entry: ChartCell) -> str | None:
    """Return a name for an unrecognised heading that looks like a body measurement, or None."""
    name = parse_label(entry.heading).remainder
    has_unit = False
    with suppress(InputError):
        has_unit = parse_range(entry.cell.text)[1] in CM_PER_UNIT
    return (
        name if is_measurement_candidate(name) and (has_unit or has_body_part_word(name)) else None
    )


def read_ranges(name: str, entries: list[ChartCell]) -> tuple[dict[str, Range], str]:
    """Return each size's range of measurement `name` in cm, and the unit it was printed in."""
    printed = [(entry, *_parse_entry(entry)) for entry in entries]
    explicit_units = {unit for _, _, unit in printed} - {None}
    if (
        "cm" in explicit_units and len(explicit_units) > 1
    ):  # printed in both units: cm is more precise
        metric_sizes = {entry.size for entry, _, unit in printed if unit == "cm"}
        printed = [item for item in printed if item[2] == "cm" or item[0].size not in metric_sizes]
    numbers = [bound for _, bounds, _ in printed for bound in bounds if 0 < bound < inf]
    default_unit = next((unit for _, _, unit in printed if unit), None) or _guess_unit(
        name, numbers, entries
    )
    bounds_cm: dict[tuple, dict[int, float]] = {}
    for entry, bounds, unit in printed:
        known_bounds = bounds_cm.setdefault((entry.size, entry.labels), {})
        for bound in (0, 1) if entry.bound_index is None else (entry.bound_index,):
            length_cm = round(bounds[bound] * _get_unit_factors(name)[unit or default_unit], 6)
            if known_bounds.setdefault(bound, length_cm) != length_cm:
                raise entry.cell.build_error(
                    f"Size {entry.size} already has another {format_name(name)}."
                )
    ranges: dict[str, Range] = {}
    for entry, _, _ in printed:  # a size that spans several lines takes all their ranges
        low, high = _validate_bounds(entry, bounds_cm[entry.size, entry.labels])
        previous_low, previous_high = ranges.get(entry.size, (low, high))
        ranges[entry.size] = min(low, previous_low), max(high, previous_high)
    if name in _TYPICAL_CM:
        _check_scale(name, ranges, entries, default_unit)
    return ranges, default_unit if default_unit in ("in", *KG_PER_UNIT) else "cm"


def _get_unit_factors(name: str | None) -> dict[str, float]:
    return KG_PER_UNIT if name == "weight" else CM_PER_UNIT


def _parse_entry(entry: ChartCell) -> tuple[Range, str | None]:
    if is_blank(entry.cell.text):
        raise entry.cell.build_error(
            f"Size {entry.size} has no {entry.heading}, but other sizes do."
        )
    try:
        bounds, unit = parse_range(entry.cell.text)
    except InputError as error:
        raise entry.cell.build_error(
            "Write one value, or a range such as 86-94 or 118+."
        ) from error
    if (unit := unit or entry.context.unit) and unit not in _get_unit_factors(entry.measurement):
        raise entry.cell.build_error(f"The {entry.heading} cannot be in {unit}.")
    return bounds, unit


def _validate_bounds(entry: ChartCell, bounds: dict[int, float]) -> Range:
    if len(bounds) < 2:
        raise entry.cell.build_error(
            "A minimum needs a maximum beside it, and a maximum a minimum."
        )
    if bounds[0] > bounds[1]:
        raise entry.cell.build_error(f"The range of size {entry.size} runs backward.")
    return bounds[0], bounds[1]


def _guess_unit(name: str, numbers: list[float], entries: list[ChartCell]) -> str:
    """Return the unit in which `numbers` cover a typical adult. At most one unit does."""
    if name not in _TYPICAL_CM or name == "weight":
        raise entries[0].cell.build_error(
            f"The {format_name(name)} has no unit. Add it to the heading."
        )
    for unit in ("cm", "in"):
        typical = _TYPICAL_CM[name] / CM_PER_UNIT[unit]
        # A girth of many inches looks like a flat width in cm.
        margin = 1.03 if unit == "in" and name in GIRTHS else 1.25
        if (
            min(numbers, default=0) <= margin * typical
            and max(numbers, default=0) >= 0.85 * typical
        ):
            return unit
    raise entries[0].cell.build_error(
        f"The {format_name(name)} may be in inches or cm, or be a flat garment's width, "
        "which is not a body measurement. If it is of the body, add (cm) or (in) to its heading."
    )


def _check_scale(name: str, ranges: dict[str, Range], entries: list[ChartCell], unit: str) -> None:
    ratios = {
        size: [bound / _TYPICAL_CM[name] for bound in bounds if 0 < bound < inf] or [0]
        for size, bounds in ranges.items()
    }
    _check_single_unit(name, ratios, entries, unit)
    median_ratio = median(ratio for size_ratios in ratios.values() for ratio in size_ratios)
    if name in GIRTHS and 0.44 < median_ratio < 0.7:
        raise entries[0].cell.build_error(
            f"In {unit}, this {format_name(name)} is near half an adult's, "
            f"like a flat garment's width. {GARMENT_CHART_MESSAGE}"
        )
    is_median_valid = 0.55 < median_ratio < 1.9
    for entry in entries:
        if not (is_median_valid and all(0.4 < ratio < 2.6 for ratio in ratios[entry.size])):
            raise entry.cell.build_error(
                f"In {unit}, this is no adult's {format_name(name)}. Check the unit."
            )


def _check_single_unit(
    name: str, ratios: dict[str, list[float]], entries: list[ChartCell], unit: str
) -> None:
    """Raise InputError for the first cell that fits the valid ones only in the other unit.

    `ratios` are each size's bounds over the typical value.
    """
    if unit not in ("cm", "in"):
        return
    factor, other_unit = (CM_PER_INCH, "inches") if unit == "cm" else (1 / CM_PER_INCH, "cm")
    medians = {size: median(size_ratios) for size, size_ratios in ratios.items()}
    valid = [ratio for ratio in medians.values() if 0.7 < ratio < 1.9]
    for entry in entries if valid else ():
        ratio = medians[entry.size]
        is_detached = not min(valid) / _MIN_UNIT_JUMP < ratio < max(valid) * _MIN_UNIT_JUMP
        if is_detached and min(valid) / 1.9 < ratio * factor < max(valid) * 1.9:
            raise entry.cell.build_error(
                f"This {format_name(name)} looks like {other_unit}, but the column is in {unit}. "
                "Use one unit, or write this value with its own."
            )
