"""`anthropometry train deep`"""

import math
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from anthropometry.commands import _options as options
from anthropometry.core.errors import InputError
from anthropometry.training.stages import STAGES
lazy from anthropometry.estimators.deep import DEEP_FILE, Frame
lazy from anthropometry.models import Provenance, compute_model_digest, get_model_path
lazy from anthropometry.training.deep.examples import render_examples
lazy from anthropometry.training.deep.fit import RunConfig
lazy from anthropometry.training.deep.network import load_network
lazy from anthropometry.training.deep.presets import PRESETS
lazy from anthropometry.training.deep.train import train_regressor
lazy from anthropometry.training.deep.user_examples import read_user_examples
lazy from anthropometry.training.job import compute_stage_digests
lazy from anthropometry.training.runner import check_requirements, publish_model

_POSITIVE = click.FloatRange(min=0, min_open=True)
_FINE_TUNING_RATE_FACTOR = 0.25  # multiplies the preset's learning rate with `--start`


@click.command("deep")
@click.argument("folder", type=options.FILE_OR_DIRECTORY, required=False)
@click.option("-o", "--output", type=options.OUTPUT_FILE, required=True, help="The model file.")
@options.roster
@click.option("--truth", type=options.FILE, help="Tape values of FOLDER's people.")
@click.option("--preset", type=click.Choice(["compact", "paper"]), help="[default: compact]")
@click.option(
    "--input", "kind", type=click.Choice(["silhouette", "rgb"]), help="[default: silhouette]"
)
@click.option("--start", metavar="shipped|FILE", help="Go on from these weights.")
@click.option("--people", type=click.IntRange(min=1), help="How many to render.")
@click.option("--epochs", type=click.IntRange(min=1))
@click.option("--batch", type=click.IntRange(min=4))
@click.option("--learning-rate", type=_POSITIVE)
@click.option("--minutes", type=_POSITIVE, help="End the training, rendering aside, in this time.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="[default: 0]")
@options.jobs
def command(
    folder: Path | None,
    output: Path,
    roster: Path | None,
    truth: Path | None,
    preset: str | None,
    kind: Any,
    start: str | None,
    minutes: float | None,
    seed: int,
    jobs: int | None,
    **overrides: Any,
) -> None:
    """Train the network of `--method deep`, on rendered people or on FOLDER with --truth.

    It uses a GPU if there is one. After an interruption, the same command resumes.
    """
    if bool(folder) != bool(truth) or (roster and not folder) or (folder and overrides["people"]):
        raise InputError("Give FOLDER with --truth, or neither to train on --people rendered ones.")
    if start and (preset or kind):
        raise InputError("--start settles the network, so leave out --preset and --input.")
    check_requirements(STAGES["deep"])
    start_path = get_model_path(DEEP_FILE) if start == "shipped" else Path(start) if start else None
    options.check_model_output(output, [start_path])
    network = load_network(start_path) if start_path else None
    recipe = PRESETS[network.preset.name if network else preset or "compact"]
    frame = Frame(kind or "silhouette", recipe.height_px, recipe.width_px)
    if network:
        frame = network.frame
        recipe = replace(
            recipe, learning_rate=recipe.learning_rate * _FINE_TUNING_RATE_FACTOR, settle=0
        )
    recipe = replace(recipe, **{name: value for name, value in overrides.items() if value})
    if folder and truth:
        examples = read_user_examples(frame, folder, roster, truth, jobs)
    else:
        examples = render_examples(frame, recipe.people, seed, jobs)
    run = RunConfig(output.with_suffix(".checkpoint"), seed, minutes or math.inf)
    parents = {} if folder else compute_stage_digests(STAGES["deep"].parents)
    parents |= {start_path.name: compute_model_digest(start_path)} if start_path else {}
    provenance = Provenance(
        seed, asdict(recipe) | {"people": len(examples), "minutes": minutes}, parents
    )
    with publish_model(output, provenance) as temporary_path:
        relative_errors = train_regressor(temporary_path, examples, recipe, frame, run, network)[
            "front+side+sex"
        ]
    click.echo(f"Wrote {output}. On people kept back from training, 90% of errors lay within:")
    for name, relative_error in relative_errors.items():
        click.echo(f"  {name:<20}{relative_error:6.1%}")
