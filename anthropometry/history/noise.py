"""The error of a difference between two visits' estimates, and the stated weight's effect on it.

Much of an estimate's error belongs to the person, and cancels in a difference. What remains comes
from clothes, stance and camera. `anthropometry train changes` fits both regressions.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.distribution import Marginal
from anthropometry.models import cache_per_model_directory, get_model_path, load_model, save_model

CHANGES_FILE, _CHANGES_KIND = "changes.npz", "changes"


class PhotoEstimate(NamedTuple):
    """One visit's estimate of one measurement, with the inputs that it had."""

    marginal: Marginal
    has_side: bool
    has_weight: bool

    @property
    def log_relative_std(self) -> float:
        return math.log(self.marginal.std / abs(self.marginal.value))


def build_noise_features(first: PhotoEstimate, second: PhotoEstimate) -> list[float]:
    """Build the inputs of the regression for the log relative half-width of a change.

    A visit's own interval is the measure of its photos' quality. Errors cancel less between
    visits that differ in quality or in their inputs.
    """
    return [
        1,
        (first.log_relative_std + second.log_relative_std) / 2,
        abs(first.log_relative_std - second.log_relative_std),
        first.has_weight and second.has_weight,
        first.has_weight != second.has_weight,
        not (first.has_side or second.has_side),
        first.has_side != second.has_side,
    ]


def build_gain_features(estimate: PhotoEstimate) -> list[float]:
    """Build the inputs of the regression for d log(estimate) / d log(stated weight)."""
    return [1, estimate.log_relative_std, estimate.has_side]


@dataclass(frozen=True, eq=False)
class ChangeModel:
    """Two linear regressions for each measurement of the default method.

    Attributes
    ----------
    noise_coefficients, gain_coefficients : dict of str to (k,) array
        By measurement name, on `build_noise_features` and on `build_gain_features`.
    """

    noise_coefficients: dict[str, Array]
    gain_coefficients: dict[str, Array]

    def predict_half_width(self, name: str, first: PhotoEstimate, second: PhotoEstimate) -> float:
        """Return half of the 90% interval of the change from `first` to `second`."""
        log_half_width = self.noise_coefficients[name] @ build_noise_features(first, second)
        return math.exp(log_half_width) * abs(first.marginal.value + second.marginal.value) / 2

    def predict_weight_effect(
        self, name: str, estimate: PhotoEstimate, weight_ratio: float
    ) -> float:
        """Return how far `estimate` moved as the stated weight grew by `weight_ratio`."""
        gain = self.gain_coefficients[name] @ build_gain_features(estimate)
        return float(estimate.marginal.value * (1 - weight_ratio**-gain))

    def save(self, path: Path) -> None:
        arrays = {
            "noise": np.array(list(self.noise_coefficients.values())),
            "gain": np.array(list(self.gain_coefficients.values())),
        }
        save_model(path, _CHANGES_KIND, arrays, {"names": list(self.noise_coefficients)})


@cache_per_model_directory
def load_change_model() -> ChangeModel:
    """Load the regressions, once for each model directory."""
    file = load_model(get_model_path(CHANGES_FILE), _CHANGES_KIND)
    noise, gain = (
        dict(zip(file.settings["names"], file.arrays[key], strict=True))
        for key in ("noise", "gain")
    )
    return ChangeModel(noise, gain)
