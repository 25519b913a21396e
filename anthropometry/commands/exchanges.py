"""`anthropometry exchanges`"""

from pathlib import Path
from typing import Any

import click

from anthropometry.commands import _options as options
lazy from anthropometry.orders.feedback import write_feedback


@click.command("exchanges")
@click.argument("results", type=options.FILE)
@click.option(
    "--kept",
    type=options.FILE,
    required=True,
    help="A table with id and kept_size, or kept_size_<garment>.",
)
@options.charts
@options.labels
@options.fit
@options.kit
@options.min_probability
@click.option(
    "-o",
    "--output",
    type=options.OUTPUT_DIRECTORY,
    required=True,
    help="Write each adjusted chart there, under its own name.",
)
@click.option("--order", type=options.OUTPUT_FILE, help="Write the top-up order.")
def command(
    results: Path, kept: Path, output: Path, order: Path | None, **order_options: Any
) -> None:
    """Learn from the sizes that people kept how large or small each garment runs.

    Give the charts and the options that RESULTS were ordered with.
    """
    click.echo("\n".join(write_feedback(results, kept, output, order, **order_options)))
