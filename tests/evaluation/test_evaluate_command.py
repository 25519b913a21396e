import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import anthropometry
from anthropometry.commands import main
from anthropometry.evaluation import join
from anthropometry.evaluation.plots import plot_bland_altman_panels, plot_differences
from anthropometry.io import read_rows
from anthropometry.io.tables.data_frames import resolve_table_source
from anthropometry.io.tables.truth import read_truth

HEADER = (
    "id,person,status,flags,sex,height_cm,weight_kg,chest_cm,chest_low_cm,chest_high_cm,cuff_cm"
)


@pytest.fixture
def run_evaluate(tmp_path):
    def evaluate(results, truth, *options):
        for name, lines in {"results.csv": results, "tape.csv": truth}.items():
            (tmp_path / name).write_text("\n".join(lines))
        files = [f"{tmp_path}/results.csv", "--truth", f"{tmp_path}/tape.csv"]
        return CliRunner().invoke(main, ["evaluate", *files, *options])

    return evaluate


def make_cohort_csv_lines():
    """Make CSV lines for 12 subjects with errors of +1 cm and +3 cm, plus two excluded rows."""
    results, truth = [HEADER], ["person,chest_cm,cuff_cm", "absent,90,20", "lost,90,20"]
    for index in range(12):
        truth.append(f"p{index},{90 + index},20")
        for error in (1, 3):
            chest, sex = 90 + index + error, "FM"[index % 2]
            flags = "calibrated_on" if (index, error) == (0, 1) else ""
            values = f"{sex},170,{60 + 2 * index},{chest},{chest - 2},{chest + 2},20.5"
            results.append(f"p{index}-{error},p{index},ok,{flags},{values}")
    return [*results, "x,lost,failed,,F,170,60,,,,", "y,untaped,ok,,F,170,60,90,88,92,20"], truth


def test_json_has_statistics_groups_and_excluded_row_counts(run_evaluate):
    run = run_evaluate(*make_cohort_csv_lines(), "--json")
    study = json.loads(run.stdout)
    assert study["rows"] == {
        "results": 26,
        "compared": 24,
        "people": 12,
        "review": 0,
        "calibrated_on": 2,
        "failed": 1,
        "without_truth": 1,
        "truth_without_result": 1,
    }
    assert "used to calibrate" in run.stderr
    chest = study["measurements"]["chest"]
    keys = ("mae_mm", "bias_mm", "coverage", "retest_sd_mm", "baseline_mae_mm")
    assert [chest["all"][key] for key in keys] == pytest.approx([20, 20, 0.5, 14.14, 0], abs=0.01)
    assert chest["all"]["ci95"]["mae_mm"] == [20, 20]  # a subject's two rows are resampled together
    subject_counts = {group: stats["people"] for group, stats in chest.items()}
    assert subject_counts == {
        **{"all": 12, "female": 6, "male": 6},
        **{"BMI 18.5-25": 7, "BMI 25-30": 5, "not calibrated on": 11},
    }
    cuff = study["measurements"]["cuff"]["all"]
    assert (cuff["mae_mm"], cuff["coverage"]) == (5, None)


def test_brief_output_is_the_prefix_of_the_full_output(run_evaluate):
    brief = run_evaluate(*make_cohort_csv_lines(), "--brief").stdout
    assert brief.startswith("Chest: 20 mm from the tape on average. The 90% interval held 50% ")
    assert "==" not in brief and "Warning: 2 rows" in brief
    assert run_evaluate(*make_cohort_csv_lines()).stdout.startswith(brief)


def test_text_and_report(run_evaluate, tmp_path):
    run = run_evaluate(*make_cohort_csv_lines(), "--report", f"{tmp_path}/report")
    assert "20.0 [20.0, 20.0]" in run.stdout
    page = (tmp_path / "report" / "evaluation.html").read_text()
    assert "used to calibrate" in page
    assert 'src="bland-altman-chest.png"' in page
    assert (tmp_path / "report" / "bland-altman-chest.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.filterwarnings("error")
def test_one_subject_has_no_icc_or_bootstrap_intervals(run_evaluate, tmp_path):
    tables = ["id,chest_cm", "a,100"], ["ID;Chest (in)", "A;40"]
    run = run_evaluate(*tables, "--json", "--report", f"{tmp_path}/report")
    stats = json.loads(run.stdout)["measurements"]["chest"]["all"]
    assert (stats["bias_mm"], stats["icc"], stats["ci95"]) == (-16, None, {})
    assert run.exit_code == 0


@pytest.mark.parametrize(
    ("truth", "cause"),
    [(["id,chest_cm", "7,100"], "007 is not 7"), (["id,hip_cm", "007,100"], "no measurement")],
)
def test_nothing_to_compare_is_explained(run_evaluate, truth, cause):
    run = run_evaluate(["id,chest_cm", "007,100"], truth)
    assert run.exit_code == 2
    assert cause in run.stderr


def make_results_and_tape(count=12):
    """Make results with a normal error of std 2 cm, and their tape values."""
    rng = np.random.default_rng(count)
    body_size_cm, ids = rng.normal(0, 9, (count, 1)), [f"p{n:02}" for n in range(count)]
    true_cm = np.array([100, 85, 103]) + body_size_cm + rng.normal(0, 4, (count, 3))
    tables = true_cm + rng.normal(0, 2, true_cm.shape), true_cm
    columns = ["chest_cm", "waist_cm", "hip_cm"]
    return [pd.DataFrame(cm, pd.Index(ids, name="id"), columns).round(1) for cm in tables]


@pytest.mark.parametrize(
    ("corrupt", "cause"),
    [
        (
            lambda t: t.set_axis(["chest_cm", "hip_cm", "waist_cm"], axis=1),
            "waist and hip.*swapped",
        ),
        (lambda t: t[["hip_cm"]].set_axis(["waist_cm"], axis=1), "waist column fits.*hip"),
        (lambda t: t.shift(1), "shifted by a row.*below"),
        (lambda t: t.drop("p05").set_axis(t.index[:-1]), "from about p0[56] to p1[01].*above"),
        (lambda t: t.assign(hip_cm=t.hip_cm / 2.54), "hip_in"),
        (lambda t: t.assign(hip_cm=t.hip_cm * 2), r"(1\.9|2\.0)\d times"),
    ],
)
def test_ground_truth_that_contradicts_the_estimates_is_rejected(corrupt, cause):
    results, tape = make_results_and_tape()
    with pytest.raises(anthropometry.InputError, match=cause):
        anthropometry.evaluate(results, corrupt(tape))


def test_a_constant_protocol_offset_passes_validation():
    results, tape = make_results_and_tape()
    study = anthropometry.evaluate(results, tape + np.array([3, 10, -3]))
    assert study["outliers"] == [] and study["not_compared"] == {}


def test_outliers_and_unmatched_columns_are_reported(run_evaluate):
    results, tape = make_results_and_tape()
    tape.loc["p07", "chest_cm"] -= 24
    tape = tape.rename(columns={"waist_cm": "wiast_cm"}).assign(belt=90, notes="none")
    output = run_evaluate(results.to_csv().split(), tape.to_csv().split()).stdout
    assert output.count("by tape") == 1 and "p07's chest" in output
    assert "wiast is not compared" in output and "Did you mean waist or wrist?" in output
    assert "belt is not compared, as it has no unit" in output and "notes" not in output


def test_an_angle_is_compared_in_degrees(run_evaluate):
    tables = ["id,shoulder_slope_deg", "a,21"], ["id,shoulder_slope_deg", "a,18"]
    study = json.loads(run_evaluate(*tables, "--json").stdout)
    assert study["measurements"]["shoulder_slope"]["all"]["bias_mm"] == 3


def test_methods_are_compared_on_the_same_people_with_a_paired_interval():
    results, tape = make_results_and_tape(30)
    worse = results.assign(hip_cm=results.hip_cm + np.sign(results.hip_cm - tape.hip_cm + 0.01))
    worse = worse.assign(status=["failed"] + ["ok"] * 29)[::-1]
    comparison = anthropometry.evaluate({"ours": results, "theirs": worse}, tape)
    assert comparison["rows"]["theirs"] == {"results": 30, "failed": 1}
    assert comparison["studies"]["ours"]["rows"]["compared"] == 29
    hip, chest = (comparison["differences"]["theirs"][name] for name in ("hip", "chest"))
    assert (hip["difference_mm"], hip["ci95"], chest["ci95"]) == (10, [10, 10], [0, 0])


@pytest.mark.parametrize("results", [None, [], 3, ["a.csv", "a.csv"], "absent.csv"])
def test_an_invalid_argument_is_rejected(results):
    with pytest.raises(anthropometry.InputError):
        anthropometry.evaluate(results, make_results_and_tape()[1])


def test_a_comparison_is_reported_and_fits_the_width_of_a4(tmp_path, browser):
    results, tape = (
        t.rename(columns={"hip_cm": "a_long_name_of_my_own_cm"}) for t in make_results_and_tape(45)
    )
    results = results.assign(waist_low_cm=results.waist_cm - 3, waist_high_cm=results.waist_cm + 3)
    long_name = "$b$" + "_results_of_the_second_week" * 5
    for name, table in {"a": results, long_name: results + 12, "tape": tape}.items():
        table.drop(columns="chest_cm").to_csv(tmp_path / f"{name}.csv")
    files = [tmp_path / "a.csv", tmp_path / f"{long_name}.csv", "--truth", tmp_path / "tape.csv"]
    run = CliRunner().invoke(main, ["evaluate", *map(str, files), "--report", str(tmp_path)])
    assert "== Differences from a ==" in run.stdout
    page = browser.new_page(viewport={"width": 703, "height": 1000})  # 186 mm between the margins
    page.emulate_media(media="print")
    page.goto((tmp_path / "evaluation.html").as_uri())
    edges = "[...document.querySelectorAll('th, img')].map(e => e.getBoundingClientRect().right)"
    assert max(page.evaluate(edges)) <= 703
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    page.close()


def test_compared_plots_share_their_scales_and_cut_no_long_label():
    results, tape = make_results_and_tape()
    tables = {"A_LONG_FILE_NAME_" * 5: results, "results of the second week " * 4: results + 12}
    truth = read_truth(resolve_table_source(tape, "truth"))
    cohorts = {label: join(read_rows(table), truth) for label, table in tables.items()}
    panels = plot_bland_altman_panels(cohorts, "waist")
    for figure in (panels, plot_differences(anthropometry.evaluate(tables, tape))):
        figure.draw_without_rendering()
        content, page = figure.get_tightbbox(), figure.bbox_inches
        assert (content.min >= page.min).all() and (content.max <= page.max).all()
    left, right = panels.axes
    assert (left.get_xlim(), left.get_ylim()) == (right.get_xlim(), right.get_ylim())
    assert left.get_tightbbox().x1 < right.get_tightbbox().x0
