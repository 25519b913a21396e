import math
from dataclasses import replace

import numpy as np
import pytest

from anthropometry import Person, Result
from anthropometry.core.distribution import Marginal, MeasurementDistribution
from anthropometry.core.result import Flag
from anthropometry.pipeline.repeats import SHARED_VARIANCE_FRACTION, Repeat, combine_repeats
from anthropometry.quality.definitions import NO_WEIGHT

REVIEW_FLAG, FAILED_FLAG = (
    Flag("turned", "review", "Turned."),
    Flag("no_person", "failed", "Nobody."),
)


def make_result(chest, half_width=5.0, *flags):
    marginals = {
        "chest": Marginal.from_interval(chest, chest - half_width, chest + half_width),
        "waist": Marginal.from_interval(80.0, 79.3, 80.7),
    }
    distribution = MeasurementDistribution(marginals, tuple(marginals), np.eye(2))
    return Result(Person(170, tape_cm={"waist": 80.0}), distribution, flags)


def combine_results(*results):
    return combine_repeats(
        [Repeat("abcdefgh"[index % 8], result) for index, result in enumerate(results)]
    )


def get_half_width(result, name="chest"):
    return result[name].high_cm - result[name].value_cm


@pytest.mark.parametrize("count", [2, 8])
def test_intervals_hold_where_errors_are_mostly_shared(count):
    rng, covered = np.random.default_rng(0), []
    for _ in range(600):
        errors = rng.normal(0, SHARED_VARIANCE_FRACTION**0.5) + rng.normal(
            0, (1 - SHARED_VARIANCE_FRACTION) ** 0.5, count
        )
        result, _ = combine_results(*(make_result(100 + error * 5 / 1.645) for error in errors))
        covered.append(abs(result["chest"].value_cm - 100) < get_half_width(result))
    assert np.mean(covered) == pytest.approx(0.9, abs=0.035)


def test_two_like_pairs_are_averaged_and_the_tape_stays_as_it_was():
    result, used = combine_results(make_result(99.0), make_result(101.0, 5 * 101 / 99))
    assert (result.status, used, result["chest"].value_cm) == ("ok", [0, 1], pytest.approx(100))
    assert get_half_width(result) == pytest.approx(
        5 * math.sqrt((1 + SHARED_VARIANCE_FRACTION) / 2)
    )
    assert result.covariance.of(["chest"]) == pytest.approx((get_half_width(result) / 1.645) ** 2)
    assert get_half_width(result, "waist") == pytest.approx(0.7)


def test_a_poor_pair_counts_little_and_the_same_pair_once():
    result, _ = combine_results(
        make_result(100.0), make_result(108.0, 12, NO_WEIGHT.make_flag("review"))
    )
    assert (
        result.status == "ok"
        and 100 < result["chest"].value_cm < 100.5
        and get_half_width(result) < 5
    )
    assert get_half_width(
        combine_results(make_result(100.0), make_result(100.0))[0]
    ) == pytest.approx(5)


@pytest.mark.parametrize(("width", "status"), [(8.1, "ok"), (9, "review")])
def test_the_status_follows_the_combined_width(width, status):
    result, _ = combine_results(
        *(make_result(cm, width, NO_WEIGHT.make_flag("review")) for cm in (100.0, 100.1, 99.9))
    )
    assert result.status == status


def test_failed_and_flagged_pairs_are_excluded_by_name():
    result, used = combine_results(
        Result(None, flags=(FAILED_FLAG,)), make_result(100.0), make_result(104.0, 5, REVIEW_FLAG)
    )
    assert (result.status, used, result["chest"].value_cm) == ("ok", [1], 100)
    assert result.message == "a was left out: Nobody. c was left out: Turned."
    assert (
        combine_results(make_result(100.0, 5, REVIEW_FLAG), make_result(101.0, 5, REVIEW_FLAG))[
            0
        ].status
        == "review"
    )
    assert combine_results(*[Result(None, flags=(FAILED_FLAG,))] * 2)[0].message == "Nobody."


def test_contradictions_are_never_averaged():
    result, _ = combine_results(make_result(100.0), make_result(110.0))
    assert (result.status, result.measurements, result.indices) == ("failed", {}, {})
    assert result.message.startswith("a and b differ by 10 cm in the chest.")
    result, used = combine_results(make_result(100.0), make_result(112.0), make_result(101.0))
    assert used == [0, 2] and result.message == "b was left out: It contradicts other pairs."


def test_a_method_without_intervals_gets_a_mean_without_one():
    def make_result_without_intervals(chest):
        result = make_result(chest, math.nan)
        return replace(result, distribution=MeasurementDistribution(result.distribution.marginals))

    result, _ = combine_results(
        make_result_without_intervals(100.0), make_result_without_intervals(102.0)
    )
    assert result["chest"].value_cm == pytest.approx(101) and math.isnan(get_half_width(result))
    assert (
        combine_results(make_result_without_intervals(100.0), make_result_without_intervals(120.0))[
            0
        ].status
        == "failed"
    )
