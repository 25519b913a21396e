import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import anthropometry
from anthropometry.calibration import calibrated
from anthropometry.calibration.base_rows import BaseRows
from anthropometry.calibration.cohort import Cohort
from anthropometry.calibration.fit import calibrate_cohort
from anthropometry.commands import main
from anthropometry.core.covariance import Covariance
from anthropometry.estimators import get_estimator
from anthropometry.learning.conformal import compute_conformal_bound
from anthropometry.learning.kernel_ridge import KernelRidge, RidgeSettings
from anthropometry.learning.novelty import NoveltyDetector
from anthropometry.synth.dataset import Series, write_people


def make_cohort(person_count, compute_tape, photos=1, seed=0, noise_cm=1.0):
    """Make a cohort whose tape is `compute_tape(waist_cm, feature, is_male)` plus noise."""
    rng = np.random.default_rng([person_count, seed])
    waist_cm, features = rng.normal(90, 10, person_count), rng.normal(0, 1, (person_count, 4))
    person_indices = np.arange(person_count)
    base = BaseRows(
        {"waist": waist_cm},
        {"waist": np.full(person_count, 4.0)},
        features,
        np.full(person_count, 170.0),
        np.full(person_count, np.nan),
        np.array(["female", "male"])[person_indices % 2],
    )
    tape_cm = compute_tape(waist_cm, features[:, 0], person_indices % 2) + rng.normal(
        0, noise_cm, person_count
    )
    return Cohort(base, tape_cm[:, None], person_indices, person_indices)[
        np.repeat(person_indices, photos)
    ]


def compute_errors_cm(adjusted, cohort):
    return adjusted.values_cm["waist"] - cohort.tape_cm[:, 0]


@pytest.mark.parametrize(
    ("person_count", "compute_tape", "expected_model"),
    [
        (10, lambda waist, *_: waist + 4, "offset"),
        (40, lambda waist, *_: waist, "offset"),
        (80, lambda waist, feature, _: waist + 4 * feature, "linear"),
        (600, lambda waist, feature, _: waist + 3 * feature**2, "full"),
    ],
)
def test_model_flexibility_grows_with_the_sample_size(person_count, compute_tape, expected_model):
    cohort = make_cohort(person_count, compute_tape)
    calibration = calibrate_cohort(cohort, ["waist"])
    assert calibration.metrics["waist"].model == expected_model
    assert np.abs(compute_errors_cm(calibration.out_of_fold, cohort)).mean() < 1.4


def test_repeat_photos_do_not_leak_across_folds():
    cohort = make_cohort(160, lambda waist, *_: waist, photos=8)
    assert compute_errors_cm(calibrate_cohort(cohort, ["waist"]).out_of_fold, cohort).std() > 0.9


def test_offset_is_robust_to_one_outlier():
    cohort = make_cohort(10, lambda waist, *_: waist + 4)
    cohort.tape_cm[0] += 100
    rule = calibrate_cohort(cohort, ["waist"]).adjustment.rules["waist"]
    assert rule.compute_offsets_cm(cohort.base).mean() == pytest.approx(4, abs=1)


def test_ten_people_give_offsets_by_sex_and_calibrated_intervals():
    def compute_tape(waist, _, male):
        return waist + 4 * male

    test_cohort, trials = make_cohort(1000, compute_tape, noise_cm=2.4), []
    for seed in range(40):
        calibration = calibrate_cohort(make_cohort(10, compute_tape, 1, seed, 2.4), ["waist"])
        adjusted = calibration.adjustment.apply(test_cohort.base)
        magnitudes = np.abs(compute_errors_cm(adjusted, test_cohort))
        covered = (magnitudes <= adjusted.margins_cm["waist"]).mean()
        trials.append([10 * magnitudes.mean(), covered, calibration.metrics["waist"].after_mm])
    error_mm, covered, printed_mm = np.mean(trials, axis=0)
    assert error_mm < 24  # no offset leaves 30, one for both sexes 26 and the true ones 19
    assert 0.88 < covered < 0.95
    assert printed_mm == pytest.approx(error_mm, rel=0.15)


def test_novel_photos_fall_back_to_the_method_with_an_interval_that_covers_both():
    cohort = make_cohort(80, lambda waist, feature, _: waist + 3 + 4 * feature)
    adjustment = calibrate_cohort(cohort, ["waist"]).adjustment
    assert np.mean(adjustment.apply(cohort.base).calibration_weight) > 0.95
    novel = adjustment.apply(replace(cohort.base, features=cohort.base.features + 30))
    assert novel.values_cm["waist"] == pytest.approx(cohort.base.values_cm["waist"])
    assert (novel.margins_cm["waist"] > 4 + 2).all()


def test_novel_photos_keep_an_offset_that_only_another_definition_explains():
    cohort = make_cohort(80, lambda waist, feature, _: waist + 25)
    adjustment = calibrate_cohort(cohort, ["waist"]).adjustment
    novel = adjustment.apply(replace(cohort.base, features=cohort.base.features + 30))
    assert (novel.calibration_weight == 0).all()
    assert (novel.values_cm["waist"] - cohort.base.values_cm["waist"] > 19).all()


def test_a_large_body_is_not_scored_as_novel():
    rng = np.random.default_rng(0)
    magnitudes = rng.gamma(2, size=600)
    rows = rng.normal(size=(600, 30)) * (1 + magnitudes[:, None])  # large bodies vary more
    detector, scores = NoveltyDetector.fit(rows, magnitudes, np.arange(600) % 5)
    large = magnitudes > 5
    assert abs(np.median(scores[large])) < detector.score_std
    assert np.median(detector.score(rows[large], np.ones(large.sum()))) > 3 * detector.score_std


def test_variance_beyond_the_calibration_photos_is_not_reduced():
    cohort = make_cohort(200, lambda waist, feature, _: waist + 3 + 4 * feature)
    adjustment = calibrate_cohort(cohort, ["waist"]).adjustment
    occluded = replace(
        cohort.base, margins_cm={"waist": np.hypot(cohort.base.margins_cm["waist"], 9)}
    )
    assert np.median(adjustment.apply(cohort.base).margins_cm["waist"]) < 4
    assert (adjustment.apply(occluded).margins_cm["waist"] > 8).all()  # scaled, they would be 3


def test_regression_recovers_linear_coefficients_and_clips_extreme_inputs():
    inputs = np.random.default_rng(0).normal(size=(200, 3))
    fitted = KernelRidge.fit(
        inputs, inputs @ [[1], [-2], [0]] + 5, RidgeSettings(noise=1e-4, centres=0)
    )
    assert fitted.predict(np.array([1.0, 1, 1])) == pytest.approx(4, abs=1e-3)
    assert fitted.predict(np.array([1e6, 0, 0])) < 12


@pytest.mark.parametrize("person_count", [10, 300])
def test_margins_cover_nine_in_ten_new_people(person_count):
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        margin_cm = compute_conformal_bound(
            np.abs(rng.normal(0, 2, person_count)), np.arange(person_count)
        )
        covered.append((np.abs(rng.normal(0, 2, 200)) < margin_cm).mean())
    assert np.mean(covered) == pytest.approx(0.9, abs=0.02)


def run_command(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


@pytest.fixture(scope="module")
def calibration_directory(tmp_path_factory):
    """Twelve people, taped by someone whose waist is 6 cm larger, and who also takes a belt."""
    directory = tmp_path_factory.mktemp("taped")
    write_people(directory, 12, Series(seed=9, follows_guide=True, silhouettes=True, height_px=720))
    truth = pd.read_csv(directory / "tape.csv")
    custom_tape = {
        "id": truth.id,
        "waist_cm": truth.waist_cm + 6,
        "belt_cm": truth.abdomen_cm * 1.05,
    }
    pd.DataFrame(custom_tape).to_csv(directory / "own.csv", index=False)
    outputs = "-o", directory / "model.npz", "--out-of-fold", directory / "folds.csv"
    invocation = run_command(
        "calibrate", directory, "--truth", directory / "own.csv", "--jobs", 1, *outputs
    )
    assert invocation.exit_code == 0, invocation.output
    assert "before_mm" in invocation.stdout
    return directory


def test_a_calibrated_model_learns_the_offset_and_a_new_column(calibration_directory):
    custom_tape = pd.read_csv(calibration_directory / "own.csv")
    before = anthropometry.measure_folder(calibration_directory, jobs=1)
    after = anthropometry.measure_folder(
        calibration_directory, model=calibration_directory / "model.npz", jobs=1
    )
    differences = before.waist_cm - custom_tape.waist_cm
    scatter_cm = (differences - differences.mean()).abs().mean()  # which no offset can remove
    for table in (after, pd.read_csv(calibration_directory / "folds.csv")):
        assert set(table.basis) == {"front+side"}
        assert abs((table.waist_cm - custom_tape.waist_cm).mean()) < 1
        assert (table.waist_cm - custom_tape.waist_cm).abs().mean() < scatter_cm + 0.5
        assert (table.belt_cm - custom_tape.belt_cm).abs().mean() < 3
    assert (after.belt_low_cm < after.belt_cm).all()
    assert after.chest_cm.equals(before.chest_cm)
    assert after["flags"].str.contains("calibrated_on").all()
    assert b"p001" not in bytes(str(dict(np.load(calibration_directory / "model.npz"))), "utf-8")


def measure_first_person(directory, model, **options):
    height_cm = pd.read_csv(directory / "roster.csv").height_cm[0]
    photos = directory / "p001_front.png", directory / "p001_side.png"
    return anthropometry.measure(*photos, height_cm=height_cm, model=model, **options)


def test_a_missing_weight_or_sex_is_named(calibration_directory, rendered_silhouettes):
    result = measure_first_person(rendered_silhouettes, calibration_directory / "model.npz")
    assert "calibrated with weight and sex" in result.message
    assert "calibrated_on" not in [flag.code for flag in result.flags]


def test_a_refit_of_the_shipped_models_is_flagged(
    calibration_directory, rendered_silhouettes, monkeypatch
):
    monkeypatch.setattr(calibrated, "compute_method_digest", lambda method: "another")
    result = measure_first_person(rendered_silhouettes, calibration_directory / "model.npz")
    assert result.status == "review"
    assert "Calibrate it again" in result.message
    shipped = measure_first_person(rendered_silhouettes, None)
    assert result["waist"].value_cm - shipped["waist"].value_cm == pytest.approx(6, abs=2)


class PatchedEstimator:
    """Wraps `base`, and replaces the fields of its estimate that `change` returns."""

    name = "corrected"

    def __init__(self, base, change):
        self.base, self.change = base, change

    def estimate(self, front, side, person):
        estimate = self.base.estimate(front, side, person)
        return replace(estimate, **self.change(estimate))


def measure_with_patched_base(directory, model, change):
    estimator = get_estimator(model=model)
    method = replace(estimator, base=PatchedEstimator(estimator.base, change))
    return measure_first_person(directory, None, method=method)


@pytest.mark.parametrize(
    ("transform_features", "code"),
    [
        (lambda features: features[1:], "calibration_outdated"),
        (lambda features: -features, "calibration_unlike"),
    ],
)
def test_other_features_are_flagged(
    calibration_directory, rendered_silhouettes, transform_features, code
):
    result = measure_with_patched_base(
        rendered_silhouettes,
        calibration_directory / "model.npz",
        lambda e: {"features": transform_features(e.features)},
    )
    assert code in [flag.code for flag in result.flags] and result["belt"].value_cm > 50


def test_the_methods_correlations_are_kept(calibration_directory, rendered_silhouettes):
    def add_correlations(estimate):
        count = len(estimate.values_cm)
        covariance = Covariance(tuple(estimate.values_cm), 2 + 2 * np.eye(count))
        return {"covariance": covariance, "margins_cm": {}}

    result = measure_with_patched_base(
        rendered_silhouettes, calibration_directory / "model.npz", add_correlations
    )
    assert result.covariance.compute_correlation("waist", "hip") == pytest.approx(0.5)
    assert 0 < result.covariance.compute_correlation("belt", "hip") < 0.5
    assert result.covariance.of(["hip"]) == pytest.approx(4)
    assert result.covariance.of(["waist"]) != pytest.approx(4)
    assert np.linalg.eigvalsh(result.covariance.matrix_cm2).min() > 0


def test_a_rosters_tape_is_hidden_from_the_method(calibration_directory, tmp_path):
    class TapeAssertingEstimator(PatchedEstimator):
        def estimate(self, front, side, person):
            assert not person.tape_cm
            return self.base.estimate(front, side, person)

    roster_with_tape = (
        pd.read_csv(calibration_directory / "roster.csv")
        .merge(pd.read_csv(calibration_directory / "own.csv"))
        .head(5)
    )
    roster_with_tape.drop(columns=["weight_kg", "sex"]).to_csv(
        roster := tmp_path / "both.csv", index=False
    )
    method = TapeAssertingEstimator(get_estimator(), None)
    calibration_run = anthropometry.calibrate(
        calibration_directory, roster, roster=roster, method=method, jobs=1
    )
    assert calibration_run.summary()[0]["before_mm"] > 40


def test_an_outlier_is_named_and_left_out(calibration_directory, tmp_path, caplog):
    tape = (
        pd.read_csv(calibration_directory / "own.csv").rename(columns={"belt_cm": "wiast"}).head(7)
    )
    tape.loc[3, "waist_cm"] += 30
    tape.to_csv(tmp_path / "tape.csv", index=False)
    (metrics,) = anthropometry.calibrate(
        calibration_directory, tmp_path / "tape.csv", jobs=1
    ).summary()
    assert "p004's waist" in caplog.text and "wiast is not used" in caplog.text
    assert metrics["people"] == 6 and metrics["after_mm"] < 30


def test_a_stored_calibration_of_format_1_opens(rendered_silhouettes):
    """The file holds this offset for the waist, and a rule for a belt."""
    stored = measure_first_person(rendered_silhouettes, Path(__file__).with_name("format_1.npz"))
    shipped = measure_first_person(rendered_silhouettes, None)
    assert stored["waist"].value_cm - shipped["waist"].value_cm == pytest.approx(7.78, abs=0.01)
    assert "belt" in stored.measurements


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda tape: tape.head(3), "5 people or more"),
        (lambda tape: tape.assign(waist_cm=tape.waist_cm / 2.54), "waist_in"),
        (lambda tape: tape.assign(id=np.roll(tape.id, 1)), "shifted by a row"),
    ],
)
def test_an_invalid_tape_table_is_rejected(calibration_directory, tmp_path, change, message):
    change(pd.read_csv(calibration_directory / "own.csv")).to_csv(
        tmp_path / "tape.csv", index=False
    )
    model = tmp_path / "model.npz"
    invocation = run_command(
        "calibrate",
        calibration_directory,
        "--truth",
        tmp_path / "tape.csv",
        "-o",
        model,
        "--jobs",
        1,
    )
    assert (invocation.exit_code, model.exists()) == (2, False)
    assert message in invocation.stderr


def test_the_tape_table_is_never_overwritten(calibration_directory, tmp_path):
    tape = shutil.copy(calibration_directory / "own.csv", tmp_path / "tape.csv")
    assert (
        run_command("calibrate", calibration_directory, "--truth", tape, "-o", tape).exit_code == 2
    )
    assert tape.read_bytes() == (calibration_directory / "own.csv").read_bytes()


def test_a_model_rejects_another_method(calibration_directory, rendered_silhouettes):
    with pytest.raises(anthropometry.InputError, match="corrected method, not for ellipse"):
        measure_first_person(
            rendered_silhouettes, calibration_directory / "model.npz", method="ellipse"
        )


def test_the_ensemble_is_calibrated_on_both_of_its_models(calibration_directory, tmp_path):
    options = "--truth", calibration_directory / "own.csv", "--method", "ensemble", "--jobs", 1
    run_command("calibrate", calibration_directory, *options, "-o", tmp_path / "model.npz")
    before = measure_first_person(calibration_directory, None, method="ensemble")
    after = measure_first_person(calibration_directory, tmp_path / "model.npz")
    assert after.method == "ensemble"
    assert after["waist"].value_cm - before["waist"].value_cm == pytest.approx(6, abs=2.5)
    for member in ("corrected", "deep"):
        member_digest = calibrated.compute_method_digest(member).split("-")[-1]
        assert member_digest in calibrated.compute_method_digest("ensemble")
