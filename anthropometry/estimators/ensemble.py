"""The mean of the default method and the deep regressor, whose errors are partly independent."""

import numpy as np

from anthropometry.core.capture import Person
from anthropometry.estimators.corrected import CorrectedEstimator
from anthropometry.estimators.deep import DeepEstimator
from anthropometry.estimators.evidence import PhotoEvidence
from anthropometry.estimators.inference import DistributionEstimator, Inference


class EnsembleEstimator(DistributionEstimator):
    """Averages `corrected` and `deep`. It is no less accurate, so it keeps the former's errors."""

    name = "ensemble"

    def __init__(self) -> None:
        self.corrected, self.deep = CorrectedEstimator(), DeepEstimator()

    def infer(self, evidence: PhotoEvidence, person: Person) -> Inference:
        corrected = self.corrected.infer(evidence, person)
        deep = self.deep.estimate(evidence.front, evidence.side, person)
        means_cm = {
            name: (value_cm + deep.values_cm.get(name, value_cm)) / 2
            for name, value_cm in corrected.distribution.values_cm.items()
        }
        return Inference(
            corrected.distribution.update_values(means_cm),
            np.concatenate([corrected.features, deep.features]),
        )
