from pathlib import Path
lazy import json

import click

from anthropometry.commands import _options as options
lazy from anthropometry.evaluation import tables
lazy from anthropometry.evaluation.api import evaluate


@click.command("evaluate")
@click.argument("results", type=options.FILE, nargs=-1, required=True)
@click.option("--truth", type=options.FILE, required=True, help="Tape values, by id or by person.")
@click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON.")
@click.option("--brief", is_flag=True, help="Print the main results, without the tables.")
@click.option(
    "--report", type=options.OUTPUT_DIRECTORY, help="Write a page with Bland-Altman plots."
)
def command(
    results: tuple[Path, ...], truth: Path, as_json: bool, brief: bool, report: Path | None
) -> None:
    """Compare results with tape values, as a validation study does.

    Several RESULTS are compared with the first, on the people whom all of them measured.
    """
    study = evaluate(results, truth, report=report)
    if as_json:
        click.echo("\n".join(tables.format_remarks(study)), err=True)
        click.echo(json.dumps(study, indent=2))
    else:
        click.echo(tables.format_summary(study) if brief else tables.format_study(study))
    if report:
        click.echo(f"Wrote {report / tables.PAGE_FILENAME}.", err=True)
