"""Writing charts as a plain table that `read_chart_file` reads back unchanged."""

import math
from collections.abc import Iterator, Sequence

from anthropometry.io.tables.quantities import CM_PER_UNIT, KG_PER_UNIT
from anthropometry.io.tables.results import Row
from anthropometry.sizing.chart import Range
from anthropometry.sizing.lookup import ChartSizer
from anthropometry.sizing.reading.labels import is_label_heading
from anthropometry.sizing.sizer import format_name


def iter_chart_rows(sizers: Sequence[ChartSizer]) -> Iterator[Row]:
    """Yield a row for each size, with each measurement under its exact name and printed unit."""
    for sizer in sizers:
        label_heading = next(filter(is_label_heading, sizer.label_headings[:1]), "Size")
        for sex, chart in sizer.charts.items():
            for size, ranges in chart.ranges_cm.items():
                row = {"Garment": sizer.garment, "Sex": sex or "unisex", label_heading: size}
                for name, range_cm in ranges.items():
                    unit = chart.units.get(name, "cm")
                    title = "inseam" if chart.allowances_cm.get(name) else format_name(name)
                    row[f"{title.capitalize()} ({unit})"] = _format_range(range_cm, unit)
                yield row


def _format_range(range_cm: Range, unit: str) -> str:
    low, high = (round(end / (CM_PER_UNIT | KG_PER_UNIT)[unit], 2) for end in range_cm)
    if math.isinf(high):
        return f"{low:g}+"
    if low == 0:
        return f"up to {high:g}"
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"  # Excel reads 10-12 as a date
