"""`anthropometry pair`"""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from anthropometry.commands import _options as options
from anthropometry.core.errors import InputError
lazy from anthropometry.io.archives import open_as_directory
lazy from anthropometry.io.outputs import check_output
lazy from anthropometry.io.tables.records import read_table
lazy from anthropometry.io.tables.roster import parse_entries
lazy from anthropometry.io.tables.writing import check_table_output, write_rows
lazy from anthropometry.pairing.confirmed import read_previous_pairs
lazy from anthropometry.pairing.contact_sheet import write_contact_sheet
lazy from anthropometry.pairing.matching import find_roster
lazy from anthropometry.pairing.sequence_pairing import pair_photo_sequence
lazy from anthropometry.pipeline import Options

_MAX_LISTED_PAIRS = 20


@click.command("pair")
@click.argument("source", metavar="FOLDER|ZIP", type=options.FILE_OR_DIRECTORY)
@options.roster
@options.id_column
@click.option(
    "-o", "--output", type=options.OUTPUT_FILE, required=True, help="A .csv or .xlsx file."
)
@options.segmenter
@options.segmenter_model
@options.background
@options.jobs
def command(
    source: Path,
    roster: Path | None,
    id_column: str | None,
    output: Path,
    jobs: int | None,
    **cli_options: Any,
) -> None:
    """Pair a camera roll with a roster that is in shooting order.

    \b
      anthropometry pair roll.zip --roster staff.xlsx -o paired.csv
      anthropometry measure roll.zip --roster paired.csv

    It writes the roster with the columns front and side, and a contact sheet beside it, as
    paired.html. Photos that you typed into front and side, in the roster or in the earlier output,
    are kept. The exit code is 1 if somebody lacks a photo or is in doubt.
    """
    sheet_path = output.with_suffix(".html")
    with open_as_directory(source) as directory:
        table = read_table(find_roster(directory, roster))
        check_table_output(output, [table.path])
        check_output(sheet_path, [table.path])
        entries, previous_pairs = parse_entries(table, id_column), {}
        if output.exists():
            # A file that is no roster has no pairs to keep, and `write_rows` backs it up.
            with suppress(InputError):
                previous = read_table(output)
                previous_pairs = read_previous_pairs(previous, parse_entries(previous, id_column))
        previous_pairs |= read_previous_pairs(table, entries)
        sequence = pair_photo_sequence(
            directory, entries, Options.from_arguments(**cli_options), jobs, previous_pairs
        )
    write_rows(sequence.build_roster_rows(table), output)
    write_contact_sheet(sequence, sheet_path, output)

    incomplete_pairs = [pair for pair in sequence.pairs if not pair.is_complete]
    for pair in incomplete_pairs[:_MAX_LISTED_PAIRS]:
        click.echo(f"{pair.entry.id}: {pair.note}", err=True)
    if mismatch := sequence.describe_count_mismatch():
        click.echo(mismatch, err=True)
    counts = (
        f"{len(sequence.pairs) - len(incomplete_pairs)} paired, {len(incomplete_pairs)} to check"
    )
    unused_count = len(sequence.describe_unused_photos())
    click.echo(f"{counts}; photos not used: {unused_count}. Confirm on {sheet_path}.", err=True)
    raise SystemExit(1 if incomplete_pairs else 0)
