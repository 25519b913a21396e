"""Whatever a method writes for everyday photos, the other commands can read."""

from itertools import islice

import pytest
from click.testing import CliRunner

import anthropometry
from anthropometry import synth
from anthropometry.commands import main
from anthropometry.core.measurements import BASIC_MEASUREMENTS, DEFINITIONS
from anthropometry.estimators import METHODS
from anthropometry.io.tables.results import read_rows
from anthropometry.synth.everyday import compute_resting_arm_deg


class RestingArmSeries(synth.Series):
    """Everyday people whose arms touch the body, so that a wrist's chord may cross the hips."""

    def make_scene(self, index):
        scenes = (synth.everyday_scene(self.seed, candidate) for candidate in range(40))
        resting = (
            s for s in scenes if max(s.front.stance.arms_out) < compute_resting_arm_deg(s.body) + 3
        )
        return next(islice(resting, index, None))


@pytest.fixture(scope="module")
def everyday_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("everyday")
    synth.write_people(directory, 2, RestingArmSeries(seed=5, height_px=480))
    return directory


def run_command(*arguments):
    run = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert run.exit_code == 0, run.output


@pytest.mark.parametrize("method", METHODS)
def test_size_and_evaluate_read_what_measure_writes(method, everyday_directory, tmp_path):
    results = tmp_path / "results.csv"
    run_command("measure", everyday_directory, "--method", method, "--jobs", 1, "-o", results)
    rows = read_rows(results)
    for row in rows:
        for name in BASIC_MEASUREMENTS:
            typical_cm = DEFINITIONS[name].typical
            assert 0.35 * typical_cm < row[f"{name}_low_cm"] < row[f"{name}_cm"]
            assert row[f"{name}_cm"] < row[f"{name}_high_cm"] < 2.5 * typical_cm
    assert any("method_fallback" in (row["flags"] or "") for row in rows) == (method == "ellipse")
    run_command("size", results)
    run_command("evaluate", results, "--truth", everyday_directory / "tape.csv")


def test_the_ensemble_is_the_mean_of_its_members(rendered_silhouettes):
    masks = rendered_silhouettes / "p001_front.png", rendered_silhouettes / "p001_side.png"
    corrected, deep, ensemble = (
        anthropometry.measure(*masks, height_cm=170, method=method)["chest"]
        for method in ("corrected", "deep", "ensemble")
    )
    assert corrected.value_cm != pytest.approx(deep.value_cm, abs=0.05)
    assert ensemble.value_cm == pytest.approx((corrected.value_cm + deep.value_cm) / 2)
    assert ensemble.high_cm - ensemble.low_cm == pytest.approx(corrected.high_cm - corrected.low_cm)
