"""The value of information: how much more likely one action would make a person's size.

Each action is simulated on the samples of the true measurements. It moves the estimate toward each
sample, and the size is right where both fall in the same size.
"""

import math
from typing import NamedTuple

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.capture import TAPE_RELATIVE_STD
from anthropometry.core.result import NO_PHOTO_BASES
from anthropometry.sizing.inputs import SizingInput
from anthropometry.sizing.sampling import sample_measurements, sample_standard_normal
from anthropometry.sizing.sizer import SizeClassifier, format_name

#: The measurements that `estimate_action_gains` reads beside the sizer's own.
REFERENCE_NAMES = ("chest", "weight")
# Relative standard deviations of the chest. A stated weight narrows it as much as an independent
# measurement with the first would. Photos that follow the guide give the second, or with the
# weight the third. `python -m benchmarks.ordering` measures the narrowing that the actions give.
WEIGHT_OBSERVATION_STD = 0.046
RETAKE_STD, RETAKE_STD_WITH_WEIGHT = 0.032, 0.026
_NOISE_SEED = 1000  # above the seeds of the samples themselves


class Action(NamedTuple):
    """Something that the organiser can do for one person."""

    text: str
    needs_tape: bool = False


GIVE_WEIGHT, RETAKE, TAKE_PHOTOS = map(Action, ("give the weight", "retake", "take photos"))


def estimate_action_gains(classifier: SizeClassifier) -> dict[Action, float]:
    """Estimate the probability that the size will be right after each action, less that of today.

    With the error e of a sample, taping measurement j moves the estimate by the regression
    cov(e, e_j) / var(e_j) times the taped error. An action that multiplies every standard deviation
    by k moves it by (1 - k²) e + k √(1 - k²) f, where f is an independent error.

    Parameters
    ----------
    classifier : SizeClassifier
        Of a person who has a size.

    Returns
    -------
    dict of Action to float
        Empty if no deciding measurement is an estimate with an interval.
    """
    sizing_input, names = classifier.sizing_input, classifier.names
    marginals = [sizing_input.marginals[name] for name in names]
    is_estimate = np.array([marginal.source == "estimate" for marginal in marginals])
    if not is_estimate.any() or not (samples := sample_measurements(sizing_input, names)):
        return {}
    values = np.array([marginal.value for marginal in marginals])[:, None]
    errors = (np.array([samples[name] for name in names]) - values) * is_estimate[:, None]
    true_indices = classifier.classify(samples)

    def compute_hit_rate(shifts: Array) -> float:
        indices = classifier.classify(dict(zip(names, values + shifts, strict=True)))
        return float(np.mean(indices == true_indices))

    shifts = {}
    for index in np.flatnonzero(is_estimate):
        taped = errors[index] + TAPE_RELATIVE_STD * values[index] * sample_standard_normal(
            _NOISE_SEED
        )
        action = Action(f"tape the {format_name(names[index])}", needs_tape=True)
        shifts[action] = np.outer(errors @ taped / (taped @ taped), taped)
    for action, k in _estimate_std_factors(sizing_input).items():
        shifts[action] = (1 - k**2) * errors + k * math.sqrt(1 - k**2) * errors[:, ::-1]
    hit_rate = compute_hit_rate(np.zeros_like(values))
    return {action: compute_hit_rate(shift) - hit_rate for action, shift in shifts.items()}


def _estimate_std_factors(sizing_input: SizingInput) -> dict[Action, float]:
    """Return the factor on the standard deviations of each action that needs no tape."""
    chest = sizing_input.marginals.get("chest")
    if not chest or chest.source != "estimate":
        return {}
    relative_std, has_weight = chest.std / chest.value, "weight" in sizing_input.marginals
    retake = TAKE_PHOTOS if sizing_input.basis in NO_PHOTO_BASES else RETAKE
    factors = {retake: (RETAKE_STD_WITH_WEIGHT if has_weight else RETAKE_STD) / relative_std}
    if not has_weight:
        factors[GIVE_WEIGHT] = 1 / math.hypot(1, relative_std / WEIGHT_OBSERVATION_STD)
    return {action: factor for action, factor in factors.items() if factor < 1}
