"""Conditioning a distribution on tape values."""

import math
from collections.abc import Mapping

import numpy as np

from anthropometry.core.covariance import Covariance
from anthropometry.core.distribution import TAPE_PLACEMENT_ERROR, Marginal, MeasurementDistribution
from anthropometry.core.measurements import enforce_ordering
from anthropometry.learning.gaussian import Gaussian


def condition_on_tape(
    distribution: MeasurementDistribution, tape_cm: Mapping[str, float]
) -> MeasurementDistribution:
    """Condition on tape values, each of which also replaces its own marginal.

    Each value is a Gaussian observation with the relative error `TAPE_PLACEMENT_ERROR`. The result
    keeps the order that the definitions impose on measurements, such as bicep ≤ full_bicep.

    Parameters
    ----------
    distribution : MeasurementDistribution
        Unknown correlations are taken as zero.
    tape_cm : mapping of str to float
        By measurement name, without the values that `find_tape_conflicts` rejects. A name that has
        no interval in `distribution` is ignored.

    Returns
    -------
    MeasurementDistribution
    """
    names = tuple(name for name, m in distribution.marginals.items() if math.isfinite(m.std))
    if observed := {name: value for name, value in tape_cm.items() if name in names}:
        body = _to_gaussian(distribution, names)
        for name, value in observed.items():
            body = body.given(name, value, TAPE_PLACEMENT_ERROR * value)
        taped = {name: Marginal.from_tape(value) for name, value in observed.items()}
        matrix = body.covariance.copy()
        for name, marginal in taped.items():
            index = names.index(name)
            matrix[index], matrix[:, index], matrix[index, index] = 0, 0, marginal.std**2
        values = {name: m.value for name, m in distribution.marginals.items()} | body.means
        distribution = MeasurementDistribution.from_covariance(values, Covariance(names, matrix))
        distribution = distribution.update_marginals(taped)
    values_cm = distribution.values_cm
    ordered_cm = enforce_ordering(values_cm, tape_cm)
    return distribution.update_values(dict(ordered_cm.items() - values_cm.items()))


def _to_gaussian(distribution: MeasurementDistribution, names: tuple[str, ...]) -> Gaussian:
    matrix = np.diag([distribution[name].std ** 2 for name in names])
    if covariance := distribution.covariance:
        indices = [names.index(name) for name in covariance.names]
        matrix[np.ix_(indices, indices)] = np.nan_to_num(covariance.matrix_cm2)
    return Gaussian(names, np.array([distribution[name].value for name in names]), matrix)
