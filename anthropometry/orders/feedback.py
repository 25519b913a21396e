"""The job of `anthropometry exchanges`: from results and kept sizes to files and a summary."""

from collections.abc import Sequence
from pathlib import Path

from anthropometry.core.errors import InputError
from anthropometry.core.measurements import INTERVAL_Z
from anthropometry.io.outputs import check_output_directory
from anthropometry.io.tables.records import read_table
from anthropometry.io.tables.results import parse_rows
from anthropometry.io.tables.size_cells import SIZED_AS_COLUMN, parse_size_labels
from anthropometry.io.tables.writing import check_table_output, write_rows
from anthropometry.orders.exchanges import GarmentFeedback, learn_from_kept_sizes
from anthropometry.orders.kept_sizes import read_kept_sizes
from anthropometry.orders.order import ORDER_COLUMNS, Order
from anthropometry.orders.table import size_rows
from anthropometry.sizing.chart_writing import iter_chart_rows
from anthropometry.sizing.loading import load_chart_sizers, load_sizers
from anthropometry.sizing.lookup import ChartSizer
from anthropometry.sizing.sizer import format_name


def write_feedback(
    results: Path,
    kept: Path,
    output_directory: Path,
    top_up_path: Path | None = None,
    *,
    charts: Sequence[str] = (),
    labels: str | None = None,
    fit: str | None = None,
    kit: Path | None = None,
    min_probability: float = 0,
) -> list[str]:
    """Write the adjusted charts and the top-up order, and return the lines of a summary."""
    sizers = load_sizers(charts, labels=labels, fit=fit, kit=kit)
    sources = [Path(chart) for chart in charts or ["en13402"]]
    if forests := [sizer.garment for sizer in sizers if not isinstance(sizer, ChartSizer)]:
        raise InputError(
            f"{forests[0]} is a forest, with no chart to adjust. Refit it with `train sizes`."
        )
    paths = [output_directory / _get_chart_filename(source) for source in sources]
    outputs = [path.resolve() for path in (*paths, top_up_path) if path]
    if len(set(outputs)) < len(outputs):
        raise InputError("The adjusted charts and the order need a file name each.")
    check_output_directory(output_directory)
    for path in (*paths, top_up_path):
        check_table_output(path, [results, kept, kit, *sources])

    rows = parse_rows(read_table(results))
    order = Order(size_rows(rows, sizers), sizers, min_probability)
    _check_same_sizes([row.get(SIZED_AS_COLUMN) for row in rows], order)
    kept_sizes = read_kept_sizes(kept, order)
    feedback = {
        sizer.garment: learn_from_kept_sizes(order, sizer, kept_sizes.get(sizer.garment, {}))
        for sizer in sizers
        if isinstance(sizer, ChartSizer)
    }
    for source, path in zip(sources, paths, strict=True):
        adjusted = [feedback[s.garment].adjusted_sizer for s in load_chart_sizers(source, labels)]
        write_rows(list(iter_chart_rows(adjusted)), path)
    if top_up_path:
        lines = [line for garment in feedback.values() for line in garment.top_up]
        write_rows(lines or [dict.fromkeys(ORDER_COLUMNS)], top_up_path)
    summary = [line for garment in feedback.values() for line in _summarise_garment(garment)]
    return [*summary, f"Adjusted charts, for the next order: {', '.join(map(str, paths))}"]


def _get_chart_filename(source: Path) -> str:
    """Return the source's own name, or for a built-in chart or another format, a CSV file's."""
    return source.name if source.suffix.casefold() in (".csv", ".xlsx") else f"{source.stem}.csv"


def _check_same_sizes(recorded_cells: Sequence[str | None], order: Order) -> None:
    """Raise InputError if the charts and options do not reproduce the sizes that were ordered."""
    for cell, person in zip(recorded_cells, order.people, strict=True):
        for garment, size in parse_size_labels(cell).items():
            current = person.sizes.get(garment)
            if current and current.probabilities and size not in (current.size, "-"):
                raise InputError(
                    f"The results give {person.row.get('id')} the {garment} {size}, but this chart "
                    f"gives {current.size}. Use the chart, --labels and --fit of the order, or run "
                    "`size` on the results first."
                )


def _summarise_garment(feedback: GarmentFeedback) -> list[str]:
    garment, count = format_name(feedback.sizer.garment), feedback.person_count
    if not count and not feedback.top_up:
        return [f"{garment}: nobody reported a size, so its chart is unchanged."]
    chart = next(iter(feedback.sizer.charts.values()))
    name = chart.primary_measurements[0]
    offset_cm, margin_cm = (
        chart.steps_cm[name] * steps
        for steps in (feedback.offset, INTERVAL_Z * feedback.offset_std)
    )
    direction = "small" if offset_cm > 0 else "large"
    caveat = " That may be chance." if abs(offset_cm) <= margin_cm else ""
    top_up = ", ".join(
        f"{line['quantity']} of {' '.join(filter(None, (line['sex'], line['size'])))}"
        for line in feedback.top_up
    )
    return [
        f"{garment}: {feedback.hit_count} of {count} kept the ordered size "
        f"({feedback.hit_count / max(count, 1):.0%}), where the probabilities expected "
        f"{feedback.expected_hit_count:.0f}.",
        f"  It runs {abs(offset_cm):.1f} cm {direction} in the {format_name(name)} "
        f"(90% interval: ±{margin_cm:.1f} cm).{caveat}",
        f"  Top-up, after returns and before any spares: {top_up or 'none'}.",
    ]
