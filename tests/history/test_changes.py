"""Changes between visits, on tables that the tests write."""

import pandas as pd
import pytest
from click.testing import CliRunner

import anthropometry
from anthropometry.commands import main
from anthropometry.history import compare_visits
from anthropometry.io import read_rows
from anthropometry.io.tables.results import build_result_row


def make_row(date, waist_cm, half_width_cm=4.6, **cells):
    return {
        **{"id": "Ana", "date": date, "status": "ok", "basis": "front+side"},
        **{"height_cm": 170, "weight_kg": 70, "sex": "female", "waist_cm": waist_cm},
        **{"waist_low_cm": waist_cm - half_width_cm, "waist_high_cm": waist_cm + half_width_cm},
        **{"method": "corrected", "model": "shipped", "model_digest": "a"},
    } | cells


def compare_rows(*rows):
    return compare_visits(pd.DataFrame(rows))


def get_half_width_cm(**cells):
    later = compare_rows(make_row("2027-01-05", 84), make_row("2027-04-05", 83, **cells)).iloc[1]
    return (later.waist_change_high_cm - later.waist_change_low_cm) / 2


def test_visits_are_grouped_by_person_and_compared_with_the_earliest():
    table = compare_rows(
        make_row("5 July 2027", 76, id="c", person="ana"),
        make_row("2027-01-05", 90, id="Bo", person=""),
        make_row("2027-01-05", 84, id="a", person="Ana"),
        make_row("5.4.2027", 83, id="b", person="ANA"),
    )
    assert list(table.id) == ["a", "b", "c", "Bo"]
    assert table.waist_change_cm.dropna().to_dict() == {1: -1, 2: -8}
    assert list(table.waist_trend[1:3]) == ["within noise", "decrease"]
    assert "within the noise" in table.message[1] and "larger than the noise" in table.message[2]
    assert set(table.since.dropna()) == {"2027-01-05"}


def test_shared_errors_cancel_only_between_like_visits():
    like_cm = get_half_width_cm()
    assert 2 < like_cm < 4.6
    assert get_half_width_cm(weight_kg=None) > like_cm
    assert get_half_width_cm(half_width_cm=9) > like_cm + 1
    assert get_half_width_cm(height_cm=173) == pytest.approx(like_cm + 83 * 3 / 173, abs=0.1)
    assert get_half_width_cm(model_digest="b") == pytest.approx(4.6 * 2**0.5, abs=0.1)


@pytest.mark.parametrize("cells", [{"method": "deep"}, {"model": "mine.npz"}])
def test_other_methods_get_a_conservative_interval(cells):
    later = compare_rows(make_row("2027-01-05", 84, **cells), make_row("2027-04-05", 84, **cells))
    assert later.waist_change_high_cm[1] == 4.6


def test_a_change_without_photos_is_attributed_to_the_weight_and_never_called_real():
    results = (anthropometry.measure(height_cm=170, weight_kg=kg, sex="male") for kg in (110, 65))
    later = compare_rows(*(build_result_row("Bo", result) for result in results)).iloc[1]
    assert later.waist_change_high_cm < 0 and later.waist_trend == "not measured"
    assert later.waist_change_from_weight_cm == later.waist_change_cm
    assert "not measured" in later.message and "in the order given" in later.message


def test_only_the_taped_measurement_counts_without_photos():
    results = (
        anthropometry.measure(height_cm=170, weight_kg=70, tape_cm={"waist": cm}) for cm in (84, 82)
    )
    later = compare_rows(*(build_result_row("Bo", result) for result in results)).iloc[1]
    assert (later.waist_change_cm, later.waist_change_high_cm) == (-2, -1)
    assert (later.waist_trend, later.hip_trend) == ("decrease", "not measured")


def test_the_baseline_is_the_first_visit_with_evidence():
    table = compare_rows(
        {"id": "Ana", "date": "2026-01-05", "status": "failed", "message": "Nobody was found."},
        make_row("2026-06-05", 90, 9, basis="roster", method="prior"),
        make_row("2027-01-05", 84),
        make_row("2027-04-05", 83),
    )
    assert table.waist_change_cm.dropna().to_dict() == {3: -1}
    assert "Nobody was found" in table.message[0] and "no photo" in table.message[1]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"height_cm": 182}, "somebody else"),
        ({"sex": "male"}, "somebody else"),
        ({"date": ""}, "no date"),
    ],
)
def test_a_visit_that_cannot_be_ordered_or_may_be_a_namesake_gets_no_change(cells, cause):
    later = compare_rows(make_row("2027-01-05", 84), make_row("2027-04-05", 95) | cells).iloc[1]
    assert pd.isna(later.waist_change_cm) and cause in later.message


def test_a_row_in_several_tables_counts_once():
    first, second = make_row("2027-01-05", 84), make_row("2027-04-05", 83)
    assert len(compare_visits(pd.DataFrame([first]), pd.DataFrame([first, second]))) == 2


def run_history(*arguments):
    return CliRunner().invoke(main, ["history", *map(str, arguments)])


def test_a_tape_table_with_local_dates_gives_changes_in_inches(tmp_path):
    (tmp_path / "t.csv").write_text("Person;Date;Waist (in)\n=Bo;25/4/2027;32\n=Bo;3/4/2027;34\n")
    result = run_history(tmp_path / "t.csv", "-o", tmp_path / "h.csv", "--units", "in")
    assert "Waist -2.0 in (-2.4 to -1.6): larger than the noise." in result.stderr
    later = pd.read_csv(tmp_path / "h.csv").iloc[1]
    assert (later.person, later.since) == ("'=Bo", "2027-04-03")
    assert later.waist_change_in == pytest.approx(-2, abs=0.02)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("id,date,waist_cm\nBo,3/4/2027,80\n", [], "row 2: The date '3/4/2027' may be"),
        ("id,date,waist_cm\nBo,spring,80\n", [], "row 2: 'spring' is not a date"),
        ("id,date,waist_cm\n,2027-01-01,80\n", [], "row 2: The id is missing"),
        ("id,height_cm\nBo,180\n", [], "holds no measurements"),
        ("id,waist_cm\nBo,80\n", ["--measurements", "hip"], "No visit has the measurement hip"),
        ("id,waist_cm\nBo,80\n", ["-o", "t.csv"], "is an input"),
    ],
)
def test_invalid_input_is_rejected_with_its_cause(text, options, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text(text)
    result = run_history("t.csv", *options)
    assert result.exit_code == 2 and cause in result.stderr


@pytest.mark.parametrize("release", ["release_0_1_0", "release_0_2_0"])
def test_results_of_earlier_releases_are_compared(release, demo_directory):
    earlier = pd.DataFrame(read_rows(demo_directory.parent / release / "results.csv")).head(1)
    later = earlier.copy()
    later[["waist_cm", "waist_low_cm", "waist_high_cm"]] += 20
    table = compare_visits(earlier, later)
    assert (table.waist_change_cm[1], table.waist_trend[1], table.hip_trend[1]) == (
        20,
        "increase",
        "within noise",
    )


def test_erasing_a_person_covers_the_history_outputs(tmp_path):
    clients = tmp_path / "clients"
    clients.mkdir()
    (clients / "t.csv").write_text("id,waist_cm\nAna,70\nAna,72\nBo,80\nBo,81\n")
    run_history(clients / "t.csv", "-o", clients / "h.csv", "--report", tmp_path, "--jobs", 1)
    result = CliRunner().invoke(main, ["erase", str(clients), "Ana", "--yes"])
    assert set(pd.read_csv(clients / "h.csv").person) == {"Bo"}
    assert "history.html: needs rewriting" in result.output
