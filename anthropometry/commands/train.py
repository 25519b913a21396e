"""`anthropometry train`: fit all stages, one stage, or a custom model."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from anthropometry.commands import _options as options
from anthropometry.commands import _train_deep
from anthropometry.core.errors import InputError
from anthropometry.training.stages import STAGES, Stage
lazy from anthropometry.models import SHIPPED_MODEL_DIRECTORY, Provenance, using_models
lazy from anthropometry.sizing.forest import save_forest
lazy from anthropometry.training import runner
lazy from anthropometry.training.sizes import cross_validate_accuracy, fit_sizer, read_size_dataset

command = click.Group("train", help="Refit the shipped models, or fit one of your own.")
command.add_command(_train_deep.command)

_echo_stderr = partial(click.echo, err=True)
_SUBJECT_COUNT_RANGE = click.IntRange(min=10)
_output_directory_option = click.option(
    "-o", "--output", type=options.OUTPUT_DIRECTORY, required=True, help="A folder of models."
)
_make_seed_option = partial(click.option, "--seed", type=click.IntRange(min=0), show_default=True)


@command.command("all")
@click.argument("data", type=options.DIRECTORY)
@_output_directory_option
@click.option("--only", type=click.Choice(list(STAGES)), multiple=True, help="A stage; repeatable.")
@click.option("--set", "changes", metavar="STAGE.KEY=VALUE", multiple=True, help="Alter a recipe.")
@click.option("--force", is_flag=True, help="Fit what is current too.")
@click.option("--check", is_flag=True, help="List what is stale and why; fit nothing.")
@options.jobs
def all_stages(
    data: Path,
    output: Path,
    only: tuple[str, ...],
    changes: tuple[str, ...],
    force: bool,
    check: bool,
    jobs: int | None,
) -> None:
    """Refit every model that is stale, in order, from the real data in DATA.

    After an interruption, the same command resumes. Try the result with `measure --models`.
    """
    stages = [stage for stage in _apply_recipe_overrides(changes) if stage.name in (only or STAGES)]
    if not check:
        return runner.train_all(stages, data, output, jobs, force, _echo_stderr)
    with using_models(output if output.exists() else SHIPPED_MODEL_DIRECTORY):
        reasons = runner.plan_stages(stages, force)
    for stage in stages:
        click.echo(f"{stage.name}: {reasons.get(stage.name, 'current')}")
    raise SystemExit(1 if reasons else 0)


def _apply_recipe_overrides(overrides: Sequence[str]) -> list[Stage]:
    stages = dict(STAGES)
    for override in overrides:
        try:
            target, text = override.split("=", 1)
            name, key = target.split(".")
            stage = stages[name]
            value = text if isinstance(stage.recipe[key], str) else json.loads(text)
        except (ValueError, KeyError) as error:
            raise InputError(
                f"--set {override} names no value of a recipe. Write it as corrected.people=500."
            ) from error
        stages[name] = replace(stage, recipe=stage.recipe | {key: value})
    return list(stages.values())


@command.command()
@click.argument("tables", type=options.DIRECTORY, required=False)
@_output_directory_option
@_make_seed_option(default=0)
def body(tables: Path | None, output: Path, seed: int) -> None:
    """Run `population` on the surveys in the folder TABLES, if given, and then `shapes`."""
    if tables:
        runner.train_stage(replace(STAGES["population"], seed=seed), [tables], output, None)
    runner.train_stage(replace(STAGES["shapes"], seed=seed), [], output, None)


@command.command()
@click.argument("labelled", metavar="PHOTOS.zip", type=options.FILE)
@click.argument("rooms", type=options.DIRECTORY)
@click.option("-o", "--output", type=options.OUTPUT_FILE, required=True, help="The model file.")
@click.option(
    "--scenes",
    type=_SUBJECT_COUNT_RANGE,
    default=STAGES["segmenter"].recipe["people"],
    show_default=True,
    help="Rendered people. The effort of the fit grows with them.",
)
@_make_seed_option(default=STAGES["segmenter"].seed)
@options.jobs
def segmenter(
    labelled: Path, rooms: Path, output: Path, scenes: int, seed: int, jobs: int | None
) -> None:
    """Refit the learned segmenter, for use with --segmenter-model.

    PHOTOS.zip holds images/ and masks/, with one standing person a photo. ROOMS holds panoramas
    of empty rooms.
    """
    stage = STAGES["segmenter"]
    stage = replace(stage, seed=seed, recipe=stage.recipe | {"people": scenes})
    _fit_one_file(stage, [labelled, rooms], output, jobs)


@command.command()
@click.argument("table", type=options.FILE, required=False)
@click.option("-o", "--output", type=options.OUTPUT_FILE, required=True, help="As GARMENT.npz.")
@click.option("--column", help="Holds the sizes that fitted.  [default: fitted_size, or size]")
@_make_seed_option(default=0)
def sizes(table: Path | None, output: Path, column: str | None, seed: int) -> None:
    """Fit a forest to a TABLE of measurements and sizes that fitted, for use as a --chart.

    With no TABLE, refit en13402-forest on the body model's people.
    """
    if not table:
        return _fit_one_file(replace(STAGES["sizes"], seed=seed), [], output, None)
    options.check_model_output(output, [table])
    fittings, row_count = read_size_dataset(table, column)
    _echo_stderr(f"Using {len(fittings.sizes)} of {row_count} rows; any others have gaps.")
    sizer = fit_sizer(fittings, output.stem, seed)
    with runner.publish_model(
        output, Provenance(seed, {"rows": len(fittings.sizes)}, {})
    ) as temporary_path:
        save_forest(temporary_path, sizer)
    click.echo(sizer.describe())
    click.echo(f"Right size for {cross_validate_accuracy(fittings, seed):.0%} of people held out.")


def _fit_one_file(stage: Stage, sources: list[Path], output: Path, jobs: int | None) -> None:
    options.check_model_output(output, sources)
    with TemporaryDirectory() as cache:
        runner.fit_stage(stage, sources, [output], Path(cache), jobs)


def _build_stage_command(stage: Stage) -> click.Command:
    """Build `train NAME [SOURCES] -o DIR`, with options for the common recipe overrides."""

    @click.command(stage.name, help=stage.summary)
    @_output_directory_option
    @_make_seed_option(default=stage.seed)
    @options.jobs
    def run(output: Path, seed: int, jobs: int | None, **cli_options: object) -> None:
        sources = [Path(str(cli_options.pop(argument.name or ""))) for argument in arguments]
        recipe = stage.recipe | json.loads(json.dumps(cli_options))
        runner.train_stage(replace(stage, seed=seed, recipe=recipe), sources, output, jobs)

    arguments = [
        click.Argument([Path(source).with_suffix("").as_posix().replace("/", "_")])
        for source in stage.sources
    ]
    run.params += arguments
    if subject_count := stage.recipe.get("people"):
        click.option(
            "-n", "--people", type=_SUBJECT_COUNT_RANGE, default=subject_count, show_default=True
        )(run)
    if methods := stage.recipe.get("methods"):
        choice = click.Choice(methods)
        click.option("--method", "methods", type=choice, default=methods, multiple=True)(run)
    return run


for _stage in STAGES.values():
    if _stage.name not in command.commands:
        command.add_command(_build_stage_command(_stage))
