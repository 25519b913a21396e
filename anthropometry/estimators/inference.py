"""The adapter between the public `Estimator` protocol and `MeasurementDistribution`."""

import math
from dataclasses import dataclass

from anthropometry.core.arrays import Array
from anthropometry.core.capture import Person
from anthropometry.core.distribution import Marginal, MeasurementDistribution
from anthropometry.core.estimate import Estimate, Estimator
from anthropometry.core.measurements import INTERVAL_Z
from anthropometry.core.result import Flag
from anthropometry.core.view import View
from anthropometry.estimators.evidence import PhotoEvidence


@dataclass(frozen=True, eq=False)
class Inference:
    """A method's distribution, with its feature vector for `calibrate` and its own flags."""

    distribution: MeasurementDistribution
    features: Array
    flags: tuple[Flag, ...] = ()

    @classmethod
    def from_estimate(cls, estimate: Estimate, height_cm: float) -> Inference:
        """Convert an estimate. Its margins, where it has them, set the standard deviations."""
        values = estimate.values_cm | ({"volume": estimate.volume_l} if estimate.volume_l else {})
        distribution = MeasurementDistribution({n: Marginal(value) for n, value in values.items()})
        if covariance := estimate.covariance:
            values |= {"height": height_cm} if "height" in covariance.names else {}
            distribution = MeasurementDistribution.from_covariance(values, covariance)
        with_margins = {
            name: Marginal(values[name], margin_cm / INTERVAL_Z)
            for name, margin_cm in estimate.margins_cm.items()
            if name in values
        }
        return cls(distribution.update_marginals(with_margins), estimate.features, estimate.flags)

    def to_estimate(self) -> Estimate:
        """Convert to the value that `Estimator.estimate` returns."""
        body = self.distribution
        margins_cm = {n: m.half_width for n, m in body.measurements.items() if math.isfinite(m.std)}
        volume_l = body["volume"].value if "volume" in body else None
        return Estimate(
            body.values_cm, self.features, margins_cm, self.flags, body.covariance, volume_l
        )


class DistributionEstimator:
    """Base class of the methods that share one `PhotoEvidence` with the rest of the pipeline."""

    def infer(self, evidence: PhotoEvidence, person: Person) -> Inference:
        """Compute the distribution of `person`'s measurements."""
        raise NotImplementedError

    def estimate(self, front: View, side: View | None, person: Person) -> Estimate:
        """Implement the `Estimator` protocol."""
        return self.infer(PhotoEvidence(front, side, person.height_cm), person).to_estimate()


def run_estimator(estimator: Estimator, evidence: PhotoEvidence, person: Person) -> Inference:
    """Run a shipped method or a user's own on `evidence`."""
    if isinstance(estimator, DistributionEstimator):
        return estimator.infer(evidence, person)
    estimate = estimator.estimate(evidence.front, evidence.side, person)
    return Inference.from_estimate(estimate, person.height_cm)
