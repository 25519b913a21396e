"""The default method: a mean and a covariance, from a prior, the photos and the roster."""

import math

import numpy as np

from anthropometry.core.capture import STATED_HEIGHT_ERROR, Person
from anthropometry.core.covariance import Covariance
from anthropometry.core.distribution import MeasurementDistribution
from anthropometry.core.indices import BODY_DENSITY_KG_L, DENSITY_ERROR
from anthropometry.estimators.ellipse import EllipseEstimator
from anthropometry.estimators.evidence import PhotoEvidence
from anthropometry.estimators.inference import DistributionEstimator, Inference
from anthropometry.estimators.metadata import condition_on_metadata
from anthropometry.estimators.photo_model import get_height_exponents
from anthropometry.learning.gaussian import Gaussian


class CorrectedEstimator(DistributionEstimator):
    """A regression fitted on rendered people, allowing for perspective, pose, clothes and hair."""

    name = "corrected"

    def infer(self, evidence: PhotoEvidence, person: Person) -> Inference:
        features = EllipseEstimator().estimate(evidence.front, evidence.side, person).features
        return Inference(compute_distribution(evidence.posterior, person), features)


def compute_distribution(
    body: Gaussian, person: Person, has_photos: bool = True
) -> MeasurementDistribution:
    """Condition `body` on the sex and the weight, and convert it from logarithms to centimetres.

    To first order, an error in a logarithm is a relative error in the value.
    """
    body = condition_on_metadata(_add_height_and_volume(body, person.height_cm), person, has_photos)
    indices = [index for index, name in enumerate(body.names) if name not in ("weight", "male")]
    names, values = tuple(body.names[index] for index in indices), np.exp(body.mean[indices])
    matrix = body.covariance[np.ix_(indices, indices)] * np.outer(values, values)
    return MeasurementDistribution.from_covariance(
        dict(zip(names, values.tolist(), strict=True)), Covariance(names, matrix)
    )


def _add_height_and_volume(body: Gaussian, height_cm: float) -> Gaussian:
    """Append two logarithms, so that the weight and tape values also update `Result.indices`.

    The height has the error that `add_input_errors` assumes. The volume is weight over density.
    """
    count, weight_index = len(body.names), body.names.index("weight")
    exponents = np.append(get_height_exponents(body.names), [1, 3])
    indices = [*range(count), weight_index, weight_index]
    matrix = body.covariance[np.ix_(indices, indices)]
    matrix[count] = matrix[:, count] = STATED_HEIGHT_ERROR**2 * exponents
    matrix[-1, -1] += DENSITY_ERROR**2
    means = [math.log(height_cm), body.mean[weight_index] - math.log(BODY_DENSITY_KG_L)]
    return Gaussian((*body.names, "height", "volume"), np.append(body.mean, means), matrix)
