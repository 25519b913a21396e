"""A timeline as table rows, and in words."""

from collections.abc import Collection, Sequence
from functools import cache

from anthropometry.core.measurements import CM_PER_INCH, get_measurement_unit
from anthropometry.history.changes import Change
from anthropometry.history.timeline import Comparison, Timeline
from anthropometry.history.visits import Visit
from anthropometry.io.tables.results import Row, get_estimate_columns

HEADLINE_NAMES = ("chest", "waist", "hip")
# From this fraction of a change on, the rest is within the error of `Change.from_weight`.
_WEIGHT_ALONE_FRACTION = 0.75


def build_history_rows(
    timelines: Sequence[Timeline], names: Collection[str], units: str
) -> list[Row]:
    """Build a row for each visit, with columns for `names`. `units` applies to the message only."""
    rows = []
    for timeline in timelines:
        for comparison in timeline.comparisons:
            visit, baseline = comparison.visit, timeline.baseline
            row: Row = {
                "person": timeline.name,
                "date": _format_date(visit),
                "since": _format_date(baseline) if baseline and comparison.changes else None,
                "message": " ".join(describe_comparison(timeline, comparison, names, units)),
                **{
                    key: visit.row.get(key) for key in ("id", "status", "basis", "sex", "height_cm")
                },
                "weight_kg": visit.row.get("weight_kg"),
                "weight_change_kg": compute_weight_change_kg(timeline, comparison),
            }
            for name in names:
                row |= _build_measurement_cells(name, visit, comparison.changes.get(name))
            rows.append(row)
    return rows


def compute_weight_change_kg(timeline: Timeline, comparison: Comparison) -> float | None:
    first_kg = timeline.baseline and timeline.baseline.row.get("weight_kg")
    later_kg = comparison.visit.row.get("weight_kg")
    return round(later_kg - first_kg, 1) if first_kg and later_kg and comparison.changes else None


def select_headline_names(names: Collection[str], available: Collection[str]) -> list[str]:
    """Return the trunk's girths among `names` and `available`, or else the first few of them."""
    shared = [name for name in names if name in available]
    return [name for name in HEADLINE_NAMES if name in shared] or shared[: len(HEADLINE_NAMES)]


def describe_comparison(
    timeline: Timeline, comparison: Comparison, names: Collection[str], units: str
) -> list[str]:
    """Describe the main changes in one line each, followed by the notes."""
    lines = [
        _describe_change(name, comparison.changes[name], units)
        for name in select_headline_names(names, comparison.changes)
    ]
    if weight_change_kg := compute_weight_change_kg(timeline, comparison):
        lines.append(f"Stated weight {weight_change_kg:+.1f} kg.")
    return [*lines, *comparison.notes]


def format_timeline(timeline: Timeline, names: Collection[str], units: str) -> str:
    """Format a person's visits for the terminal."""
    lines = [timeline.name]
    for number, comparison in enumerate(timeline.comparisons, 1):
        lines.append(f"  {_format_date(comparison.visit) or f'Visit {number}'}")
        lines += [f"    {line}" for line in describe_comparison(timeline, comparison, names, units)]
    return "\n".join(lines)


def format_change(units: str, value: float, name: str = "height") -> str:
    """Format a change in `units`, or in degrees for an angle, with its sign and without a unit."""
    is_inches = units == "in" and get_measurement_unit(name) == "cm"
    return f"{value / (CM_PER_INCH if is_inches else 1):+z.1f}"


def _describe_change(name: str, change: Change, units: str) -> str:
    unit = units if get_measurement_unit(name) == "cm" else "degrees"
    text = (
        f"{name.replace('_', ' ').capitalize()} {format_change(units, change.value, name)} {unit}"
    )
    if change.low is None or change.high is None:
        return f"{text}; the method gives no interval."
    text += (
        f" ({format_change(units, change.low, name)} to {format_change(units, change.high, name)})"
    )
    if change.trend == "not measured":
        text += ": not measured, as a visit has no photo or tape value of it"
    else:
        text += (
            ": within the noise" if change.trend == "within noise" else ": larger than the noise"
        )
    if not change.from_weight:
        return f"{text}."
    fraction = change.from_weight / change.value if change.value else -1
    effect = f"{format_change(units, change.from_weight, name)} {unit}"
    if _WEIGHT_ALONE_FRACTION <= fraction <= 1 / _WEIGHT_ALONE_FRACTION:
        return f"{text}; about all of it comes from the stated weight alone."
    if 0 < fraction < 1:
        return f"{text}; about {effect} of it comes from the stated weight alone."
    return f"{text}; the stated weight alone would give {effect}, which the photos do not show."


def _build_measurement_cells(name: str, visit: Visit, change: Change | None) -> Row:
    row = visit.row if name in visit.marginals else {}
    cells = {column: row.get(column) for column in get_estimate_columns(name)}
    for field, column in _get_change_columns(name).items():
        cells[column] = change and getattr(change, field)
    return cells


@cache
def _get_change_columns(name: str) -> dict[str, str]:
    """Map each field of `Change` to its column for the measurement `name`."""
    unit = get_measurement_unit(name)
    columns = {field: f"{name}_change_{field}_{unit}" for field in ("low", "high", "from_weight")}
    return {"value": f"{name}_change_{unit}", **columns, "trend": f"{name}_trend"}


def _format_date(visit: Visit) -> str | None:
    return visit.date.isoformat() if visit.date else None
