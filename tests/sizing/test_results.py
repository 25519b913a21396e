from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import logistic, multivariate_normal, norm

from anthropometry.batch.cache import CacheEntry, ResultCache
from anthropometry.core.capture import Person
from anthropometry.core.distribution import Marginal, MeasurementDistribution
from anthropometry.core.result import Result
from anthropometry.io.tables.results import build_result_row, read_rows
from anthropometry.io.tables.roster import RosterEntry
from anthropometry.io.tables.writing import write_rows
from anthropometry.pairing.record import SubjectRecord
from anthropometry.sizing import add_sizes, load_sizers, size_row
from anthropometry.sizing.chart import Chart
from anthropometry.sizing.lookup import ChartSizer

RANGES = {
    "M": {"chest": (80, 102), "waist": (70, 90)},
    "L": {"chest": (102, 120), "waist": (90, 110)},
}
TOP = [ChartSizer("top", {None: Chart(RANGES)})]


def make_result(correlation):
    """Make the result of a man 1 cm short of size L in chest and waist, with errors of 2 cm."""
    values = {"chest": 101, "waist": 89}
    marginals = {n: Marginal.from_interval(cm, cm - 3.3, cm + 3.3) for n, cm in values.items()}
    matrix = np.array([[1, correlation], [correlation, 1]])
    return Result(
        Person(180, sex="male"), MeasurementDistribution(marginals, tuple(values), matrix)
    )


def test_a_result_carries_its_size():
    result = add_sizes(make_result(0), load_sizers())
    assert (result.size, result.size_probability, result.size_runner_up) == ("M", 0.71, "L")
    both = add_sizes(result, [*load_sizers(), *TOP])
    assert (both.size, both.sizes["top"].runner_up) == ("en13402: M; top: M", "L")


@pytest.mark.parametrize("correlation", [-0.6, 0, 0.9])
def test_probabilities_follow_the_covariance_and_survive_a_table(correlation, tmp_path):
    result = add_sizes(make_result(correlation), TOP)
    z_scores = np.array([102 - 101, 90 - 89]) / np.sqrt(result.covariance.matrix_cm2.diagonal())
    ranks = logistic.cdf(z_scores * logistic.ppf(0.95) / norm.ppf(0.95))
    both_fit = multivariate_normal(cov=[[1, correlation], [correlation, 1]]).cdf(norm.ppf(ranks))
    assert result.size_probability == pytest.approx(both_fit, abs=0.02)
    write_rows([build_result_row("a", result)], tmp_path / "results.csv", "in")
    (row,) = read_rows(tmp_path / "results.csv")
    assert size_row(row, TOP)["size_probability"] == result.size_probability


def test_girth_errors_correlate_by_default_and_tape_errors_do_not():
    without_covariance = replace(
        make_result(0), distribution=MeasurementDistribution(make_result(0).distribution.marginals)
    )
    probabilities = [
        add_sizes(result, TOP).size_probability
        for result in (make_result(0), without_covariance, make_result(0.9))
    ]
    assert probabilities[0] < probabilities[1] < probabilities[2]
    taped = add_sizes(make_result(0.9), TOP, {"waist_tape_cm": 90})
    assert taped.sizes["top"].probabilities["M"] == pytest.approx(0.71 / 2, abs=0.02)


def test_a_resumed_result_has_its_covariance(tmp_path):
    cache, record, result = (
        ResultCache(tmp_path / "roster.csv"),
        SubjectRecord(RosterEntry("a")),
        make_result(1 / 3),
    )
    cache.save_entry(record, CacheEntry("key", result))
    resumed = cache.load_entry(record, "key").result.covariance
    assert resumed.names == result.covariance.names
    assert np.array_equal(resumed.matrix_cm2, result.covariance.matrix_cm2)
