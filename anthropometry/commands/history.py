import sys
from pathlib import Path

import click

from anthropometry.commands import _options as options
lazy from anthropometry.history.api import read_timelines, select_names
lazy from anthropometry.history.report import PAGE_FILENAME, write_history_report
lazy from anthropometry.history.table import build_history_rows, format_timeline
lazy from anthropometry.io.outputs import STATE_DIRECTORY, check_output
lazy from anthropometry.io.state import record_outputs
lazy from anthropometry.io.tables.writing import check_table_output, write_rows

_MAX_LISTED_PEOPLE = 20


@click.command("history")
@click.argument("results", type=options.FILE, nargs=-1, required=True)
@options.table_output
@options.measurements
@options.units
@click.option(
    "--report", type=options.OUTPUT_DIRECTORY, help="Write a page of trends and outlines."
)
@click.option(
    "--photos",
    type=options.DIRECTORY,
    multiple=True,
    help="Where --report finds the photos; repeatable.  [default: beside each table]",
)
@options.models
@options.jobs
def command(
    results: tuple[Path, ...],
    output: Path | None,
    measurements: tuple[str, ...],
    units: str,
    report: Path | None,
    photos: tuple[Path, ...],
    jobs: int | None,
) -> None:
    """Compare each person's visits with their first, and say which changes are real.

    RESULTS are tables from `measure`, or of tape values. Their rows are grouped by the column
    person, or else id, and ordered by the column date.
    """
    if photos and not report:
        raise click.UsageError("--photos needs --report DIR.")
    check_table_output(output, results)
    if report:
        check_output(report / PAGE_FILENAME, results)
    timelines = read_timelines(results)
    names = select_names(timelines, measurements)
    has_table = bool(output) or not sys.stdout.isatty()
    if has_table:
        write_rows(build_history_rows(timelines, names, units), output, units)
    if report:
        write_history_report(timelines, names, report, units, photos, jobs)
    for path in results:  # so that `erase` in the directory of the results names these outputs
        record_outputs(path.parent / STATE_DIRECTORY, [output, report and report / PAGE_FILENAME])
    repeated = [timeline for timeline in timelines if timeline.comparisons[1:]]
    for timeline in repeated[: _MAX_LISTED_PEOPLE if has_table else None]:
        click.echo(format_timeline(timeline, names, units), err=has_table)
    click.echo(f"People with more than one visit: {len(repeated)} of {len(timelines)}.", err=True)
    if report:
        click.echo(f"Wrote {report / PAGE_FILENAME}.", err=True)
