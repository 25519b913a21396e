"""Conditioning a body's distribution on the stated sex and weight."""

import math

import numpy as np

from anthropometry.core.capture import STATED_WEIGHT_ERROR, Person
from anthropometry.estimators.photo_model import MALE, select_lengths
from anthropometry.learning.gaussian import Gaussian

# At this z-score against the photos, the stated weight is as likely to be wrong as they are.
MAX_WEIGHT_Z_SCORE = 3.3
# Up to this z-score, a stated weight is believed in full.
TRUSTED_WEIGHT_Z_SCORE = 2.5


def condition_on_metadata(body: Gaussian, person: Person, has_photos: bool = True) -> Gaussian:
    """Condition on the sex and the weight, where `person` states them.

    An observation y of quantity j, with variance r, adds S[:, j] (y - m[j]) / (S[j, j] + r) to the
    mean m, for the covariance S. If the weight contradicts the photos, either may be wrong, so the
    result is mixed with the distribution without it. The weight's fraction of that mixture is
    `TRUSTED_WEIGHT_Z_SCORE` over its z-score, and at least a half. So the mean never falls as the
    weight rises, and the intervals widen to take in both.

    Parameters
    ----------
    body : Gaussian
        Over logarithms, as from `given_photos`.
    person : Person
        Its `sex` and `weight_kg` are used.
    has_photos : bool
        False if `body` is the prior, which an unusual weight does not contradict.

    Returns
    -------
    Gaussian
        Over the same n quantities, with a mean (n,) and a covariance (n, n).
    """
    if person.sex:
        body = body.given("male", MALE * (person.sex == "male"), std=MALE / 4)
    if not person.weight_kg:
        return body
    conditioned = body.given("weight", math.log(person.weight_kg), STATED_WEIGHT_ERROR)
    if not has_photos:
        return conditioned
    # The photos' error is about constant in centimetres across body sizes, not relative.
    conditioned = conditioned.scale_stds(
        np.exp((body.mean - conditioned.mean) * select_lengths(body.names))
    )
    z_score = compute_weight_z_score(body, person.weight_kg)
    trust = np.clip(TRUSTED_WEIGHT_Z_SCORE / max(z_score, 1), 0.5, 1)
    return conditioned.mix_with(body, float(1 - trust))


def compute_weight_z_score(body: Gaussian, weight_kg: float) -> float:
    """Return the absolute z-score of a stated weight under `body`."""
    return body.surprise("weight", math.log(weight_kg), STATED_WEIGHT_ERROR)
