import json
import math
import re
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import anthropometry
from anthropometry import Estimate, Person, Result, synth
from anthropometry.body.model import load_body_model
from anthropometry.commands import main
from anthropometry.core.covariance import Covariance
from anthropometry.core.distribution import MeasurementDistribution
from anthropometry.core.indices import INDEX_COLUMNS, compute_indices
from anthropometry.estimators import get_estimator
from anthropometry.geometry.sections import compute_volume
from anthropometry.io.tables.results import build_result_row, read_rows
from anthropometry.io.tables.roster import read_roster
from anthropometry.pipeline import Options, build_result, load_components, preprocess_pair
from anthropometry.report.terminal import format_terminal_table
from anthropometry.training.rendered import to_mask_capture


def get_half_width(index):
    return (index.high - index.low) / 2


@pytest.fixture(scope="module")
def rendered_subjects():
    """Each body, its true measurements and its preprocessed pair."""
    scenes = [synth.sample_scene(7302, index, follows_guide=True) for index in range(12)]
    return [
        (
            scene.body,
            synth.true_measurements(scene),
            preprocess_pair(
                *map(to_mask_capture, synth.render_silhouettes(scene, 720)),
                scene.person,
                load_components(Options()),
            ),
        )
        for scene in scenes
    ]


def test_intervals_are_those_of_simulated_errors():
    names, values = ("waist", "hip", "height"), np.array([84.0, 100, 170])
    relative_covariance = 0.009**2 + np.array([[0.0004, 0.0003, 0], [0.0003, 0.0004, 0], [0, 0, 0]])
    matrix = relative_covariance * np.outer(values, values)
    means = dict(zip(names, values, strict=True))
    indices = compute_indices(
        MeasurementDistribution.from_covariance(means, Covariance(names, matrix)), 170
    )
    waist, hip, height = np.random.default_rng(0).multivariate_normal(values, matrix, 100_000).T
    for name, samples in {
        "waist_hip_ratio": waist / hip,
        "waist_height_ratio": waist / height,
    }.items():
        covered = (indices[name].low < samples) & (samples < indices[name].high)
        assert covered.mean() == pytest.approx(0.9, abs=0.005)


@pytest.mark.parametrize("with_weight", [False, True])
def test_rendered_people_are_within_their_intervals(rendered_subjects, with_weight):
    errors = []
    for body, true_cm, pair in rendered_subjects:
        person = Person(body.height_cm, body.weight_kg if with_weight else None, body.sex)
        truth = {
            "waist_hip_ratio": true_cm["waist"] / true_cm["hip"],
            "waist_height_ratio": true_cm["waist"] / body.height_cm,
            "volume_l": compute_volume(body.vertices_cm, load_body_model().faces) / 1000,
        }
        indices = build_result(pair, person, get_estimator()).indices
        errors.append(
            [abs(indices[n].value - truth[n]) / get_half_width(indices[n]) for n in truth]
        )
    # With right intervals the mean is 0.49 of a margin, and 12 people leave it 0.11 of noise.
    assert np.all(np.mean(errors, axis=0) < 0.8) and np.all(np.mean(errors, axis=0) > 0.15)


def test_weight_and_tape_narrow_the_indices_and_the_height_error_cancels(rendered_subjects):
    body, true_cm, pair = rendered_subjects[0]
    person = Person(body.height_cm, sex=body.sex)
    baseline, with_weight, taped = (
        build_result(pair, replace(person, **overrides), get_estimator())
        for overrides in (
            {},
            {"weight_kg": body.weight_kg},
            {"tape_cm": {"waist": true_cm["waist"]}},
        )
    )
    assert all(
        get_half_width(taped.indices[n]) < get_half_width(baseline.indices[n])
        for n in baseline.indices
    )
    assert get_half_width(with_weight.indices["volume_l"]) < get_half_width(
        baseline.indices["volume_l"]
    )
    waist, ratio = baseline["waist"], baseline.indices["waist_height_ratio"]
    relative_variance = (waist.high_cm / waist.value_cm - 1) ** 2 - (1.645 * 0.009) ** 2
    assert ratio.high / ratio.value - 1 == pytest.approx(math.sqrt(relative_variance))
    assert taped.indices["waist_height_ratio"].value == true_cm["waist"] / body.height_cm
    shift_product = (taped.indices["volume_l"].value - baseline.indices["volume_l"].value) * (
        true_cm["waist"] - waist.value_cm
    )
    assert shift_product > 0


def test_other_methods_give_their_own_ratios_and_no_volume(rendered_subjects):
    class ConstantEstimator:
        name = "guess"

        def estimate(self, front, side, person):
            return Estimate({"waist": 80.0, "hip": 100.0}, np.empty(0))

    body, _, pair = rendered_subjects[0]
    ellipse = build_result(pair, Person(body.height_cm), get_estimator("ellipse"))
    ratio = ellipse.indices["waist_hip_ratio"]
    assert ratio.low < ratio.value == ellipse["waist"].value_cm / ellipse["hip"].value_cm
    assert "volume_l" not in ellipse.indices
    row = build_result_row("a", build_result(pair, Person(body.height_cm), ConstantEstimator()))
    assert (row["waist_hip_ratio"], row["waist_hip_ratio_low"], row["volume_l"]) == (
        0.8,
        None,
        None,
    )


def test_a_calibration_moves_the_ratios_with_its_values_and_leaves_the_volume(
    rendered_subjects, demo_directory
):
    body, _, pair = rendered_subjects[0]
    model = demo_directory.parent / "release_0_1_0" / "calibration.npz"  # it adds 4 cm to the waist
    baseline, calibrated = (
        build_result(replace(pair, side=None), Person(body.height_cm), get_estimator(model=file))
        for file in (None, model)
    )
    before, after = (result.indices["waist_height_ratio"] for result in (baseline, calibrated))
    assert (after.value - before.value) * body.height_cm == pytest.approx(3.96, abs=0.01)
    waist = calibrated["waist"]
    assert get_half_width(after) * body.height_cm == pytest.approx(
        waist.high_cm - waist.value_cm, rel=0.05
    )
    assert calibrated.indices["volume_l"] == baseline.indices["volume_l"]


@pytest.mark.filterwarnings("error::pandas.errors.PerformanceWarning")
def test_indices_survive_resuming_inches_and_sizing_again(silhouette_directory, tmp_path):
    def run_command(*arguments):
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    table = anthropometry.measure_folder(silhouette_directory, jobs=1)
    table["mine"] = 1
    expected = table[list(INDEX_COLUMNS)].to_dict("records")
    assert (table.volume_l / table.weight_kg).between(0.9, 1.1).all()
    rerun = run_command("measure", silhouette_directory, "--units", "in", "-o", tmp_path / "a.xlsx")
    assert "4 unchanged" in rerun.stderr
    run_command("size", tmp_path / "a.xlsx", "-o", tmp_path / "b.csv")
    run_command("size", tmp_path / "b.csv", "-o", tmp_path / "c.json")
    rows = json.loads((tmp_path / "c.json").read_bytes())
    assert [{name: row[name] for name in INDEX_COLUMNS} for row in rows] == expected
    assert not any(
        entry.values or entry.person.tape_cm for entry in read_roster(tmp_path / "b.csv")
    )
    study = anthropometry.evaluate(tmp_path / "b.csv", silhouette_directory / "tape.csv")
    assert not study["not_compared"]
    run_command("export", tmp_path / "b.csv", "--format", "valentina", "-o", tmp_path)
    assert not re.search("ratio|volume", (tmp_path / "p001.vit").read_text("utf-8"))


def test_a_users_own_column_of_such_a_name_is_not_lost(tmp_path):
    (tmp_path / "t.csv").write_text("id;height;Waist-hip ratio\na;170;high\nb;170;0,85\nc;170;\n")
    assert [row["waist_hip_ratio"] for row in read_rows(tmp_path / "t.csv")] == ["high", 0.85, None]
    entry = read_roster(tmp_path / "t.csv", keep=["Waist-hip ratio"])[0]
    assert entry.values == {"roster_Waist-hip ratio": "high"}


def test_the_terminal_shows_the_same_indices_in_either_unit():
    errors = Covariance(("waist", "hip", "volume"), np.diag([4.0, 0, 4]))
    body = MeasurementDistribution.from_covariance({"waist": 80, "hip": 100, "volume": 60}, errors)
    row = build_result_row("a", Result(Person(160), body))
    for units in ("cm", "in"):
        text = " ".join(format_terminal_table(row, {}, units).split())
        assert "waist / hip 0.80 0.77 to 0.83" in text and "volume, litres 60 57 to 63" in text
