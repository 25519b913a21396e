"""The chart look-up sizer, whose probabilities come from the measurements' errors."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import mean

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.distribution import Marginal
from anthropometry.core.size import Recommendation
from anthropometry.io.tables.quantities import CM_PER_UNIT, KG_PER_UNIT
from anthropometry.sizing.chart import COLLAR_MEASUREMENTS, Chart, Range
from anthropometry.sizing.inputs import SizingInput
from anthropometry.sizing.sampling import get_known_correlations, sample_measurements
from anthropometry.sizing.sizer import (
    FIT_OFFSETS,
    OFF_CHART,
    KitLine,
    SizeClassifier,
    build_missing_input_result,
    build_unsupported_sex_result,
    format_list,
    format_name,
    resolve_fit,
)

_POOR_FIT_FRACTION = 0.05  # a value this far outside its size's range gets a note
# Many tables have only one waist. These are the mean offsets of the other waists from it, over the
# body model's women and men, and the standard deviation around those means.
_WAIST_OFFSETS_CM = {
    "trouser_waist": {"female": 13.7, "male": 3.5},
    "natural_waist": {"female": -4.0, "male": -1.5},
}
_WAIST_OFFSET_STD_CM = 3.0


@dataclass(frozen=True)
class ChartSizer:
    """Looks a person up in the chart for their sex.

    Parameters
    ----------
    garment : str
    charts : dict
        By sex. The key None holds a unisex chart.
    unused_headings : tuple of str
        Headings in the file that are not body measurements.
    unparsed_headings : tuple of str
        Headings that look like body measurements, but whose values could not be parsed.
    label_headings : tuple of str
        The headings of the file's label columns, with the one in use first.
    fit : {"slim", "regular", "relaxed"}
        The default for people who have no fit of their own.
    kit : tuple of KitLine
    """

    garment: str
    charts: dict[str | None, Chart]
    unused_headings: tuple[str, ...] = ()
    unparsed_headings: tuple[str, ...] = ()
    label_headings: tuple[str, ...] = ()
    fit: str = "regular"
    kit: tuple[KitLine, ...] = ()

    @cached_property
    def measurements(self) -> set[str]:
        return {"waist", *(name for chart in self.charts.values() for name in chart.measurements)}

    def list_missing(self, sizing_input: SizingInput) -> list[str]:
        if not (chart := self.get_chart(sizing_input.sex)):
            return []
        names = _resolve_names(chart, sizing_input)
        return [name for name in chart.decisive_measurements if name not in names]

    def get_classifier(self, sizing_input: SizingInput) -> SizeClassifier:
        chart = self.get_chart(sizing_input.sex)
        assert chart
        names = _resolve_names(chart, sizing_input)
        chart, fit = chart.select_measurements(names), resolve_fit(sizing_input, self.fit)
        labels = [*chart.sizes, OFF_CHART]
        return SizeClassifier(
            _substitute_waist(names, sizing_input),
            chart.decisive_measurements,
            labels,
            lambda values_cm: look_up_with_fit(chart, values_cm, fit) % len(labels),
        )

    def get_sizes(self, sex: str | None) -> list[str]:
        chart = self.get_chart(sex)
        return chart.sizes if chart else []

    def describe(self) -> str:
        lines = []
        for sex, chart in self.charts.items():
            lines += [f"{self.garment}, {sex or 'either sex'}:", *_describe_chart(chart)]
        if other_headings := self.label_headings[1:]:
            choices = " or ".join(other_headings)
            lines.append(f"Sizes are {self.label_headings[0]}. --labels chooses {choices}.")
        if self.unused_headings or self.unparsed_headings:
            lines.append(f"Not used: {', '.join(self.unparsed_headings + self.unused_headings)}")
        return "\n".join(line if line.endswith(":") else f"  {line}" for line in lines)

    def recommend(self, sizing_input: SizingInput) -> Recommendation:
        chart = self.get_chart(sizing_input.sex)
        if chart is None:
            return build_unsupported_sex_result(sizing_input.sex)
        names = _resolve_names(chart, sizing_input)
        if not names.keys() & set(chart.primary_measurements):
            return build_missing_input_result(chart.primary_measurements)
        notes = [
            f"The waist stood in for the {format_name(name)}."
            for name in _WAIST_OFFSETS_CM
            if names.get(name) == "waist"
        ]
        sizing_input = _substitute_waist(names, sizing_input)
        recommendation = _recommend_size(chart.select_measurements(names), sizing_input, self.fit)
        if skipped := [name for name in chart.measurements if name not in names]:
            notes.append(f"Not checked, for want of a value: {format_list(skipped)}.")
        if self.unparsed_headings:
            headings = format_list(self.unparsed_headings)
            notes.append(f"Not checked, as the chart's values were not read: {headings}.")
        return replace(recommendation, notes=(*recommendation.notes, *notes))

    def get_chart(self, sex: str | None) -> Chart | None:
        return self.charts.get(sex, self.charts.get(None))


def _resolve_names(chart: Chart, sizing_input: SizingInput) -> dict[str, str]:
    """Map each of the chart's measurements to the input that serves for it, if there is one.

    The waist substitutes for a chart's only other waist if that is missing, or if the waist is
    taped and the other is estimated.
    """
    marginals = sizing_input.marginals
    names = {name: name for name in chart.measurements if name in marginals}
    waists = {*_WAIST_OFFSETS_CM, "waist"} & set(chart.primary_measurements)
    if len(waists) == 1 and "waist" in marginals:
        (name,) = waists
        if name not in names or marginals[name].source == "estimate" != marginals["waist"].source:
            names[name] = "waist"
    return {name: names[name] for name in chart.measurements if name in names}


def _substitute_waist(names: Mapping[str, str], sizing_input: SizingInput) -> SizingInput:
    """Convert a substitute waist. Only an estimate is offset: a user's is assumed to match."""
    for name, offsets_cm in _WAIST_OFFSETS_CM.items():
        if names.get(name) == "waist":
            value_cm, std_cm, source = sizing_input.marginals["waist"]
            if source == "estimate":
                value_cm += offsets_cm.get(sizing_input.sex or "", mean(offsets_cm.values()))
            waist = Marginal(value_cm, math.hypot(std_cm, _WAIST_OFFSET_STD_CM), source)
            return sizing_input.update_marginals({"waist": waist})
    return sizing_input


def _recommend_size(chart: Chart, sizing_input: SizingInput, default_fit: str) -> Recommendation:
    measurements, fit = sizing_input.marginals, resolve_fit(sizing_input, default_fit)
    values_cm = {name: np.array(measurements[name].value) for name in chart.decisive_measurements}
    index = int(look_up_with_fit(chart, values_cm, fit))
    labels = [*chart.sizes, OFF_CHART]
    out_of_range_notes = _build_out_of_range_notes(chart, measurements)
    if labels[index] == OFF_CHART:
        decided_by = tuple(out_of_range_notes)
        notes = list(out_of_range_notes.values()) or ["No size in the chart has these proportions."]
    else:
        decided_by = (
            _find_tightest_girth(chart, measurements, index),
            *chart.secondary_measurements,
        )
        notes = list(
            (_build_poor_fit_notes(chart, measurements, index) | out_of_range_notes).values()
        )
    if FIT_OFFSETS[fit] and (regular_index := chart.look_up_sizes(values_cm)) != index:
        notes.append(f"The {fit} fit moved the size from {labels[regular_index]}.")
    probabilities = {}
    if samples := sample_measurements(sizing_input, chart.decisive_measurements):
        counts = np.bincount(look_up_with_fit(chart, samples, fit) % len(labels))
        probabilities = dict(zip(labels, (counts / counts.sum()).tolist(), strict=False))
    correlations = get_known_correlations(sizing_input, chart.decisive_measurements)
    return Recommendation(labels[index], probabilities, decided_by, tuple(notes), correlations)


def look_up_with_fit(chart: Chart, values_cm: Mapping[str, Array], fit: str) -> Array:
    """Call `Chart.look_up_sizes` with the girths shifted by `fit`.

    The shift moves nobody off the chart or onto it, and does not apply to a collar.
    """
    regular_indices = chart.look_up_sizes(values_cm)
    if not FIT_OFFSETS[fit]:
        return regular_indices
    shifted_cm = {
        name: values_cm[name] + FIT_OFFSETS[fit] * chart.steps_cm[name]
        for name in chart.primary_measurements
        if name not in COLLAR_MEASUREMENTS
    }
    shifted_indices = chart.look_up_sizes({**values_cm, **shifted_cm})
    return np.where((shifted_indices < 0) | (regular_indices < 0), regular_indices, shifted_indices)


def _find_tightest_girth(chart: Chart, measurements: dict[str, Marginal], index: int) -> str:
    """Return the girth that excludes most sizes; on a tie, the nearest to its upper limit."""

    def compute_tightness(name: str) -> tuple[int, float]:
        value = measurements[name].value
        too_small_count = int((chart.compute_excess_cm(name, value) > 0).sum())
        return too_small_count, value / chart.limits_cm[name][index, 1]

    return max(chart.primary_measurements, key=compute_tightness)


def _build_out_of_range_notes(chart: Chart, measurements: dict[str, Marginal]) -> dict[str, str]:
    return {
        name: f"The {format_name(name)} is {'above' if sign > 0 else 'below'} the chart's range."
        for name in chart.decisive_measurements
        if (sign := chart.compare_with_range(name, measurements[name].value))
    }


def _build_poor_fit_notes(
    chart: Chart, measurements: dict[str, Marginal], index: int
) -> dict[str, str]:
    notes = {}
    for name in chart.measurements:
        value = measurements[name].value
        excess = chart.compute_excess_cm(name, value)[index]
        if abs(excess) > _POOR_FIT_FRACTION * value:
            direction = "above" if excess > 0 else "below"
            notes[name] = (
                f"The {format_name(name)} is well {direction} the range of {chart.sizes[index]}."
            )
    return notes


def _describe_chart(chart: Chart) -> list[str]:
    """Return a line for each size, or for each part of a two-part chart, as it was printed."""
    parts: dict[str, dict[str, Range]] = {}
    for size, ranges in chart.ranges_cm.items():
        lengths = {name: ranges[name] for name in chart.secondary_measurements if chart.base_labels}
        parts[chart.base_labels.get(size, size)] = {
            measurement: range_cm
            for measurement, range_cm in ranges.items()
            if measurement not in lengths
        }
        if lengths:
            parts["..." + size.removeprefix(chart.base_labels[size])] = lengths
    lines = [
        f"{size}: "
        + ", ".join(
            _format_range(measurement, range_cm, chart.units.get(measurement, "cm"))
            for measurement, range_cm in ranges.items()
        )
        for size, ranges in sorted(parts.items(), key=lambda part: part[0].startswith("..."))
    ]
    lines += [
        f"The {format_name(name)} is the garment's, and is {cm:g} cm shorter than the body's."
        for name, cm in chart.allowances_cm.items()
    ]
    if non_decisive := [
        name for name in chart.measurements if name not in chart.decisive_measurements
    ]:
        lines.append(f"Girths decide. A poor fit in {format_list(non_decisive)} is noted.")
    return lines


def _format_range(name: str, range_cm: Range, unit: str) -> str:
    low, high = (end / (CM_PER_UNIT | KG_PER_UNIT)[unit] for end in range_cm)
    if high == np.inf:
        return f"{format_name(name)} {low:.5g} {unit} and over"
    if low == 0:
        return f"{format_name(name)} up to {high:.5g} {unit}"
    numbers = f"{low:.5g}" if low == high else f"{low:.5g}-{high:.5g}"
    return f"{format_name(name)} {numbers} {unit}"
