import numpy as np
import pandas as pd
import pingouin
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from anthropometry.evaluation.agreement import (
    compute_agreement,
    compute_retest_std,
    generate_bootstrap_counts,
)
from anthropometry.evaluation.iso20685 import run_mean_error_test
from anthropometry.evaluation.references import predict_no_photo_baseline

RNG = np.random.default_rng(0)
TAPE = RNG.normal(1000, 60, 60)
ESTIMATE = TAPE + RNG.normal(15, 20, 60)


def test_icc_agrees_with_pingouin():
    long_table = pd.DataFrame(
        {"who": np.tile(range(60), 2), "method": np.repeat([0, 1], 60), "mm": [*ESTIMATE, *TAPE]}
    )
    # Its second row is the two-way random, absolute agreement, single rating form.
    expected = pingouin.intraclass_corr(long_table, "who", "method", "mm")["ICC"].iloc[1]
    assert compute_agreement(ESTIMATE, TAPE)["icc"] == pytest.approx(expected)


def test_bias_and_limits_agree_with_pingouins_plot():
    from matplotlib.figure import Figure

    axes = pingouin.plot_blandaltman(ESTIMATE, TAPE, ax=Figure().add_subplot())
    levels = {line.get_ydata()[0] for line in axes.lines} - {0}
    actual = compute_agreement(ESTIMATE, TAPE)
    keys = ("lower_limit_mm", "bias_mm", "upper_limit_mm")
    assert [actual[key] for key in keys] == pytest.approx(sorted(levels))


def test_percentiles_agree_with_numpy():
    actual = compute_agreement(ESTIMATE, TAPE)
    expected = np.percentile(abs(ESTIMATE - TAPE), [50, 75, 90])
    assert [actual[f"p{percent}_mm"] for percent in (50, 75, 90)] == pytest.approx(expected)


def test_tem_and_retest_agree_with_an_anova():
    person_ids, values = np.tile(np.arange(60), 2), np.r_[ESTIMATE, TAPE]
    table = pingouin.anova(
        pd.DataFrame({"who": person_ids, "mm": values}), "mm", "who", detailed=True
    )
    within_std = np.sqrt(table["MS"].iloc[1])
    assert compute_agreement(ESTIMATE, TAPE)["tem_mm"] == pytest.approx(within_std)
    assert compute_retest_std(values, person_ids) == pytest.approx(within_std)
    assert compute_retest_std(TAPE, np.arange(60)) is None


def test_counts_are_the_same_as_repeating_rows():
    counts = next(generate_bootstrap_counts(np.arange(60) // 2))
    rows = np.repeat(np.arange(60), counts[3].astype(int))
    resampled = {
        key: values[3] for key, values in compute_agreement(ESTIMATE, TAPE, counts).items()
    }
    assert resampled == pytest.approx(compute_agreement(ESTIMATE[rows], TAPE[rows]))


def test_a_large_table_gets_every_resample_in_several_batches():
    batches = list(generate_bootstrap_counts(np.arange(700)))
    counts = np.vstack(batches)
    assert len(batches) > 1 and len(np.unique(counts, axis=0)) == 1000
    assert (counts.sum(axis=1) == 700).all()


def test_bootstrap_agrees_with_scipy_however_often_each_person_repeats():
    expected = stats.bootstrap([ESTIMATE - TAPE], np.mean, method="percentile", random_state=0)
    estimate, tape, person_ids = (np.tile(values, 5) for values in (ESTIMATE, TAPE, np.arange(60)))
    biases = [
        compute_agreement(estimate, tape, counts)["bias_mm"]
        for counts in generate_bootstrap_counts(person_ids)
    ]
    assert np.percentile(biases, [2.5, 97.5]) == pytest.approx(
        expected.confidence_interval, abs=0.7
    )


def test_iso_20685_needs_the_whole_interval_inside_the_limit():
    errors, person_ids = np.tile([-10.0, 10.0], 20), np.arange(40)
    test = run_mean_error_test("chest", errors + 5, person_ids)
    assert test["interval_mm"] == pytest.approx(
        stats.norm.interval(0.95, 5, stats.sem(errors)), 0.01
    )
    assert test["passed"] is True
    assert run_mean_error_test("chest", errors + 7, person_ids)["passed"] is False
    assert run_mean_error_test("neck", errors + 5, person_ids)["passed"] is False
    assert run_mean_error_test("chest", errors, person_ids // 2)["passed"] is None


def test_baseline_agrees_with_scikit_learn_leaving_each_person_out():
    covariates = pd.DataFrame({"height_cm": ESTIMATE / 6, "sex": ["female", "male"] * 30})
    person_ids = pd.Series(np.arange(60) // 2)
    design = pd.get_dummies(covariates)
    expected = cross_val_predict(
        LinearRegression(), design, TAPE, groups=person_ids, cv=LeaveOneGroupOut()
    )
    assert predict_no_photo_baseline(
        covariates, pd.Series(TAPE), person_ids
    ).to_numpy() == pytest.approx(expected)
