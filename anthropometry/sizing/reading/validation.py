"""Consistency checks on a parsed size chart."""

import re
from itertools import pairwise

from anthropometry.sizing.chart import Chart, Range
from anthropometry.sizing.reading.labels import SIZING_MEASUREMENTS
from anthropometry.sizing.reading.layout import Cell
from anthropometry.sizing.sizer import format_name

Cells = dict[tuple[str, str | None], Cell]  # by size and measurement


def check_chart(chart: Chart, cells: Cells) -> None:
    _check_unique_ranges(chart, cells)
    _check_monotonic_ranges(chart, cells)


def _check_unique_ranges(chart: Chart, cells: Cells) -> None:
    """Raise InputError if two sizes have identical ranges. Overlapping ranges are valid."""
    name, size_by_ranges = chart.primary_measurements[0], dict[tuple[Range, ...], str]()
    for size, ranges in chart.ranges_cm.items():
        first_size = size_by_ranges.setdefault(tuple(ranges.values()), size)
        if first_size != size:
            other_cell = cells[first_size, name]
            raise cells[size, name].build_error(
                f"Size {size} has the same measurements as size {first_size} "
                f"('{other_cell.text}' in {other_cell.location.rpartition(', ')[2]})."
            )


def _check_monotonic_ranges(chart: Chart, cells: Cells) -> None:
    for smaller, larger in pairwise(_sort_sizes(chart)):
        for name in [
            name for name in chart.primary_measurements if name in SIZING_MEASUREMENTS
        ] or chart.primary_measurements:
            smaller_range, larger_range = (
                chart.ranges_cm[smaller][name],
                chart.ranges_cm[larger][name],
            )
            if larger_range[0] < smaller_range[0] or larger_range[1] < smaller_range[1]:
                other_cell = cells[smaller, name]
                raise cells[larger, name].build_error(
                    f"Size {larger} has a smaller {format_name(name)} than size {smaller} "
                    f"('{other_cell.text}' in {other_cell.location.rpartition(', ')[2]})."
                )


def _sort_sizes(chart: Chart) -> list[str]:
    """Sort sizes by label, or else by first girth. A grid, such as a bra chart, gives []."""
    for get_rank in (_rank_letter_size, _rank_numeric_size):
        ranks = {size: rank for size in chart.sizes if (rank := get_rank(size)) is not None}
        if len(ranks) == len(chart.sizes):
            return sorted(ranks, key=ranks.__getitem__)
    primary_ranges = {
        size: ranges[chart.primary_measurements[0]] for size, ranges in chart.ranges_cm.items()
    }
    is_grid = len(set(primary_ranges.values())) < len(primary_ranges)
    return [] if is_grid else sorted(primary_ranges, key=primary_ranges.__getitem__)


def _rank_letter_size(size: str) -> float | None:
    """Rank a letter size: M is 0, L is 1, XS is -2, and 3XL and XXXL are 4."""
    match = re.fullmatch(
        r"(?:(\d)X|(X*))(S|M|L)(?:MALL|EDIUM|ARGE)?", size.upper().replace("-", "")
    )
    if not match:
        return None
    return ("SML".index(match[3]) - 1) * (1 + int(match[1] or len(match[2])))


def _rank_numeric_size(size: str) -> float | None:
    # 00 is smaller than 0.
    return float(size) - 1e-3 * len(size) * (int(size) == 0) if size.isdecimal() else None
