from pathlib import Path
from typing import Any

import click

from anthropometry.commands import _options as options
lazy from anthropometry.calibration.api import calibrate


@click.command("calibrate")
@click.argument("folder", metavar="FOLDER|ZIP", type=options.FILE_OR_DIRECTORY)
@options.roster
@options.id_column
@click.option("--truth", type=options.FILE, required=True, help="Tape values, as <name>_cm.")
@click.option("-o", "--output", type=options.OUTPUT_FILE, required=True, help="The model to write.")
@click.option("--out-of-fold", type=options.OUTPUT_FILE, help="Write the cross-validated results.")
@options.method
@options.models
@options.segmenter
@options.segmenter_model
@options.background
@options.jobs
def command(folder: Path, truth: Path, output: Path, **cli_options: Any) -> None:
    """Learn your own tape from a FOLDER of taped people, for `measure --model`."""
    summary = calibrate(folder, truth, output, **cli_options).summary()
    click.echo("Mean absolute error to expect of new people like these, with its 90% interval:")
    format_line = "{:<24} {:>6}  {:<7} {:>9} {:>9}  {}".format
    click.echo(format_line("measurement", "people", "model", "before_mm", "after_mm", "").rstrip())
    for row in summary:
        *cells, low, high = ("-" if cell is None else cell for cell in row.values())
        click.echo(format_line(*cells, f"({low:.0f} to {high:.0f})"))
