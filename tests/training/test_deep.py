"""Real training runs of a tiny network on a few rendered people."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from click.testing import CliRunner

import anthropometry
from anthropometry.commands import main
from anthropometry.core.errors import InputError
from anthropometry.core.measurements import MEASUREMENTS
from anthropometry.estimators.available_inputs import INPUT_COMBINATIONS, AvailableInputs
from anthropometry.estimators.deep import DEEP_FILE, DeepEstimator, Frame
from anthropometry.io.tables.results import read_rows
from anthropometry.io.tables.writing import write_rows
from anthropometry.models import SHIPPED_MODEL_DIRECTORY
from anthropometry.synth.dataset import Series, write_people
from anthropometry.training.deep import fit
from anthropometry.training.deep.examples import CropDataset, render_examples
from anthropometry.training.deep.network import Network, load_network
from anthropometry.training.deep.presets import PRESETS
from anthropometry.training.deep.train import train_regressor

TINY_PRESET = replace(PRESETS["compact"], channels=(8,) * 5, units=(32,) * 5, epochs=3, batch=16)
PHOTOS_ONLY = AvailableInputs(side=True, weight=False, sex=False)
SILHOUETTE, RGB = Frame("silhouette", 64, 40), Frame("rgb", 64, 40)


@pytest.fixture(scope="module", autouse=True)
def single_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="module")
def crop_examples():
    return render_examples(SILHOUETTE, 120, seed=1, jobs=1)


def compute_relative_waist_error(estimator, examples):
    """Return the mean error from photos and height, divided by that of predicting the mean."""
    truth_cm = np.array([example.truth_cm["waist"] for example in examples])
    height_only_people = [
        PHOTOS_ONLY.select_inputs(None, example.person)[1] for example in examples
    ]
    predicted_cm = [
        estimator.predict(example.crops, person)[0]["waist"]
        for example, person in zip(examples, height_only_people, strict=True)
    ]
    return np.abs(predicted_cm - truth_cm).mean() / np.abs(truth_cm - truth_cm.mean()).mean()


def test_silhouettes_are_learned_and_generalise(tmp_path, crop_examples):
    path = tmp_path / "deep.npz"
    train_regressor(
        path,
        crop_examples[:90],
        replace(TINY_PRESET, epochs=60),
        SILHOUETTE,
        fit.RunConfig(tmp_path / "c"),
    )
    assert compute_relative_waist_error(DeepEstimator(path), crop_examples[90:]) < 0.75
    assert list(tmp_path.iterdir()) == [path]


def test_photos_are_learned(tmp_path):
    """So few photos can only be memorised, which is impossible from the height alone."""
    path, photos = tmp_path / "deep.npz", render_examples(RGB, 48, seed=1, jobs=1)
    train_regressor(
        path, photos, replace(TINY_PRESET, epochs=80), RGB, fit.RunConfig(tmp_path / "c")
    )
    estimator = DeepEstimator(path)
    blank = [replace(example, crops=np.zeros_like(example.crops)) for example in photos]
    assert compute_relative_waist_error(estimator, photos) < 0.7 * min(
        compute_relative_waist_error(estimator, blank), 1
    )


def test_torch_and_opencv_agree_on_the_shipped_network():
    network, estimator = load_network(SHIPPED_MODEL_DIRECTORY / DEEP_FILE), DeepEstimator()
    examples = render_examples(estimator.frame, 3, seed=2, jobs=1)
    torch_outputs = fit.predict(
        network, CropDataset.from_examples(examples, network.outputs), INPUT_COMBINATIONS[0]
    )
    for example, log_ratios in zip(examples, torch_outputs, strict=True):
        opencv_outputs_cm = list(estimator.predict(example.crops, example.person)[0].values())
        assert opencv_outputs_cm == pytest.approx(
            np.exp(log_ratios) * example.person.height_cm, abs=0.01
        )


def train_output_weights(examples, run_config, preset=TINY_PRESET):
    torch.manual_seed(0)
    network = Network(preset, SILHOUETTE, ["waist"])
    fit.fit(network, CropDataset.from_examples(examples[:32], ["waist"]), run_config)
    return network.last.weight


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, crop_examples, monkeypatch):
    def interrupt_after_first_epoch(epochs, total, label):
        yield epochs[0]
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(fit, "track_progress", interrupt_after_first_epoch)
        train_output_weights(crop_examples, fit.RunConfig(tmp_path / "a"))
    assert torch.load(tmp_path / "a")["epoch"] == 1
    with pytest.raises(InputError, match="other settings"):
        train_output_weights(crop_examples, fit.RunConfig(tmp_path / "a", seed=1))
    resumed, uninterrupted = (
        train_output_weights(crop_examples, fit.RunConfig(tmp_path / name)) for name in "ab"
    )
    assert torch.allclose(resumed, uninterrupted)


def test_a_time_budget_ends_an_endless_schedule(tmp_path, crop_examples):
    weights = train_output_weights(
        crop_examples,
        fit.RunConfig(tmp_path / "c", time_limit_minutes=0.005),
        replace(TINY_PRESET, epochs=10**9),
    )
    assert weights.isfinite().all()


def test_the_paper_preset_has_the_papers_size():
    network = Network(PRESETS["paper"], Frame("rgb", 480, 200), list(MEASUREMENTS))
    assert sum(parameter.numel() for parameter in network.parameters()) == pytest.approx(
        7.4e6, rel=0.02
    )


def test_too_few_people_are_rejected(tmp_path, crop_examples):
    with pytest.raises(InputError, match="needs 30 people"):
        train_regressor(
            tmp_path / "deep.npz",
            crop_examples[:29],
            TINY_PRESET,
            SILHOUETTE,
            fit.RunConfig(tmp_path / "c"),
        )


@pytest.mark.parametrize(
    "options, cause",
    [
        ([".", "-o", "a.npz"], "with --truth"),
        (["-o", "a.csv"], "must end in .npz"),
        (["-o", "a.npz", "--start", "shipped", "--input", "rgb"], "leave out"),
        (["-o", str(SHIPPED_MODEL_DIRECTORY / DEEP_FILE), "--start", "shipped"], "is an input"),
    ],
)
def test_invalid_options_are_rejected(options, cause):
    result = CliRunner().invoke(main, ["train", "deep", *options])
    assert result.exit_code == 2 and cause in result.output


def test_the_shipped_weights_are_fine_tuned_to_user_tape_values(tmp_path):
    """The user's waist values are 12% larger than ours, and no other output is labelled."""
    directory, tape_path, model_file = (
        tmp_path / "people",
        tmp_path / "tape.csv",
        tmp_path / "tuned.npz",
    )
    write_people(directory, 36, Series(follows_guide=True, silhouettes=True, height_px=640))
    rows = read_rows(directory / "tape.csv")
    write_rows([{"id": row["id"], "waist_cm": 1.12 * row["waist_cm"]} for row in rows], tape_path)
    options = [
        "--truth",
        tape_path,
        "--start",
        "shipped",
        "--epochs",
        30,
        "--jobs",
        1,
        "-o",
        model_file,
    ]
    result = CliRunner().invoke(main, ["train", "deep", *map(str, [directory, *options])])
    assert result.exit_code == 0, result.output

    pair, height_cm = (
        sorted(directory.glob("p001_*")),
        read_rows(directory / "roster.csv")[0]["height_cm"],
    )
    before = anthropometry.measure(*pair, height_cm=height_cm, method="deep")
    after = anthropometry.measure(*pair, height_cm=height_cm, model=model_file)
    assert after["waist"].value_cm / before["waist"].value_cm == pytest.approx(1.12, abs=0.06)
    assert after["hip"].value_cm == pytest.approx(before["hip"].value_cm, rel=0.04)
