from pathlib import Path
from typing import Any

import click

from anthropometry.commands import _options as options
lazy from anthropometry.io.tables.results import (
    list_estimate_names,
    parse_measurement_names,
    select_measurement_columns,
)
lazy from anthropometry.io.tables.writing import write_rows
lazy from anthropometry.orders import Order
lazy from anthropometry.orders.order_file import (
    check_outputs,
    format_summary,
    get_identifying_columns,
    write_order,
)
lazy from anthropometry.orders.table import size_table
lazy from anthropometry.sizing import load_sizers


@click.command("size")
@click.argument("table", type=options.FILE)
@options.charts
@options.labels
@options.fit
@options.kit
@options.table_output
@options.order
@options.min_probability
@options.measurements
@options.units
def command(
    table: Path,
    charts: tuple[str, ...],
    output: Path | None,
    order: Path | None,
    min_probability: float,
    measurements: tuple[str, ...],
    units: str,
    **sizer_options: Any,
) -> None:
    """Give a size to each person in a table of measurements.

    What a chart needs and a row lacks is estimated from its height, with its weight or tape values.
    """
    check_outputs(output, order, [table, sizer_options["kit"], *map(Path, charts)])
    sizers = load_sizers(charts, **sizer_options)
    for sizer in sizers:
        click.echo(sizer.describe(), err=True)
    garment_order = Order(size_table(table, sizers), sizers, min_probability)
    rows = [person.row for person in garment_order.people]
    names = parse_measurement_names(measurements, list_estimate_names(rows[0]))
    write_rows([select_measurement_columns(row, names) for row in rows], output, units)
    if note := garment_order.validation_note:
        click.echo(note, err=True)
    if order:
        write_order(garment_order, order, get_identifying_columns(rows[0]))
        click.echo(format_summary(garment_order), err=True)
    if unsized_count := sum(not row["size"] for row in rows):
        click.echo(
            f"{unsized_count} of {len(rows)} people have no size. Their messages say why.", err=True
        )
    raise SystemExit(1 if any(row.get("status") == "failed" for row in rows) else 0)
