"""Agreement statistics between estimates and tape measurements, with bootstrap weights."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from anthropometry.core.arrays import Array

Z_95 = 1.96
RESAMPLE_COUNT = 1000
_MAX_BATCH_ELEMENTS = 500_000  # bounds the memory of a bootstrap batch
_PERCENTS = np.array([50, 75, 90])


def compute_agreement(
    estimate_mm: Array, tape_mm: Array, counts: Array | None = None
) -> dict[str, Array]:
    """Compute each agreement statistic of the error `estimate_mm - tape_mm`.

    `counts`, of shape (..., n_rows), holds each row's multiplicity, so that one call evaluates a
    batch of bootstrap resamples.

    >>> stats = compute_agreement(np.array([905.0, 1010, 1095]), np.array([900.0, 1000, 1100]))
    >>> [round(float(stats[name]), 2) for name in ("mae_mm", "bias_mm", "tem_mm")]
    [6.67, 3.33, 5.0]
    """
    counts = np.ones(len(tape_mm)) if counts is None else counts
    error, row_count = estimate_mm - tape_mm, counts.sum(axis=-1)
    centred = np.array([values - values.mean() for values in (error, estimate_mm + tape_mm)])
    moments = compute_weighted_mean(
        np.vstack([np.abs(error), error, error**2, centred, centred**2]), counts
    )
    mae, bias, mean_square = moments[:3]
    variances = np.maximum(moments[5:] - moments[3:5] ** 2, 0) * row_count / (row_count - 1)
    error_variance, sum_variance = variances
    return {
        "mae_mm": mae,
        "bias_mm": bias,
        # Bland and Altman (1986): 95% of errors fall between these limits.
        "lower_limit_mm": bias - Z_95 * np.sqrt(error_variance),
        "upper_limit_mm": bias + Z_95 * np.sqrt(error_variance),
        # The technical error of measurement: sqrt(sum of d^2 / 2n).
        "tem_mm": np.sqrt(mean_square / 2),
        "icc": _compute_icc(bias, error_variance, sum_variance, row_count),
        **_compute_percentiles(np.abs(error), counts),
    }


def compute_weighted_mean(values: Array, counts: Array) -> Array:
    """Compute the mean of `values` weighted by `counts`, ignoring NaN.

    `values` of shape (n_variables, n_rows) and `counts` of shape (batch_size, n_rows) give shape
    (n_variables, batch_size). Either may lack its first axis.
    """
    is_valid = ~np.isnan(values)
    totals = counts.sum(axis=-1) if is_valid.all() else is_valid.astype(float) @ counts.T
    return np.where(is_valid, values, 0) @ counts.T / totals


def generate_bootstrap_counts(person_ids: Array, seed: int = 0) -> Iterator[Array]:
    """Yield batches of bootstrap row counts, each of shape (batch_size, n_rows).

    Subjects are resampled instead of rows, because one subject's errors are correlated.
    """
    unique_ids, person_indices = np.unique(person_ids, return_inverse=True)
    for counts in _split_batches(_resample_people(len(unique_ids), seed), len(person_indices)):
        yield counts.take(person_indices, axis=1).astype(float)


@lru_cache(maxsize=1)  # consecutive measurements of one group have the same `person_count`
def _resample_people(person_count: int, seed: int) -> Array:
    """Return how often each resample draws each person, with shape (RESAMPLE_COUNT, n_people)."""
    rng = np.random.default_rng(seed)
    counts = np.empty((RESAMPLE_COUNT, person_count), np.uint8)  # nearly Poisson, with mean 1
    for batch in _split_batches(counts, person_count):
        draws = rng.integers(person_count, size=batch.shape)
        draws += person_count * np.arange(len(batch))[:, None]
        batch[:] = np.bincount(draws.ravel(), minlength=batch.size).reshape(batch.shape)
    return counts


def _split_batches(counts: Array, row_count: int) -> Iterator[Array]:
    """Yield views of `counts`, each with as many resamples of `row_count` rows as fit a batch."""
    batch_size = max(_MAX_BATCH_ELEMENTS // row_count, 1)
    return (counts[start : start + batch_size] for start in range(0, len(counts), batch_size))


def compute_retest_std(estimate_mm: Array, person_ids: Array) -> float | None:
    """Compute the pooled within-subject standard deviation, or None if no subject repeats."""
    person_indices = np.unique(person_ids, return_inverse=True)[1]
    degrees_of_freedom = len(person_indices) - (person_indices.max() + 1)
    residuals = estimate_mm - compute_person_means(estimate_mm, person_ids)[person_indices]
    return float(np.sqrt((residuals**2).sum() / degrees_of_freedom)) if degrees_of_freedom else None


def compute_person_means(values: Array, person_ids: Array) -> Array:
    person_indices = np.unique(person_ids, return_inverse=True)[1]
    return np.bincount(person_indices, values) / np.bincount(person_indices)


def _compute_icc(
    bias: Array, error_variance: Array, sum_variance: Array, row_count: Array
) -> Array:
    """Compute ICC(2,1) of Shrout and Fleiss (1979) from the mean squares of a two-way ANOVA.

    `sum_variance` is the variance of the estimate plus the tape value.
    """
    row_mean_square, residual_mean_square = sum_variance / 2, error_variance / 2
    method_mean_square = row_count * bias**2 / 2
    return (row_mean_square - residual_mean_square) / (
        row_mean_square
        + residual_mean_square
        + 2 * (method_mean_square - residual_mean_square) / row_count
    )


def _compute_percentiles(values: Array, counts: Array) -> dict[str, Array]:
    """Compute `_PERCENTS` as `np.percentile` does for `values` repeated `counts` times."""
    order = np.argsort(values, kind="stable")  # linear time if `values` is already sorted
    # One cumulative sum runs through the whole batch, so one binary search serves all resamples.
    # Summing integers is several times faster than summing floats.
    cumulative_counts = counts.astype(np.int32).take(order, axis=-1).cumsum(dtype=np.int32)
    totals = counts.sum(axis=-1)
    starts = cumulative_counts.reshape(counts.shape)[..., -1] - totals
    ranks = np.multiply.outer(_PERCENTS / 100, totals - 1)
    batch_ranks = np.array([starts + np.floor(ranks), starts + np.ceil(ranks)], np.int32)
    lower, upper = values[order[cumulative_counts.searchsorted(batch_ranks, "right") % len(values)]]
    keys = (f"p{percent}_mm" for percent in _PERCENTS)
    return dict(zip(keys, lower + ranks % 1 * (upper - lower), strict=True))
