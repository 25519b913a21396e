"""The posterior given the photos, from the prior, the regression and the segmentation risk."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.capture import STATED_HEIGHT_ERROR
from anthropometry.core.view import View
from anthropometry.estimators.features import extract_shape_features
from anthropometry.estimators.outline_risk import predict_girth_error_cm
from anthropometry.estimators.photo_model import (
    get_height_exponents,
    load_photo_model,
    select_lengths,
)
from anthropometry.learning.gaussian import Gaussian
from anthropometry.models import cache_per_model_directory, get_model_path, load_model

MARGINS_FILE = "margins.npz"
TAPE_ALLOWANCE = 0.008  # relative: two trained people may differ by about this on a girth
TRAINING_RISK_CM = 2.3  # the regression's training pairs include outline errors of this size


@dataclass(frozen=True, eq=False)
class PhotoEvidence:
    """One person's views, and what is derived from them. Each property is computed once.

    Attributes
    ----------
    front : View
    side : View or None
    height_cm : float
        The stated height.
    features : dict of str to (k,) array
        The regression's inputs, by block. Lengths are fractions of the height.
    risk_cm : float
        The root sum of squares of the views' predicted girth errors.
    posterior : Gaussian
        See `given_photos`.
    """

    front: View
    side: View | None
    height_cm: float

    @property
    def views(self) -> list[View]:
        """The front view, and the side view if there is one."""
        return [view for view in (self.front, self.side) if view]

    @cached_property
    def front_only(self) -> PhotoEvidence:
        """The evidence without the side view."""
        return replace(self, side=None)

    @cached_property
    def features(self) -> dict[str, Array]:
        """The regression's inputs, by block name."""
        return extract_shape_features(self.front, self.side)

    @cached_property
    def risk_cm(self) -> float:
        """The expected girth error due to segmentation errors, in cm."""
        return math.hypot(*map(predict_girth_error_cm, self.views))

    @property
    def capture_conditions(self) -> dict[str, float]:
        """The score, from 0 to 1, of each capture condition, such as loose clothes."""
        return self._prediction[1]

    @cached_property
    def posterior(self) -> Gaussian:
        """The logarithms of the measurements and the weight, and the sex, given the views."""
        return self.compute_posterior(self.risk_cm)

    def compute_posterior(self, risk_cm: float) -> Gaussian:
        """Mix the regression's output with the prior, whose weight grows with `risk_cm`."""
        predicted = self._prediction[0].inflate_variance(load_real_errors())
        prior = load_photo_model().prior(self.height_cm)
        noise = max(risk_cm**2 - TRAINING_RISK_CM**2, 0) / math.exp(2 * predicted.means["chest"])
        prior_weight = noise / (noise + prior.deviations["chest"] ** 2)
        return add_input_errors(predicted.mix_with(prior, prior_weight))

    @cached_property
    def _prediction(self) -> tuple[Gaussian, dict[str, float]]:
        return load_photo_model().predict(self.features, self.height_cm)


def given_photos(front: View, side: View | None, height_cm: float) -> Gaussian:
    """Compute the posterior of a person's body, given their photos and height.

    The regression's output has its variance inflated for real people, and is mixed with the prior.
    The prior's weight is n / (n + s²), where s² is the prior variance of the log chest girth and
    n = max(risk_cm² - `TRAINING_RISK_CM`², 0) / chest_cm².

    Parameters
    ----------
    front : View
    side : View or None
    height_cm : float
        The stated height.

    Returns
    -------
    Gaussian
        Over the logarithms of the measurements (cm) and of `weight` (kg), and `male`. Its mean
        has shape (n,) and its covariance (n, n).
    """
    return PhotoEvidence(front, side, height_cm).posterior


def add_input_errors(body: Gaussian) -> Gaussian:
    """Add the stated height's error, which all quantities share, and independent tape errors."""
    shared = STATED_HEIGHT_ERROR * get_height_exponents(body.names)
    independent = TAPE_ALLOWANCE * select_lengths(body.names)
    return replace(
        body, covariance=body.covariance + np.outer(shared, shared) + np.diag(independent**2)
    )


@cache_per_model_directory
def load_real_errors() -> dict[str, float]:
    """Load the relative standard deviations that real people add to those of rendered ones."""
    return load_model(get_model_path(MARGINS_FILE), "margins").settings["real_errors"]
