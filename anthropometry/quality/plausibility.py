"""The check that a person's views and height could belong to one adult like the training people."""

import math
from collections.abc import Sequence

from anthropometry.core.capture import Person
from anthropometry.core.result import Flag
from anthropometry.estimators.evidence import PhotoEvidence
from anthropometry.estimators.plausibility import compute_plausibility_scores
from anthropometry.quality import definitions

# Score -> its check, and its signed limits. They were set on BodyM train and on rendered photos.
# Real heads are larger than rendered ones, which makes them asymmetric.
SCORE_CHECKS = {
    "width": (definitions.STRETCHED, (-3.4, 4.2)),
    "abdomen": (definitions.UNUSUAL_BODY, (0.036,)),
    "mismatch": (definitions.DIFFERENT_PEOPLE, (3.0,)),
    "height": (definitions.HEIGHT_MISMATCH, (-3.7, 1.875)),
}
FAILURE_RATIOS = {"mismatch": 2.5}  # of the limit: above it, the pair is not measured
# The model was fitted on masks. Above this risk, the limits grow with its square root.
MAX_NEGLIGIBLE_RISK_CM = 1.5


def check_plausibility(
    evidence: PhotoEvidence, person: Person, capture_flags: Sequence[Flag]
) -> list[Flag]:
    """Flag the score that most exceeds its limit in `SCORE_CHECKS`, if any does.

    Parameters
    ----------
    evidence : PhotoEvidence
    person : Person
        A weight checks the height better than the views do, so it replaces the `height` score.
    capture_flags : sequence of Flag
        From `check_views`. A view with a fault is not scored, as the fault would move its scores.

    Returns
    -------
    list of Flag
        At most one.
    """
    faults = [flag for flag in capture_flags if flag.code not in definitions.COMPENSATED_CODES]
    if any("front" in flag.views for flag in faults):
        return []
    is_belly_hidden = any(flag.code == definitions.ARM_FORWARD.code for flag in capture_flags)
    side = None if is_belly_hidden else evidence.side
    scores = compute_plausibility_scores(evidence.front, side, person.height_cm)
    tolerance = math.sqrt(max(evidence.risk_cm / MAX_NEGLIGIBLE_RISK_CM, 1))
    is_skipped = {"height": person.weight_kg, "abdomen": person.sex == "male"}
    ratio, name = max(
        (scores[name] / (tolerance * limit), name)
        for name, (_, limits) in SCORE_CHECKS.items()
        for limit in limits
        if name in scores and not is_skipped.get(name)
    )
    check, _ = SCORE_CHECKS[name]
    return check.flag_if_above(ratio, 1, FAILURE_RATIOS.get(name, math.inf))
