"""Normalised conformal prediction: intervals from the errors on held-out people."""

import math

import numpy as np
lazy from scipy.stats import t as student  # slow to import, and only fitting needs it

from anthropometry.core.arrays import Array

COVERAGE = 0.9
MIN_PEOPLE_FOR_QUANTILE = 50  # with fewer, the tail is unobserved, so errors are assumed normal
MIN_PEOPLE_FOR_ERROR_SLOPES = 200  # with fewer, the fitted slopes are mostly noise
DEFAULT_ERROR_SLOPE = 0.5


def fit_error_slopes(errors: Array, difficulty: Array) -> list[float]:
    """Regress each row's log mean error on `difficulty`, and return the slopes, clipped at 0."""
    rows = np.isfinite(errors).any(axis=1)
    relative_errors = np.nanmean(errors[rows] / np.nanmean(errors, axis=0), axis=1)
    design = np.column_stack([np.ones(len(relative_errors)), difficulty[rows]])
    slopes = np.linalg.lstsq(design, np.log(relative_errors + 0.01))[0][1:]
    return [max(0.0, float(slope)) for slope in slopes]


def compute_conformal_bound(errors: Array, person_ids: Array) -> float:
    """Return the bound on 90% of new people's errors. Each of `person_ids` has equal weight."""
    is_finite = np.isfinite(errors)
    errors, (_, person_indices, row_counts) = (
        errors[is_finite],
        np.unique(person_ids[is_finite], False, True, True),
    )
    person_count, weights = len(row_counts), 1 / row_counts[person_indices]
    if person_count >= MIN_PEOPLE_FOR_QUANTILE:
        level = COVERAGE * (1 + 1 / person_count)  # the finite-sample correction
        return float(np.quantile(errors, level, weights=weights, method="inverted_cdf"))
    rms_error = math.sqrt(np.average(errors**2, weights=weights))
    return float(student.ppf((1 + COVERAGE) / 2, person_count - 1) * rms_error)
