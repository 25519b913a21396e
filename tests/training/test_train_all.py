"""`train all` on a table of toy stages, and the provenance of the shipped models."""

import os
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

import anthropometry
from anthropometry.commands import main
from anthropometry.models import (
    SHIPPED_MODEL_DIRECTORY,
    get_model_path,
    load_model,
    save_model,
    using_models,
)
from anthropometry.models.files import read_provenance
from anthropometry.training import job as job_module
from anthropometry.training import runner
from anthropometry.training.stages import STAGES, Stage

TOY_STAGES = {
    "squares": Stage("squares", "", "", ("squares.npz",), seed=3, recipe={"people": 5, "power": 2}),
    "total": Stage("total", "", "", ("total.npz",), ("squares",), sources=("extra.txt",)),
}


@pytest.mark.parametrize("stage", STAGES.values(), ids=list(STAGES))
def test_no_shipped_model_is_stale(stage):
    assert runner.get_stale_reason(stage) is None


def test_every_shipped_file_has_a_stage_that_follows_its_parents():
    files = [file for stage in STAGES.values() for file in stage.files]
    assert sorted(files) == sorted(path.name for path in SHIPPED_MODEL_DIRECTORY.glob("*.npz"))
    for index, stage in enumerate(STAGES.values()):
        assert set(stage.parents) <= set(list(STAGES)[:index])


class ToyTrainer:
    """Runs the command on the toy stages, and records the indices that they compute."""

    def __init__(self, directory):
        self.data_directory, self.output_directory, self.computed, self.interrupt_index = (
            directory,
            directory / "models",
            [],
            None,
        )

    def fit(self, job):
        def compute_power(index):
            if index == self.interrupt_index:
                raise KeyboardInterrupt
            self.computed.append(index)
            return index ** job.recipe["power"]

        if job.stage.name == "squares":
            values = list(job.map(compute_power, job.person_indices, "Powers"))
        else:
            values = load_model(get_model_path("squares.npz"), "toy").arrays["values"].sum()
        save_model(job.output_directory / job.stage.files[0], "toy", {"values": np.array(values)})

    def train(self, *options):
        self.computed.clear()
        arguments = [
            "train",
            "all",
            self.data_directory,
            "-o",
            self.output_directory,
            "--jobs",
            1,
            *options,
        ]
        return CliRunner().invoke(main, list(map(str, arguments)))

    def load_total(self, name="total.npz"):
        return load_model(self.output_directory / name, "toy").arrays["values"]


@pytest.fixture
def trainer(tmp_path, monkeypatch):
    toy_trainer = ToyTrainer(tmp_path)
    (tmp_path / "extra.txt").touch()
    for module in ("commands.train", "training.runner", "training.job"):
        monkeypatch.setattr(f"anthropometry.{module}.STAGES", TOY_STAGES)
    monkeypatch.setattr(runner, "resolve_name", lambda name: toy_trainer.fit)
    monkeypatch.setattr(job_module, "CHUNK_SIZE", 2)
    return toy_trainer


def test_stages_run_in_order_record_their_provenance_and_are_then_skipped(trainer):
    assert trainer.train("--check").exit_code == 1 and not trainer.output_directory.exists()
    assert trainer.train().exit_code == 0
    assert trainer.load_total() == 0 + 1 + 4 + 9 + 16
    squares, total = (
        read_provenance(trainer.output_directory / f"{name}.npz") for name in TOY_STAGES
    )
    assert (squares.seed, squares.recipe) == (3, {"people": 5, "power": 2})
    assert list(total.parents) == ["squares.npz"]
    assert trainer.train().output == "squares: current.\ntotal: current.\n"
    assert trainer.train("--check").exit_code == 0


def test_a_changed_recipe_refits_its_descendants_and_keeps_the_old_files(trainer):
    trainer.train()
    assert (
        "total: it follows squares" in trainer.train("--set", "squares.power=1", "--check").output
    )
    assert "squares.npz changed" in trainer.train("--set", "squares.power=1").output
    assert (trainer.load_total(), trainer.load_total("backups/total.1.npz")) == (10, 30)


def test_a_refit_preserves_file_permissions(trainer):
    trainer.train()
    (trainer.output_directory / "total.npz").chmod(0o640)
    trainer.train("--set", "squares.power=1")
    assert (
        trainer.load_total(),
        (trainer.output_directory / "total.npz").stat().st_mode & 0o777,
    ) == (10, 0o640)


def test_an_interrupted_run_resumes_and_more_people_reuse_the_cache(trainer):
    trainer.interrupt_index = 3
    assert trainer.train().exit_code != 0 and not list(trainer.output_directory.glob("*.npz"))
    trainer.interrupt_index = None
    trainer.train()
    assert trainer.computed == [2, 3, 4] and trainer.load_total() == 30
    trainer.train("--set", "squares.people=6")
    assert trainer.computed == [4, 5] and trainer.load_total() == 55


def test_missing_data_is_rejected_before_any_work(trainer):
    (trainer.data_directory / "extra.txt").unlink()
    result = trainer.train()
    assert result.exit_code == 2 and "extra.txt" in result.output and not trainer.computed


@pytest.mark.parametrize("change", ["squares.pow=1", "cubes.power=1", "squares.power=x", "power"])
def test_an_invalid_recipe_override_is_rejected(trainer, change):
    assert "names no value" in trainer.train("--set", change).output


@pytest.mark.parametrize("stage", STAGES)
def test_every_stage_requires_an_output_directory(stage, tmp_path):
    (tmp_path / "a.zip").touch()
    source_paths = [
        tmp_path / "a.zip" if ".zip" in name else tmp_path for name in STAGES[stage].sources
    ]
    result = CliRunner().invoke(main, ["train", stage, *map(str, source_paths)])
    assert result.exit_code == 2 and "--output" in result.output


def test_measuring_uses_a_model_directory_and_falls_back_to_shipped_models(
    silhouette_directory, tmp_path
):
    model = load_model(SHIPPED_MODEL_DIRECTORY / "corrected.npz", "corrected")
    larger = {k: v + 0.01 if k.endswith(".intercept") else v for k, v in model.arrays.items()}
    save_model(tmp_path / "trial" / "corrected.npz", "corrected", larger, model.settings)

    def measure(*options):
        result = CliRunner().invoke(
            main, ["measure", str(silhouette_directory), *map(str, options)]
        )
        header, first, *_ = (line.split(",") for line in result.stdout.splitlines())
        return dict(zip(header, first, strict=False)), result

    shipped, _ = measure("--jobs", 1)
    trial, result = measure("--jobs", 2, "--models", tmp_path / "trial")
    assert float(trial["hip_cm"]) > float(shipped["hip_cm"]) + 0.5
    assert ",trial" in result.stdout and not os.environ.get("ANTHROPOMETRY_MODELS")


def test_a_missing_model_directory_is_rejected(tmp_path, demo_directory):
    with using_models(tmp_path / "typo"), pytest.raises(anthropometry.InputError, match="typo"):
        anthropometry.measure(demo_directory / "p001_front.jpg", height_cm=179)


def test_a_shipped_model_is_stale_when_a_parent_differs(tmp_path):
    shutil.copy(SHIPPED_MODEL_DIRECTORY / "templates.npz", tmp_path)
    save_model(tmp_path / "landmarks.npz", "landmarks", {})
    with using_models(tmp_path):
        assert "landmarks.npz" in runner.get_stale_reason(STAGES["corrected"])
