"""Click options and path types that several commands share."""

import logging
from collections.abc import Iterable
from pathlib import Path

import click

from anthropometry.core.errors import InputError
lazy from anthropometry.io.outputs import check_output
lazy from anthropometry.models.registry import find_mismatched_models, using_models

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
DIRECTORY = click.Path(exists=True, file_okay=False, path_type=Path)
FILE_OR_DIRECTORY = click.Path(exists=True, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
OUTPUT_DIRECTORY = click.Path(file_okay=False, path_type=Path)

roster = click.option("--roster", type=FILE, help="Ids and heights.  [default: FOLDER/roster.csv]")
id_column = click.option("--id-column", metavar="NAME", help="The roster's key.  [default: id]")
table_output = click.option(
    "-o",
    "--output",
    type=OUTPUT_FILE,
    help="A .csv, .xlsx or .json file.  [default: CSV on stdout]",
)
units = click.option(
    "--units",
    type=click.Choice(["cm", "in"], case_sensitive=False),
    default="cm",
    show_default=True,
    help="Of the output. It never changes how input is read.",
)
charts = click.option(
    "--chart",
    "charts",
    metavar="NAME|FILE",
    multiple=True,
    help="A size chart or size model; repeat it for several garments.  [default: en13402]",
)
order = click.option(
    "--order", type=OUTPUT_FILE, help="Write what to buy. As .xlsx, with spares and a packing list."
)
min_probability = click.option(
    "--min-probability",
    type=click.FloatRange(0, 1),
    default=0,
    metavar="P",
    help="Leave less likely sizes out of the order, as in 0.6.  [default: count everyone]",
)
measurements = click.option(
    "--measurements",
    metavar="NAMES",
    multiple=True,
    help="The results' measurement columns, as chest,waist.  [default: all]",
)
fit = click.option(
    "--fit",
    type=click.Choice(["slim", "regular", "relaxed"], case_sensitive=False),
    help="Moves people who are between sizes down or up.  [default: regular]",
)
labels = click.option("--labels", metavar="COLUMN", help="Which of a chart's size names, as US.")
kit = click.option("--kit", type=FILE, help="Who gets how many of each garment, by role and sex.")
jobs = click.option(
    "--jobs", type=click.IntRange(min=1), metavar="N", help="Processes.  [default: one a core]"
)
sex = click.option("--sex", type=click.Choice(["female", "male"], case_sensitive=False))
method = click.option(
    "--method",
    type=click.Choice(["ellipse", "corrected", "deep", "ensemble"]),
    help="How outlines become measurements.  [default: the model's, or corrected]",
)
model = click.option("--model", type=FILE, help="A model from `calibrate` or `train`.")
segmenter = click.option(
    "--segmenter",
    type=click.Choice(["auto", "learned", "network", "pose", "graphcut", "canny"]),
    default="auto",
    show_default=True,
    help="How the person is found in a photo.",
)
segmenter_model = click.option(
    "--segmenter-model", type=FILE, help="The pose network's file, or refitted trees or a network."
)
background = click.option("--background", type=FILE, help="A photo of the empty room.")


def _use_models(context: click.Context, _: click.Parameter, directory: Path | None) -> None:
    if not directory:
        return
    if not any(directory.glob("*.npz")):
        raise InputError(f"{directory} holds no models. `anthropometry train all` writes them.")
    context.find_root().with_resource(using_models(directory))
    if names := ", ".join(find_mismatched_models()):
        logging.getLogger(__name__).warning(
            "Fitted on other models than those in use, so results may be off: %s. "
            "`anthropometry train all` refits them.",
            names,
        )


models = click.option(
    "--models",
    type=DIRECTORY,
    envvar="ANTHROPOMETRY_MODELS",
    callback=_use_models,
    expose_value=False,
    help="A folder from `train all`, whose models replace the shipped ones.",
)


def check_model_output(path: Path, inputs: Iterable[Path | None]) -> None:
    if path.suffix.casefold() != ".npz":
        raise InputError(f"Cannot write {path}: a model's name must end in .npz.")
    check_output(path, inputs)
