"""Monte Carlo samples of a person's true measurements, given the estimates and their errors."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from statistics import NormalDist

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.measurements import INTERVAL_Z
from anthropometry.sizing.inputs import SizingInput
from anthropometry.sizing.sizer import is_girth

SAMPLE_COUNT = 1000  # gives probabilities to about 0.01
# Number of girths in a pair of photo measurements -> correlation of their errors. Used when a
# table or a method gives no covariance; `python -m benchmarks.garments` measures them.
# A known weight constrains the body's volume, which removes most correlation between girths.
DEFAULT_CORRELATIONS = {2: 0.4, 1: 0.15, 0: 0.5}
DEFAULT_CORRELATIONS_WITH_WEIGHT = {2: 0.1, 1: 0.0, 0: 0.5}
_NORMAL_QUANTILES = np.linspace(-5, 5, 201)
_LOG_ODDS = np.log([NormalDist().cdf(z) / NormalDist().cdf(-z) for z in _NORMAL_QUANTILES])
_NORMAL_TO_LOGISTIC = _NORMAL_QUANTILES, _LOG_ODDS * INTERVAL_Z / np.log(0.95 / 0.05)


def get_known_correlations(
    sizing_input: SizingInput, names: Sequence[str]
) -> dict[tuple[str, str], float]:
    """Return the error correlations that `sizing_input` has for photo measurements in `names`."""
    known = {
        pair: sizing_input.distribution.get_correlation(*pair)
        for pair in _list_photo_pairs(sizing_input, names)
    }
    # A results table keeps two digits, and sizing it again must give the same probabilities.
    return {pair: round(value, 2) for pair, value in known.items() if value is not None}


def sample_measurements(sizing_input: SizingInput, names: Sequence[str]) -> dict[str, Array]:
    """Sample the true values of some measurements from the distribution of their errors.

    x = m + D R^(1/2) z, where m holds the values, D their standard deviations, R the correlations
    of their errors, and z is standard normal. A tape's error is independent of all others. A
    photo's error is then transformed by `_to_logistic`.

    Parameters
    ----------
    sizing_input : SizingInput
    names : sequence of str
        Keys of `sizing_input.marginals`.

    Returns
    -------
    dict of str to (SAMPLE_COUNT,) array
        In cm. The samples are deterministic, so that reruns agree. Empty if any standard
        deviation is NaN.
    """
    if any(np.isnan(sizing_input.marginals[name].std) for name in names):
        return {}
    names = sorted(names)
    correlations = np.eye(len(names))
    known_correlations = get_known_correlations(sizing_input, names)
    defaults_by_girth_count = (
        DEFAULT_CORRELATIONS_WITH_WEIGHT
        if "weight" in sizing_input.marginals
        else DEFAULT_CORRELATIONS
    )
    for pair in _list_photo_pairs(sizing_input, names):
        correlation = known_correlations.get(
            pair, defaults_by_girth_count[sum(map(is_girth, pair))]
        )
        first, second = map(names.index, pair)
        correlations[first, second] = correlations[second, first] = correlation
    errors = _compute_matrix_root(correlations) @ [
        sample_standard_normal(seed) for seed in range(len(names))
    ]
    samples = {}
    for name, error in zip(names, errors, strict=True):
        measurement = sizing_input.marginals[name]
        standardised_error = _to_logistic(error) if measurement.source == "estimate" else error
        samples[name] = measurement.value + measurement.std * standardised_error
    return samples


def _to_logistic(normal: Array) -> Array:
    """Map normal errors to logistic errors with the same ranks and the same 90% interval.

    Most photos are easier than the average and a few are much harder, so both small and large
    errors are more frequent than under a normal distribution.

    >>> _to_logistic(np.array([0.5, 1.645, 3])).round(2)
    array([0.45, 1.65, 3.69])
    """
    return np.interp(normal, *_NORMAL_TO_LOGISTIC)


def _list_photo_pairs(sizing_input: SizingInput, names: Sequence[str]) -> list[tuple[str, str]]:
    estimated = [name for name in names if sizing_input.marginals[name].source == "estimate"]
    return list(combinations(sorted(estimated), 2))


def _compute_matrix_root(correlations: Array) -> Array:
    """Return R^(1/2), clipping the negative eigenvalues of rounded or mixed `correlations`."""
    eigenvalues, eigenvectors = np.linalg.eigh(correlations)
    root = (eigenvectors * np.sqrt(eigenvalues.clip(0))) @ eigenvectors.T
    return root / np.linalg.norm(root, axis=1, keepdims=True)


@cache
def sample_standard_normal(seed: int) -> Array:
    """Return evenly spaced quantiles permuted by `seed`: one axis of a Latin hypercube."""
    quantiles = [NormalDist().inv_cdf((rank + 0.5) / SAMPLE_COUNT) for rank in range(SAMPLE_COUNT)]
    return np.random.default_rng(seed).permutation(quantiles)
