"""Linear equations for the pattern measurements that no estimator gives.

`python -m benchmarks.derivations` fits them by least squares, and prints their errors.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from anthropometry.core.distribution import Marginal

# ANSUR II tapes the hand without the thumb, and Valentina with it. These two values are assumed.
THUMB_CM, _THUMB_STD_CM = 2.5, 0.8


@dataclass(frozen=True)
class Derivation:
    """`intercept_cm` plus a weighted sum of measurements, with the residual `std_cm`."""

    weights: dict[str, float]  # by measurement name
    intercept_cm: float
    std_cm: float

    def predict(self, marginals: Mapping[str, Marginal]) -> Marginal:
        """Evaluate the equation. The inputs' errors, where known, are added as independent."""
        terms = [(weight, marginals[name]) for name, weight in self.weights.items()]
        return Marginal(
            self.intercept_cm + sum(weight * term.value for weight, term in terms),
            math.hypot(self.std_cm, *(weight * term.std for weight, term in terms if term.std > 0)),
        )


VALENTINA_DERIVATIONS = {
    # Fitted on ANSUR II.
    "hand_circ": Derivation(
        {"wrist": 0.946, "height": 0.024}, 0.32 + THUMB_CM, math.hypot(0.66, _THUMB_STD_CM)
    ),
    "arm_shoulder_tip_to_wrist_bent": Derivation({"arm_length": 1.043}, 3.0, 1.08),
    # Fitted on the body population, since no survey has them.
    "leg_ankle_circ": Derivation({"ankle": 0.255, "heel": 0.861}, -6.31, 0.52),
    "waist_natural_arc_b": Derivation({"abdomen": 0.534}, -1.45, 0.76),
}
# A dressmaker's `bicep` is usually the fullest girth, so it is copied and not regressed.
FREESEWING_DERIVATIONS = {"biceps": Derivation({"bicep": 1}, 0, 0.92)}
