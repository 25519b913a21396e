"""The health indices, against values that are worked out from their definitions."""

import csv
from statistics import NormalDist

import numpy as np
import pytest
from click.testing import CliRunner

import anthropometry
from anthropometry.commands import main
from anthropometry.core.capture import Person
from anthropometry.core.covariance import Covariance
from anthropometry.core.distribution import MeasurementDistribution
from anthropometry.core.health import BANDS
from anthropometry.core.result import Result
from anthropometry.io import read_roster
from anthropometry.report.terminal import format_terminal_table


def assess_health(person, std_cm=3.0):
    values_cm = {"waist": 87, "abdomen": 90, "hip": 100}
    covariance = Covariance(tuple(values_cm), np.eye(3) * std_cm**2)
    distribution = MeasurementDistribution.from_covariance(values_cm, covariance)
    return Result(person, distribution, basis="front+side").health


@pytest.mark.parametrize(
    ("name", "sex", "threshold", "below", "above"),
    [
        ("bmi", None, 18.5, "underweight", "healthy"),
        ("bmi", "male", 25, "healthy", "overweight"),
        ("bmi", "female", 30, "overweight", "obese"),
        ("waist_height_ratio", None, 0.5, "healthy", "increased"),
        ("waist_height_ratio", None, 0.6, "increased", "high"),
        ("waist_hip_ratio", "female", 0.85, "not_increased", "increased"),
        ("waist_hip_ratio", "male", 0.9, "not_increased", "increased"),
    ],
)
def test_a_band_starts_at_its_threshold(name, sex, threshold, below, above):
    assert [BANDS[name].find_band(x, sex) for x in (threshold - 1e-6, threshold)] == [below, above]


def test_probabilities_follow_from_the_intervals():
    health = assess_health(Person(180, 81, "male"))
    assert health.probabilities["bmi"] == pytest.approx(
        {"underweight": 0, "healthy": 0.5, "overweight": 0.5, "obese": 0}, abs=1e-6
    )
    ratio = NormalDist(0.87, 0.87 * np.hypot(3 / 87, 3 / 100))
    assert health.probabilities["waist_hip_ratio"]["increased"] == pytest.approx(1 - ratio.cdf(0.9))
    assert assess_health(Person(180, 81, "female")).bands["waist_hip_ratio"] == "increased"


@pytest.mark.parametrize(
    ("sex", "percent", "min_half_width"), [("male", 24, 5.1), ("female", 36, 5.9)]
)
def test_body_fat_uses_the_abdomen_and_includes_the_equations_error(sex, percent, min_half_width):
    exact, unsure = (
        assess_health(Person(180, 81, sex), cm).indices["body_fat_percent"] for cm in (0.01, 5)
    )
    assert exact.value == pytest.approx(percent)
    assert min_half_width < exact.high - percent < min_half_width + 0.3 < unsure.high - percent


def test_what_the_sources_do_not_cover_is_withheld_with_a_note():
    unsexed, child, heavy = map(
        assess_health, (Person(180, 81), Person(180, 81, age=15), Person(180, 120))
    )
    assert set(unsexed.bands) == {"bmi", "waist_height_ratio"} and "sex" in unsexed.notes[0]
    assert "body_fat_percent" not in unsexed.indices
    assert not child.indices and "ages from 20" in child.notes[0]
    assert set(heavy.bands) == {"bmi"} and "BMI of 35" in heavy.notes[1]


def test_without_a_weight_the_bmi_comes_from_the_photos(rendered_silhouettes):
    person = read_roster(rendered_silhouettes / "roster.csv")[0].person
    photos = [rendered_silhouettes / f"p001_{view}.png" for view in ("front", "side")]
    health = anthropometry.measure(*photos, height_cm=person.height_cm).health
    bmi = health.indices["bmi"]
    assert bmi.low < person.weight_kg / (person.height_cm / 100) ** 2 < bmi.high < 1.15 * bmi.value
    assert "estimated weight" in health.notes[0]


def test_health_columns_are_written_only_on_request(tmp_path):
    (tmp_path / "r.csv").write_text("id,height_cm,weight_kg,sex,bmi\na,180,81,male,x\nb,,,,\n")
    arguments = ["measure", "--roster", str(tmp_path / "r.csv"), "--keep", "bmi"]
    plain, (row, failed) = (
        list(csv.DictReader(CliRunner().invoke(main, arguments + options).stdout.splitlines()))
        for options in ([], ["--health"])
    )
    assert not [column for column in plain[0] if "band" in column or "fat" in column]
    assert (row["bmi"], row["roster_bmi"], row["bmi_healthy_probability"]) == ("25.0", "x", "0.5")
    assert "no diagnosis" in row["health_note"] and "no photo" in row["health_note"]
    assert (failed["bmi"], failed["health_note"]) == ("", "")


def test_the_terminal_shows_each_bands_probability():
    row = {"bmi": 25.0, "bmi_low": 23.7, "bmi_high": 26.3, "health_note": "No diagnosis."}
    row |= {"bmi_healthy_probability": 0.5, "bmi_overweight_probability": 0.5}
    assert format_terminal_table(row, {}).splitlines() == [
        "BMI 25.0 (23.7 to 26.3): healthy 50%, overweight 50%.",
        "No diagnosis.",
    ]
