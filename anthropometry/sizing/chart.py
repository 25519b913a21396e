"""A size chart: for each size, the range of each body measurement that it fits."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.sizing.sizer import is_girth

Range = tuple[float, float]  # a single printed value has equal ends
COLLAR_MEASUREMENTS = frozenset({"neck", "neck_base"})  # a collar has no ease to fit a larger neck
_EPSILON_CM = 1e-6  # assigns a value on a shared limit to the larger size despite rounding
_MAX_ALTERATION_CM = 2.5  # a hem or cuff can be altered by about an inch


@dataclass(frozen=True)
class Chart:
    """One garment's sizes for one sex, or for both.

    A garment must go around the body, so a person gets the closest size whose upper limits none
    of their girths exceeds. Lengths select among sizes of equal girth, such as 32S, 32R and 32L.

    Parameters
    ----------
    ranges_cm : dict
        Size -> measurement -> printed range. A weight is in kg.
    units : dict of str to str
        Each measurement's unit as printed.
    allowances_cm : dict of str to float
        Body length minus printed length, such as inside leg minus a trouser's inseam.
    base_labels : dict of str to str
        Two-part size, such as `34 Long` -> its first part.
    """

    ranges_cm: dict[str, dict[str, Range]]
    units: dict[str, str] = field(default_factory=dict)
    allowances_cm: dict[str, float] = field(default_factory=dict)
    base_labels: dict[str, str] = field(default_factory=dict)
    _selection_cache: dict[tuple, Chart] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    @cached_property
    def sizes(self) -> list[str]:
        return list(self.ranges_cm)

    @cached_property
    def measurements(self) -> list[str]:
        return list(self.ranges_cm[self.sizes[0]])

    @cached_property
    def primary_measurements(self) -> list[str]:
        """The measurements whose upper limits must hold: the girths, if the chart has any."""
        return list(filter(is_girth, self.measurements)) or self.measurements

    @cached_property
    def secondary_measurements(self) -> list[str]:
        """The lengths that distinguish sizes of equal girth."""

        def count_distinct_sizes(names: list[str]) -> int:
            return len({tuple(size[name] for name in names) for size in self.ranges_cm.values()})

        return [
            name
            for name in self.measurements
            if count_distinct_sizes([*self.primary_measurements, name])
            > count_distinct_sizes(self.primary_measurements)
        ]

    @property
    def decisive_measurements(self) -> list[str]:
        return self.primary_measurements + self.secondary_measurements

    @cached_property
    def limits_cm(self) -> dict[str, Array]:
        """For each measurement, the (sizes, 2) limits on the body, with no gaps between sizes."""
        return {
            name: _close_gaps(self._get_printed_ranges_cm(name), upward=name in COLLAR_MEASUREMENTS)
            + self.allowances_cm.get(name, 0)
            for name in self.measurements
        }

    @cached_property
    def steps_cm(self) -> dict[str, float]:
        """For each measurement, the median difference between consecutive sizes."""
        steps = {}
        for name, limits in self.limits_cm.items():
            midpoints = np.unique(limits[_is_closed(limits)].mean(axis=1))
            edges = np.unique(limits[(limits > 0) & np.isfinite(limits)])
            differences = np.diff(midpoints if len(midpoints) > 1 else edges)
            steps[name] = float(np.median(differences)) if len(differences) else 0.0
        return steps

    def shift_girths(self, step_count: float) -> Chart:
        """Return the chart with each primary range moved by `step_count` sizes, to a millimetre."""
        shifts_cm = {n: round(step_count * self.steps_cm[n], 1) for n in self.primary_measurements}
        ranges_cm = {
            size: {
                name: (low and low + shifts_cm.get(name, 0), high + shifts_cm.get(name, 0))
                for name, (low, high) in ranges.items()
            }
            for size, ranges in self.ranges_cm.items()
        }
        return replace(self, ranges_cm=ranges_cm)

    def select_measurements(self, names: Mapping[str, str]) -> Chart:
        """Return the chart restricted to the keys of `names`, each renamed to its value.

        Sizes that differ only in dropped measurements are merged, as `34` or `32R or 32L`.
        """
        key = tuple(names.items())
        if key not in self._selection_cache:
            sizes_by_ranges: dict[tuple[Range, ...], list[str]] = {}
            for size, ranges in self.ranges_cm.items():
                sizes_by_ranges.setdefault(tuple(ranges[name] for name in names), []).append(size)
            self._selection_cache[key] = Chart(
                {
                    self._merge_labels(sizes): dict(zip(names.values(), ranges, strict=True))
                    for ranges, sizes in sizes_by_ranges.items()
                },
                allowances_cm={
                    new_name: self.allowances_cm.get(old_name, 0)
                    for old_name, new_name in names.items()
                },
            )
        return self._selection_cache[key]

    def compute_excess_cm(self, name: str, values_cm: Array | float) -> Array:
        """Return (sizes, ...) distances of `values_cm` above (+) or below (-) each range."""
        low, high = self.limits_cm[name].T
        # A shared limit belongs to the larger size, and the chart's maximum to the last size.
        high = np.where(high == high.max(), high + _EPSILON_CM, high - _EPSILON_CM)
        # The sizes are the first axis, as reducing over a short last axis is several times slower.
        above, below = np.add.outer(-high, values_cm), np.add.outer(_EPSILON_CM - low, values_cm)
        return np.maximum(above, 0) + np.minimum(below, 0)

    def compare_with_range(self, name: str, values_cm: Array | float) -> Array:
        """Return 1 where a value is above every size's range, -1 where below, and otherwise 0."""
        excess = self.compute_excess_cm(name, values_cm)
        return (excess > 0).all(axis=0).astype(int) - (excess < 0).all(axis=0)

    def look_up_sizes(self, values_cm: Mapping[str, Array]) -> Array:
        """Look up each person's size.

        Parameters
        ----------
        values_cm : mapping of str to array
            The `decisive_measurements`, in arrays of one shape.

        Returns
        -------
        array of int
            Each person's index in `sizes`, or -1 for someone who is off the chart.
        """
        girth_excesses = np.array(
            [self.compute_excess_cm(name, values_cm[name]) for name in self.primary_measurements]
        )
        length_distances = [
            np.abs(self.compute_excess_cm(name, values_cm[name]))
            for name in self.secondary_measurements
        ]
        candidates = (girth_excesses <= 0).all(axis=0)
        off_chart = ~candidates.any(axis=0) | (girth_excesses < 0).all(axis=(0, 1))
        for distances in length_distances:
            off_chart |= distances.min(axis=0) > _MAX_ALTERATION_CM

        def iter_tie_break_costs() -> Iterator[Array]:
            yield -girth_excesses.sum(axis=0)
            yield self._compute_midpoint_distances(self.primary_measurements, values_cm)
            yield np.sum(length_distances, axis=0)
            yield self._compute_midpoint_distances(self.secondary_measurements, values_cm)

        for cost in iter_tie_break_costs():
            cost = np.where(candidates, cost, np.inf)
            candidates &= cost == cost.min(axis=0)
            if candidates.sum(axis=0).max() <= 1:
                break
        return np.where(off_chart, -1, candidates.argmax(axis=0))

    def _compute_midpoint_distances(
        self, names: list[str], values_cm: Mapping[str, Array]
    ) -> Array:
        """Return (sizes, ...) summed distances to the midpoints. An open range spans one step."""
        distances = []
        for name in names:
            (low, high), step = self.limits_cm[name].T, self.steps_cm[name]
            midpoints = np.where(low > 0, low + high, 2 * high - step) / 2
            midpoints = np.where(np.isfinite(high), midpoints, low + step / 2)
            distances.append(np.abs(np.subtract.outer(midpoints, values_cm[name])))
        return np.sum(distances, axis=0)

    def _get_printed_ranges_cm(self, name: str) -> Array:
        return np.array([size[name] for size in self.ranges_cm.values()], float)

    def _merge_labels(self, sizes: list[str]) -> str:
        base_labels = dict.fromkeys(self.base_labels.get(size, size) for size in sizes)
        return sizes[0] if len(sizes) == 1 else " or ".join(base_labels)


def _is_closed(limits: Array) -> Array:
    return (limits[:, 0] > 0) & np.isfinite(limits[:, 1])


def _close_gaps(ranges: Array, upward: bool) -> Array:
    """Split each gap between (sizes, 2) `ranges` equally; if `upward`, give it to the larger."""
    unique_ranges = np.unique(ranges, axis=0)
    lows, highs = unique_ranges.T.copy()
    if len(unique_ranges) > 1:
        # A single value at either end extends as far outward as it does inward.
        gaps = np.maximum(lows[1:] - np.maximum.accumulate(highs)[:-1], 0)
        is_first_single, is_last_single = (lows == highs)[[0, -1]]
        to_smaller = np.minimum(gaps, 3 * _EPSILON_CM) if upward else gaps / 2
        to_larger = gaps - to_smaller
        lows -= np.r_[to_larger[0] * is_first_single, to_larger]
        highs += np.r_[to_smaller, to_smaller[-1] * is_last_single]
    elif lows[0] == highs[0]:  # one value shared by all sizes is no constraint
        lows[0], highs[0] = 0, np.inf
    indices = (ranges[:, None] == unique_ranges).all(axis=-1).argmax(axis=1)
    return np.column_stack([lows, highs])[indices]
