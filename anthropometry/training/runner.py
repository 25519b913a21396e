"""Runs training stages: staleness checks, ordering and publication of the output files."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

from anthropometry.core.errors import InputError, build_missing_extra_error
from anthropometry.io.atomic import replace_atomically
from anthropometry.io.outputs import check_output_directory
from anthropometry.models import Provenance, get_model_path, using_models
from anthropometry.models.files import read_provenance, record_provenance
from anthropometry.training.job import Job, compute_stage_digests
from anthropometry.training.stages import STAGES, Stage


def build_provenance(stage: Stage) -> Provenance:
    """Return the provenance that the files of `stage` would record if it ran now."""
    return Provenance(stage.seed, stage.recipe, compute_stage_digests(stage.parents))


def get_stale_reason(stage: Stage) -> str | None:
    """Return the reason that the active files of `stage` are stale, or None if they are current."""
    files = [*stage.files, *(file for parent in stage.parents for file in STAGES[parent].files)]
    if missing := [file for file in files if not get_model_path(file).exists()]:
        return f"there is no {missing[0]}"
    expected = build_provenance(stage)
    for file in stage.files:
        if not (recorded := read_provenance(get_model_path(file))):
            return f"{file} does not say how it was fitted"
        recorded_values, expected_values = (
            {"seed": provenance.seed, **provenance.recipe, **provenance.parents}
            for provenance in (recorded, expected)
        )
        if changed := [
            name
            for name in recorded_values | expected_values
            if recorded_values.get(name) != expected_values.get(name)
        ]:
            return f"{', '.join(changed)} changed"
    return None


def plan_stages(stages: Sequence[Stage], force: bool = False) -> dict[str, str]:
    """Map each stage to run to its reason. These are the stale stages and their descendants."""
    reasons: dict[str, str] = {}
    for stage in stages:
        parent_reasons = [f"it follows {parent}" for parent in stage.parents if parent in reasons]
        if reason := get_stale_reason(stage) or next(
            iter(parent_reasons), "it was asked for" if force else ""
        ):
            reasons[stage.name] = reason
    return reasons


def train_all(
    stages: Sequence[Stage],
    data_directory: Path,
    output_directory: Path,
    jobs: int | None = None,
    force: bool = False,
    report: Callable[[str], object] = print,
) -> None:
    """Refit the stale stages into `output_directory`. A current shipped model is not copied."""
    _make_output_directory(output_directory)
    with using_models(output_directory):
        reasons = plan_stages(stages, force)
    sources = {
        stage.name: [data_directory / source for source in stage.sources] for stage in stages
    }
    for stage in stages:  # fail on a missing input before hours of training
        if stage.name in reasons:
            check_requirements(stage, sources[stage.name])
    for stage in stages:
        with using_models(output_directory):  # a refitted parent may have an unchanged digest
            reason = reasons[stage.name] if force else get_stale_reason(stage)
        report(f"{stage.name}: fitting, as {reason}." if reason else f"{stage.name}: current.")
        if reason:
            train_stage(stage, sources[stage.name], output_directory, jobs)


def check_requirements(stage: Stage, sources: Sequence[Path] = ()) -> None:
    """Raise `InputError` if one of `sources` or `stage.required_modules` is missing."""
    if missing := [source for source in sources if not source.exists()]:
        raise InputError(f"The {stage.name} stage needs {missing[0]}, which is not there.")
    if missing_modules := [module for module in stage.required_modules if not find_spec(module)]:
        raise build_missing_extra_error("train", missing_modules[0])


def train_stage(
    stage: Stage, sources: Sequence[Path], output_directory: Path, jobs: int | None
) -> None:
    """Fit `stage` into `output_directory`, using the parents there, or else the shipped ones."""
    _make_output_directory(output_directory)
    with using_models(output_directory):
        fit_stage(
            stage,
            sources,
            [output_directory / file for file in stage.files],
            output_directory / "cache",
            jobs,
        )


def fit_stage(
    stage: Stage,
    sources: Sequence[Path],
    output_paths: Sequence[Path],
    cache_directory: Path,
    jobs: int | None,
) -> None:
    """Fit `stage` on the active models, and write `stage.files` to the matching `output_paths`."""
    check_requirements(stage, sources)
    provenance, fit = build_provenance(stage), resolve_name(f"{__package__}.{stage.entry_point}")
    with TemporaryDirectory() as temporary_directory:
        fit(
            Job(
                stage, tuple(sources), Path(temporary_directory), cache_directory / stage.name, jobs
            )
        )
        for file, output_path in zip(stage.files, output_paths, strict=True):
            with publish_model(output_path, provenance) as temporary_path:
                shutil.copyfile(Path(temporary_directory, file), temporary_path)


@contextmanager
def publish_model(path: Path, provenance: Provenance) -> Iterator[Path]:
    """Yield a temporary path for a model. On exit, record `provenance` and rename it to `path`.

    An existing file at `path` is first copied to the sibling directory `backups`.
    """
    with replace_atomically(path) as temporary_path:
        yield temporary_path
        record_provenance(temporary_path, provenance)
        if path.exists():
            backup_directory = path.parent / "backups"
            backup_directory.mkdir(exist_ok=True)
            backup_paths = (
                backup_directory / f"{path.stem}.{number}{path.suffix}" for number in count(1)
            )
            shutil.copy2(
                path, next(backup_path for backup_path in backup_paths if not backup_path.exists())
            )


def _make_output_directory(output_directory: Path) -> None:
    check_output_directory(output_directory)
    output_directory.mkdir(parents=True, exist_ok=True)
