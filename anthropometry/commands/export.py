from pathlib import Path

import click

from anthropometry.commands import _options as options
lazy from anthropometry.export.pattern_files import export_table
lazy from anthropometry.export.patterns import PATTERN_FORMATS


@click.command("export")
@click.argument("results", type=options.FILE)
@click.option(
    "--format",
    "program",
    type=click.Choice(["valentina", "seamly", "freesewing"], case_sensitive=False),
    required=True,
    help="The program that will open the files.",
)
@click.option(
    "-o", "--output", type=options.OUTPUT_DIRECTORY, required=True, help="The folder to fill."
)
@click.option(
    "--units",
    type=click.Choice(["cm", "in"], case_sensitive=False),
    help="The files' unit. By default, the table's own.",
)
def command(results: Path, program: str, output: Path, units: str | None) -> None:
    """Write each person's measurements for a pattern-making program.

    The exit code is 1 if somebody got no file, or a doubtful value was left out of theirs.
    """
    summary = export_table(results, PATTERN_FORMATS[program], output, units)
    click.echo(
        "\n".join([*summary.format_lines(), f"Wrote {len(summary.written)} files to {output}."]),
        err=True,
    )
    raise SystemExit(0 if summary.is_complete else 1)
