"""Intervals for a method that has none of its own."""

import math
from collections.abc import Mapping

import numpy as np

from anthropometry.core.capture import Person
from anthropometry.core.covariance import Covariance
from anthropometry.core.distribution import Marginal, MeasurementDistribution
from anthropometry.core.estimate import Estimator
from anthropometry.core.result import Flag
from anthropometry.estimators.corrected import compute_distribution
from anthropometry.estimators.evidence import PhotoEvidence
from anthropometry.estimators.inference import DistributionEstimator, Inference, run_estimator
from anthropometry.estimators.photo_model import load_photo_model

# A value is impossible if it exceeds both limits, relative to the mean adult of the same height.
MAX_PRIOR_Z_SCORE, MAX_PRIOR_RATIO = 5, 2


class IntervalWrapper(DistributionEstimator):
    """A method's values, with the errors that the default method's distribution expects of them.

    A value whose interval is impossible, such as a wrist whose chord crosses the hips, is replaced
    by the default method's, and flagged. A value that has its own interval is always kept.
    """

    def __init__(self, method: Estimator) -> None:
        self.method, self.name = method, method.name

    def infer(self, evidence: PhotoEvidence, person: Person) -> Inference:
        inference = run_estimator(self.method, evidence, person)
        wrapped, default = inference.distribution, compute_distribution(evidence.posterior, person)
        values_cm = {name: cm for name, cm in wrapped.values_cm.items() if name in default}
        has_interval = {name for name in values_cm if math.isfinite(wrapped[name].std)}
        distribution = _recentre_distribution(default, values_cm)
        impossible = find_impossible_names(distribution.measurements, person.height_cm)
        replaced = [name for name in impossible if name not in has_interval]
        values_cm |= {name: default[name].value for name in replaced}
        distribution = _recentre_distribution(default, values_cm)
        # A user's network stores its own errors, which may be larger still.
        kept = {
            name: marginal
            for name, marginal in wrapped.marginals.items()
            if name not in distribution or marginal.std > distribution[name].std
        }
        flags = (*inference.flags, *([_make_fallback_flag(replaced)] if replaced else []))
        return Inference(distribution.update_marginals(kept), inference.features, flags)


def _recentre_distribution(
    distribution: MeasurementDistribution, values: Mapping[str, float]
) -> MeasurementDistribution:
    """Return `values`, with the errors that `distribution` expects of them.

    If it has the mean m and the covariance S, values v have the mean square error
    S + (v - m)(v - m)ᵀ. So the intervals grow with occlusion, and with any disagreement.
    """
    assert distribution.covariance
    names = tuple(values)
    differences = [values[name] - distribution[name].value for name in names]
    matrix = distribution.covariance.of(names) + np.outer(differences, differences)
    return MeasurementDistribution.from_covariance(values, Covariance(names, matrix))


def find_impossible_names(marginals: Mapping[str, Marginal], height_cm: float) -> list[str]:
    """Return the names whose interval has an end that no adult of `height_cm` has."""
    prior = load_photo_model().prior(height_cm)
    log_means, log_stds = prior.means, prior.deviations

    def is_possible(name: str, value: float) -> bool:
        max_log_ratio = max(MAX_PRIOR_Z_SCORE * log_stds[name], math.log(MAX_PRIOR_RATIO))
        return value > 0 and abs(math.log(value) - log_means[name]) <= max_log_ratio

    return [
        name
        for name, marginal in marginals.items()
        if not all(is_possible(name, end) for end in marginal.interval)
    ]


def _make_fallback_flag(names: list[str]) -> Flag:
    formatted_names = ", ".join(name.replace("_", " ") for name in names)
    message = f"The method could not measure these, so the default method did: {formatted_names}."
    return Flag("method_fallback", "ok", message, affects=())
