"""The history page. Its figures are inline SVG, so one file holds all that it shows of anyone."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anthropometry.core.measurements import group_by_region
from anthropometry.history.changes import Change
from anthropometry.history.outlines import build_overlay
from anthropometry.history.table import describe_comparison, format_change, select_headline_names
from anthropometry.history.timeline import Timeline
from anthropometry.history.visits import Visit
from anthropometry.parallel.mapping import map_in_parallel
from anthropometry.report.pages import create_environment, write_page

PAGE_FILENAME = "history.html"


class TrendPlots(NamedTuple):
    """The changes of the main measurements, on one scale."""

    series: dict[str, list[tuple[float, Change]]]  # by name; the time runs from 0 to 1
    limit: float  # the axis runs from -limit to +limit, in cm
    last_visit: Visit


def write_history_report(
    timelines: Sequence[Timeline],
    names: Sequence[str],
    output_directory: Path,
    units: str = "cm",
    photo_directories: Sequence[Path] = (),
    jobs: int | None = None,
) -> None:
    """Write each person's changes in words, their trends, and their first and last outlines."""
    visit_pairs = {
        timeline.name: (timeline.baseline, timeline.latest.visit)
        for timeline in timelines
        if timeline.baseline and timeline.latest and timeline.latest.visit.has_evidence
    }
    trace = partial(build_overlay, photo_directories=photo_directories)
    overlays = map_in_parallel(trace, list(visit_pairs.values()), jobs, "Tracing outlines")
    environment = create_environment(units)
    environment.filters["signed"] = partial(format_change, units)
    context = {
        "timelines": timelines,
        "overlays": dict(zip(visit_pairs, overlays, strict=True)),
        "groups": group_by_region(names),
        "describe_comparison": partial(describe_comparison, names=names, units=units),
        "build_trend_plots": partial(build_trend_plots, names=names),
    }
    write_page(environment.get_template(PAGE_FILENAME), context, output_directory / PAGE_FILENAME)


def build_trend_plots(timeline: Timeline, names: Sequence[str]) -> TrendPlots:
    """Lay out the main changes against the date, or against the order if all have one date."""
    comparisons = [c for c in timeline.comparisons if c.changes or c.visit is timeline.baseline]
    days = np.array([c.visit.date.toordinal() if c.visit.date else 0 for c in comparisons])
    times = days - days[0] if np.ptp(days) else np.arange(len(comparisons))
    available = {name for comparison in comparisons for name in comparison.changes}
    series = {
        name: [
            (float(time / times[-1]), comparison.changes[name])
            for time, comparison in zip(times, comparisons, strict=True)
            if name in comparison.changes
        ]
        for name in select_headline_names(names, available)
    }
    changes = (change for points in series.values() for _, change in points)
    ends = (
        abs(end) for change in changes for end in (change.value, change.low, change.high) if end
    )
    return TrendPlots(series, float(np.ceil(max(ends, default=1))), comparisons[-1].visit)
