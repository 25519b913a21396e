"""`anthropometry synth`"""

from functools import partial
from pathlib import Path
from typing import Any

import click

from anthropometry.commands import _options as options
from anthropometry.core.errors import InputError
lazy from anthropometry.parallel.mapping import map_in_parallel
lazy from anthropometry.synth.dataset import Series, find_pictures, write_people
lazy from anthropometry.synth.everyday import EVERYDAY_COUNT
lazy from anthropometry.synth.scene import HELD_OUT_COUNT


@click.command()
@click.argument("folder", metavar="DIR", type=options.OUTPUT_DIRECTORY)
@click.option("-n", "count", type=click.IntRange(1, 100_000), required=True, help="People.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="[default: 0]")
@click.option(
    "--guide/--no-guide",
    "follows_guide",
    default=None,
    help="All follow the photo guide, or none take care to.  [default: half do]",
)
@click.option("--everyday", is_flag=True, help="People who have not read the guide.")
@click.option("--held-out", is_flag=True, help="The first N people of the fixed test set.")
@click.option("--silhouettes", is_flag=True, help="Write silhouettes in place of photos.")
@click.option(
    "--background",
    type=click.Choice(["clear", "blurred", "noise", "black"]),
    default="clear",
    show_default=True,
)
@click.option(
    "--pictures",
    type=options.DIRECTORY,
    help="Pictures or 2:1 panoramas, in place of generated rooms.",
)
@click.option(
    "--pixels",
    "height_px",
    type=click.IntRange(120, 4096),
    default=1280,
    show_default=True,
    help="The height of each image.",
)
@options.jobs
def command(
    folder: Path, count: int, pictures: Path | None, jobs: int | None, **series_options: Any
) -> None:
    """Render people with known measurements.

    DIR gets a front and a side photo of each, roster.csv, tape.csv, and masks/ with the true
    silhouettes, body parts and landmarks.
    """
    series = Series(pictures=find_pictures(pictures) if pictures else (), **series_options)
    if series.everyday and series.follows_guide is not None:
        raise InputError("Give --everyday or --guide, not both.")
    max_count = EVERYDAY_COUNT if series.everyday else HELD_OUT_COUNT
    if series.held_out and (count > max_count or series.seed or series.follows_guide is not None):
        raise InputError(f"The test set is fixed: {max_count} people, no --seed and no --guide.")
    write_people(folder, count, series, partial(map_in_parallel, jobs=jobs, label="Rendering"))
