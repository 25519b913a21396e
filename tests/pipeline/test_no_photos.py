"""Measuring and sizing from the height, the weight, the sex and tape values."""

import csv
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import anthropometry
from anthropometry import InputError, Person
from anthropometry.commands import main
from anthropometry.estimators.prior import PRIOR_FILE, PRIOR_KIND, compute_prior_distribution
from anthropometry.io import read_rows, write_rows
from anthropometry.models import get_model_path, load_model, save_model, using_models
from anthropometry.training.prior import ASRAN_CODES, fit_age_effect, read_asran

MAN = {"height_cm": 180, "weight_kg": 80, "sex": "male"}
ROSTER = """id,height_cm,weight_kg,sex,age,chest_cm
plain,180,80,male,,
taped,180,80,male,,96
no weight,180,,male,,
child,150,40,male,12,
pounds,160,170,female,,
"""


def run_cli(*arguments):
    run = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    return run, {row["id"]: row for row in csv.DictReader(io.StringIO(run.stdout))}


@pytest.fixture
def roster(tmp_path):
    (tmp_path / "staff.csv").write_text(ROSTER)
    return tmp_path / "staff.csv"


def test_height_weight_and_sex_give_a_size():
    result = anthropometry.measure(**MAN)
    assert (result.basis, result.size, result.size_runner_up) == ("roster", "M", "L")
    assert result["chest"].low_cm < 95 and 105 < result["chest"].high_cm < 112
    assert "No photo was used" in result.message
    _, rows = run_cli("measure", "--height", 180, "--weight", 80, "--sex", "male")
    assert float(rows["person"]["chest_cm"]) == round(result["chest"].value_cm, 1)


def test_a_tape_value_moves_and_narrows_the_other_measurements():
    plain = anthropometry.measure(**MAN).distribution
    taped = anthropometry.measure(**MAN, tape_cm={"waist": 98})
    assert (taped.basis, taped["waist"].value_cm) == ("tape", 98)
    abdomen = taped.distribution["abdomen"]
    assert abdomen.value > plain["abdomen"].value + 5 and abdomen.std < plain["abdomen"].std / 2


@pytest.mark.parametrize(
    "arguments", [{}, {"tape_cm": {"wrist": 17}}, {"side": b"", "weight_kg": 80}]
)
def test_too_little_input_is_refused(arguments):
    with pytest.raises(InputError, match="front photo"):
        anthropometry.measure(height_cm=180, **arguments)


def test_a_roster_is_measured_and_ordered_for(roster, tmp_path):
    run, rows = run_cli("measure", "--roster", roster, "--order", tmp_path / "order.csv")
    assert run.exit_code == 1
    assert [row["basis"] for row in rows.values()] == ["roster", "tape", "", "", "roster"]
    assert (rows["no weight"]["flags"], rows["child"]["flags"]) == ("too_little_input", "under_18")
    assert "weight_mismatch" in rows["pounds"]["flags"]
    order = [
        line.split(",")[1:] for line in (tmp_path / "order.csv").read_text("utf-8-sig").split()
    ]
    assert order[1:] == [["female", "review", "1"], ["male", "M", "2"], ["male", "failed", "2"]]
    assert not (tmp_path / ".anthropometry" / "people-staff.csv").exists()


def test_size_estimates_what_a_row_lacks_as_measure_does(roster, tmp_path):
    _, measured = run_cli("measure", "--roster", roster)
    run_cli("size", roster, "-o", tmp_path / "sized.csv")
    _, sized = run_cli("size", tmp_path / "sized.csv")
    for column in ("basis", "size", "size_probability", "chest_cm", "waist_low_cm"):
        assert sized["plain"][column] == measured["plain"][column]
    assert (sized["taped"]["basis"], sized["taped"]["size"]) == ("tape", "M")
    assert sized["no weight"]["size"] == sized["child"]["size"] == ""


def test_measurements_chooses_the_columns(roster):
    _, rows = run_cli("measure", "--roster", roster, "--measurements", "Bust, waist")
    intervals = [column for column in rows["plain"] if "_low" in column]
    assert intervals == ["chest_low_cm", "waist_low_cm"] and rows["plain"]["size"] == "M"
    run, _ = run_cli("measure", "--roster", roster, "--measurements", "wiast")
    assert run.exit_code == 2 and "waist meant?" in run.stderr


def test_evaluate_takes_no_roster_row_for_a_photos(silhouette_directory, tmp_path):
    for photo in silhouette_directory.glob("p001_*"):
        photo.unlink()
    run_cli("measure", silhouette_directory, "--jobs", 1, "-o", tmp_path / "results.csv")
    rows = read_rows(tmp_path / "results.csv")
    assert rows[0]["basis"] == "roster"
    write_rows(rows[1:], tmp_path / "photos.csv")
    everyone, with_photos = (
        anthropometry.evaluate(tmp_path / name, silhouette_directory / "tape.csv")
        for name in ("results.csv", "photos.csv")
    )
    assert everyone["rows"]["compared"] == with_photos["rows"]["compared"] == 3


def test_a_lighter_weight_never_gives_a_larger_girth(demo_directory):
    masks = [demo_directory / "masks" / f"p001_{view}.png" for view in ("front", "side")]
    results = [
        anthropometry.measure(*masks, height_cm=179, weight_kg=kg, sex="male")
        for kg in range(50, 125, 4)
    ]
    girths_cm = [
        [r[n].value_cm for n in ("chest", "waist", "hip", "neck")] for r in results if r.basis
    ]
    assert len(girths_cm) > 12 and np.diff(girths_cm, axis=0).min() > -1e-6
    assert any("bulky clothes" in result.message for result in results)


def test_a_roster_loads_no_image_processing(roster, tmp_path):
    arguments = ["measure", "--roster", roster, "--order", tmp_path / "order.xlsx"]
    code = (
        "import atexit, sys; from anthropometry.commands import main; "
        "atexit.register(lambda: print(*sys.modules)); main()"
    )
    output = subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True
    )
    modules = set(output.stdout.splitlines()[-1].split())
    assert "openpyxl" in modules and not {"numba", "anthropometry.segmentation"} & modules


def test_the_intervals_cover_a_real_survey(real_data):
    people = read_asran(real_data / "tables")
    bodies = [
        compute_prior_distribution(Person(p.height, p.weight, p.sex)) for p in people.itertuples()
    ]
    for name in ASRAN_CODES:
        errors_cm = (people[name] - [body[name].value for body in bodies]).abs()
        covered = (errors_cm <= [body[name].half_width for body in bodies])[errors_cm.notna()]
        assert covered.groupby(people.sex).mean().min() >= 0.85, name


@pytest.mark.parametrize("sex", ["female", "male", None])
def test_age_increases_the_waist_up_to_the_maximum_survey_age(sex):
    young, unknown, older, oldest = (
        anthropometry.measure(height_cm=172, weight_kg=75, sex=sex, age=age)["waist"].value_cm
        for age in (20, None, 58, 90)
    )
    assert young + 1 < unknown < older - 1 < young + 10
    assert oldest == older


def test_a_prior_file_without_age_effects_ignores_the_age(tmp_path):
    extra_stds = load_model(get_model_path(PRIOR_FILE), PRIOR_KIND).settings["extra_stds"]
    save_model(tmp_path / PRIOR_FILE, PRIOR_KIND, {}, {"extra_stds": extra_stds})
    expected = compute_prior_distribution(Person(**MAN)).values_cm
    with using_models(tmp_path):
        assert compute_prior_distribution(Person(**MAN, age=55)).values_cm == expected


def test_fit_age_effect_recovers_known_slopes_and_reference_age():
    rng, slopes = np.random.default_rng(0), {"chest": 0.001, "abdomen": 0.002, "hip": -0.0005}
    rows = []
    for height, weight, age in rng.uniform((165, 60, 20), (190, 100, 40), (12, 3)):
        body = compute_prior_distribution(Person(height, weight, "male"))
        girths = {n: body[n].value * np.exp(slope * (age - 45)) for n, slope in slopes.items()}
        rows.append({"height": height, "weight": weight, "age": age} | girths)
    effect = fit_age_effect(pd.DataFrame(rows), "male")
    assert effect.reference_age == pytest.approx(45, abs=0.1)
    assert {name: effect.slopes[name] for name in slopes} == pytest.approx(slopes, abs=1e-6)
    assert effect.slopes["waist"] == pytest.approx(slopes["abdomen"], rel=0.3)
