"""Findings that are read from the posterior: a wrong weight, and the most useful next step."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from anthropometry.core.capture import Person
from anthropometry.core.result import Flag
from anthropometry.estimators.evidence import TRAINING_RISK_CM, PhotoEvidence
from anthropometry.estimators.metadata import (
    MAX_WEIGHT_Z_SCORE,
    compute_weight_z_score,
    condition_on_metadata,
)
from anthropometry.estimators.photo_model import load_photo_model
from anthropometry.learning.gaussian import Gaussian
from anthropometry.quality import definitions
from anthropometry.quality.sleeves import has_long_sleeves

MAX_WEIGHT_RATIO = 1.7  # between the stated weight and the photos': pounds for kilograms give 2.2
MIN_CONDITION_SCORE = 0.4  # a weaker prediction may be wrong, and advice must be true
MIN_GAIN = 0.05  # a retake that narrows the intervals by less is not recommended
MAX_RETAKE_CAUSES = 2
_RETAKE_CHECKS = (
    definitions.LOOSE_CLOTHES,
    definitions.ARMS_AGAINST_BODY,
    definitions.CAMERA_ANGLE,
    definitions.SHOES,
)


def check_weight(evidence: PhotoEvidence, person: Person) -> list[Flag]:
    """Flag a weight that the photos contradict. It goes with the height cubed, so checks it too."""
    if not person.weight_kg:
        return []
    body = evidence.posterior
    log_ratio = abs(body.means["weight"] - math.log(person.weight_kg))
    is_outlier = compute_weight_z_score(body, person.weight_kg) > MAX_WEIGHT_Z_SCORE
    is_gross = log_ratio > math.log(MAX_WEIGHT_RATIO)
    return definitions.WEIGHT_MISMATCH.flag_if(is_outlier, "failed" if is_gross else "review")


def recommend_changes(evidence: PhotoEvidence, person: Person, flags: Sequence[Flag]) -> list[Flag]:
    """List what would narrow the chest, waist and hip, as review flags.

    The weight comes first, as it needs no retake. Then come the `MAX_RETAKE_CAUSES` causes with the
    largest gains, and any arm ahead of the belly. If nothing would help, a tape is recommended.

    Parameters
    ----------
    evidence : PhotoEvidence
    person : Person
    flags : sequence of Flag
        From `check_views`.

    Returns
    -------
    list of Flag
    """
    costs, posterior = load_photo_model().costs, evidence.posterior
    codes = {flag.code for flag in flags}
    width = _compute_log_width(condition_on_metadata(posterior, person))
    gains = {}
    if evidence.risk_cm > TRAINING_RISK_CM:  # a lower risk does not widen the intervals
        without_risk = condition_on_metadata(evidence.compute_posterior(0), person)
        gains[definitions.UNCERTAIN_OUTLINE] = width - _compute_log_width(without_risk)
    if definitions.FRONT_ONLY.code in codes:
        gains[definitions.FRONT_ONLY] = costs[definitions.FRONT_ONLY.code]
    for check in _RETAKE_CHECKS:
        score = evidence.capture_conditions[check.code]
        gains[check] = costs[check.code] * score * (score > MIN_CONDITION_SCORE)
    # A thick top that follows the body looks like a larger body, so only its colour reveals it.
    # An arm that touches the trunk may have its landmarks on it.
    are_arms_clear = definitions.ARMS_AGAINST_BODY.code not in codes
    if not gains[definitions.LOOSE_CLOTHES] and are_arms_clear and has_long_sleeves(evidence.front):
        gains[definitions.LONG_SLEEVES] = costs[definitions.LONG_SLEEVES.code] * MIN_CONDITION_SCORE
    causes = sorted(gains, key=gains.__getitem__, reverse=True)[:MAX_RETAKE_CAUSES]
    checks = [check for check in causes if gains[check] > MIN_GAIN]
    checks += [definitions.ARM_FORWARD] * (definitions.ARM_FORWARD.code in codes)
    if not person.weight_kg:
        weighed = condition_on_metadata(posterior, _assume_weight(person, posterior))
        checks[:0] = [definitions.NO_WEIGHT] * (width - _compute_log_width(weighed) > MIN_GAIN)
    return [check.make_flag("review") for check in checks or [definitions.NO_TAPE]]


def _assume_weight(person: Person, body: Gaussian) -> Person:
    return replace(person, weight_kg=math.exp(body.means["weight"]))


def _compute_log_width(body: Gaussian) -> float:
    return float(np.mean(np.log([body.deviations[name] for name in ("chest", "waist", "hip")])))
