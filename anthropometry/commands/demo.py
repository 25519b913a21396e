"""`anthropometry demo`"""

from functools import partial
from pathlib import Path

import click

from anthropometry.commands import _options as options
lazy from anthropometry.batch.outputs import OutputConfig, format_summary_lines
lazy from anthropometry.batch.run import Batch
lazy from anthropometry.io.tables.truth import read_truth
lazy from anthropometry.pairing.matching import pair_directory
lazy from anthropometry.parallel.mapping import map_in_parallel
lazy from anthropometry.report.gallery import Gallery
lazy from anthropometry.synth.dataset import Series, write_people

_PRINTED_MEASUREMENTS = ("chest", "waist", "hip")


@click.command()
@click.argument("folder", metavar="DIR", type=options.OUTPUT_DIRECTORY)
@click.option("-n", "count", type=click.IntRange(1, 1000), default=4, help="People.  [default: 4]")
@options.jobs
def command(folder: Path, count: int, jobs: int | None) -> None:
    """Render a few people into a new folder, and measure them."""
    click.echo("Rendering people. The first run also compiles, which takes a while.", err=True)
    map_function = partial(map_in_parallel, jobs=jobs, label="Rendering")
    write_people(folder, count, Series(follows_guide=True), map_function)
    results, report = folder / "results.csv", folder / "report"
    batch = Batch(gallery=Gallery(report, show_photos=True), jobs=jobs)
    records = OutputConfig(batch, results, batch_name="demo").write_outputs(pair_directory(folder))

    truth = read_truth(folder / "tape.csv")
    click.echo(
        _format_line(
            "id", "status", "size", [f"{name} (true), cm" for name in _PRINTED_MEASUREMENTS]
        )
    )
    for row in (record.row for record in records):
        tape = truth.find_row(row) or {}
        cells = [
            f"{row[f'{name}_cm'] or '-'} ({tape[f'{name}_cm']})" for name in _PRINTED_MEASUREMENTS
        ]
        click.echo(_format_line(row["id"], row["status"], row["size"] or "-", cells))
    click.echo("\n".join(format_summary_lines(records)), err=True)
    click.echo(f"The results are in {results}. Open {report / 'index.html'} to see them.", err=True)
    raise SystemExit(1 if any(record.row["status"] == "failed" for record in records) else 0)


def _format_line(identifier: str, status: str, size: str, values: list[str]) -> str:
    return f"{identifier:6}{status:8}{size:10}" + "".join(f"{value:>18}" for value in values)
