"""`anthropometry measure`"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from anthropometry.commands import _options as options
lazy from anthropometry.batch.outputs import OutputConfig, format_summary_lines
lazy from anthropometry.batch.repeats import reconcile_repeats
lazy from anthropometry.batch.run import Batch
lazy from anthropometry.core.capture import Person
lazy from anthropometry.io.archives import is_zip
lazy from anthropometry.io.tables import quantities
lazy from anthropometry.io.tables.dates import parse_date
lazy from anthropometry.io.tables.roster import RosterEntry
lazy from anthropometry.io.tables.tape import parse_tape_cm
lazy from anthropometry.io.tables.text import clean_text
lazy from anthropometry.pairing.listing import format_pairing_lines
lazy from anthropometry.pairing.matching import Pairing, pair_files, pair_roster, pair_source
lazy from anthropometry.pipeline import Options
lazy from anthropometry.report.gallery import Gallery
lazy from anthropometry.sizing import load_sizers

INTERRUPTED_EXIT_CODE = 130  # the shell's exit code for Ctrl-C
_PERSON_OPTIONS = ("height", "weight", "sex", "tape", "id", "date")


@click.command()
@click.argument(
    "source", metavar="[FOLDER|ZIP|FRONT]", type=options.FILE_OR_DIRECTORY, required=False
)
@click.argument("side", type=options.FILE, required=False)
@click.option("--height", metavar="H", help="One person: barefoot, as 172, 1.72m, 5ft7 or 67in.")
@click.option("--weight", metavar="W", help="One person: as 70, 70kg or 154lb.")
@options.sex
@click.option(
    "--tape",
    metavar="NAME=VALUE",
    multiple=True,
    help="One person: as waist=84 or hip=39in; repeatable.",
)
@click.option("--id", metavar="NAME", help="One person: their name in every output.")
@click.option("--date", metavar="D", help="One person: as 2027-03-31.  [default: the photo's]")
@options.roster
@options.id_column
@click.option("--keep", metavar="COLUMN", multiple=True, help="Copy a roster column; repeatable.")
@click.option("--combine", is_flag=True, help="Give one row for each `person` of the roster.")
@click.option("--check", is_flag=True, help="List pairings, heights and orphans; measure nobody.")
@options.table_output
@options.units
@options.charts
@options.labels
@options.fit
@options.kit
@options.order
@options.min_probability
@options.measurements
@click.option("--health", is_flag=True, help="Add BMI, body fat and health bands; no diagnosis.")
@click.option(
    "--report", type=options.OUTPUT_DIRECTORY, help="Write an HTML report, or one pair's sheet."
)
@click.option("--show-photos", is_flag=True, help="Add the photos, heads blurred, to the report.")
@click.option("--show-bodies", is_flag=True, help="Add each 3D body to the report.")
@click.option(
    "--mesh", type=options.OUTPUT_DIRECTORY, help="Write each 3D body there, as .obj and .glb."
)
@options.method
@options.models
@options.model
@options.segmenter
@options.segmenter_model
@options.background
@options.jobs
@click.option("--scheduler", metavar="ADDRESS", help="Measure on this Dask cluster.")
def command(source: Path | None, check: bool, **cli_options: Any) -> None:
    """Measure a folder of people or one pair of photos, or estimate without photos.

    \b
      anthropometry measure FOLDER -o results.xlsx --report report
      anthropometry measure front.jpg side.jpg --height 172 --sex female
      anthropometry measure --height 172 --weight 68 --sex female
      anthropometry measure --roster staff.csv -o results.xlsx

    A FOLDER or ZIP holds <id>_front.jpg and <id>_side.jpg for each person, and roster.csv with
    the columns id and height_cm. A rerun measures only what is new or changed.

    The exit code is 0 if nobody failed, 1 if somebody did, and 2 if the run could not start.
    """
    if not cli_options["report"]:
        _reject_options(cli_options, ("show_photos", "show_bodies"), "needs --report DIR")
    if source is None and cli_options["roster"]:
        _reject_options(cli_options, _PERSON_OPTIONS, "is for one person; a roster has its columns")
        pairing = pair_roster(*(cli_options[name] for name in ("roster", "id_column", "keep")))
    elif source and (source.is_dir() or is_zip(source)):
        pairing = _build_directory_pairing(source, cli_options)
    else:
        click.get_current_context().with_resource(_disable_garbage_collection())
        pairing = _build_single_pairing(source, cli_options)
    name = (source or cli_options["roster"] or Path()).resolve().name
    try:
        succeeded = (
            _check_pairing(pairing, cli_options)
            if check
            else _measure_pairing(pairing, name, cli_options)
        )
    except KeyboardInterrupt:
        click.echo("\nStopped. Run the same command again to go on from here.", err=True)
        raise SystemExit(INTERRUPTED_EXIT_CODE) from None
    raise SystemExit(0 if succeeded else 1)


@contextmanager
def _disable_garbage_collection() -> Iterator[None]:
    """Disable cyclic GC: one pair creates few cycles, and scanning Numba's objects is slow."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # skips the collection at interpreter exit
        gc.enable()


def _reject_options(cli_options: dict[str, Any], names: tuple[str, ...], reason: str) -> None:
    if name := next((name for name in names if cli_options[name]), None):
        raise click.UsageError(f"--{name.replace('_', '-')} {reason}.")


def _build_directory_pairing(directory: Path, cli_options: dict[str, Any]) -> Pairing:
    _reject_options(
        cli_options,
        _PERSON_OPTIONS,
        "is for one pair; for a folder, use its roster",
    )
    if cli_options["side"]:
        raise click.UsageError("Give one folder, or a front photo and a side photo.")
    arguments = (cli_options[name] for name in ("roster", "id_column", "keep", "background"))
    return click.get_current_context().with_resource(pair_source(directory, *arguments))


def _build_single_pairing(front: Path | None, cli_options: dict[str, Any]) -> Pairing:
    _reject_options(cli_options, ("roster", "id_column", "keep", "combine"), "is for a folder")
    height, weight = cli_options["height"], cli_options["weight"]
    if not front and not (height and (weight or cli_options["tape"])):
        raise click.UsageError("Give a folder, photos, --roster, or both --height and --weight.")
    if not height:
        raise click.UsageError("Give the person's barefoot height, as in --height 172.")
    tape_items = [text.partition("=")[::2] for text in cli_options["tape"]]
    if not all(value for _, value in tape_items):
        raise click.UsageError("Give each tape value with its name, as in --tape waist=84.")
    person = Person(
        quantities.parse_height_cm(height),
        quantities.parse_weight_kg(weight, quantities.infer_weight_unit(height))
        if weight
        else None,
        cli_options["sex"],
        tape_cm=parse_tape_cm(tape_items, "cm" if quantities.is_metric(height) else None),
    )
    identifier, date = clean_text(cli_options["id"] or ""), cli_options["date"]
    values = {"date": parse_date(date).isoformat()} if date else {}
    return pair_files(front, cli_options["side"], RosterEntry(identifier, person, values=values))


def _check_pairing(pairing: Pairing, cli_options: dict[str, Any]) -> bool:
    if cli_options["combine"]:
        pairing = replace(pairing, records=reconcile_repeats(pairing.records))
    _load_and_echo_charts(cli_options)
    click.echo("\n".join(format_pairing_lines(pairing)).encode(errors="replace"))
    return not pairing.unmatched_messages and all(record.is_usable for record in pairing.records)


def _measure_pairing(pairing: Pairing, name: str, cli_options: dict[str, Any]) -> bool:
    files = {option: cli_options[option] for option in ("model", "segmenter_model", "background")}
    pipeline_options = Options.from_arguments(
        method=cli_options["method"], segmenter=cli_options["segmenter"], **files
    )
    sizers = _load_and_echo_charts(cli_options)
    gallery = cli_options["report"] and Gallery(
        cli_options["report"], cli_options["show_photos"], cli_options["show_bodies"]
    )
    batch = Batch(
        pipeline_options,
        sizers,
        gallery,
        cli_options["jobs"],
        cli_options["scheduler"],
        cli_options["combine"],
        cli_options["health"],
    )
    output_config = OutputConfig(
        batch,
        cli_options["output"],
        cli_options["units"],
        cli_options["mesh"],
        cli_options["order"],
        name,
        cli_options["keep"],
        cli_options["min_probability"],
        cli_options["measurements"],
    )
    records = output_config.write_outputs(
        pairing, [*files.values(), cli_options["kit"], *map(Path, cli_options["charts"])]
    )
    pairing.log_unmatched_photos()
    click.echo("\n".join(format_summary_lines(records)), err=True)
    return all(record.row["status"] != "failed" for record in records)


def _load_and_echo_charts(cli_options: dict[str, Any]) -> list:
    sizers = load_sizers(
        cli_options["charts"], **{n: cli_options[n] for n in ("fit", "labels", "kit")}
    )
    for sizer in sizers if cli_options["charts"] else []:
        click.echo(sizer.describe(), err=True)
    return sizers
