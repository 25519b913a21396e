"""The distribution of a person's measurements, weight and sex, given their photos.

All but the sex are in logarithms, in which errors are additive and the height is one more term.
"""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.measurements import DEFINITIONS, get_measurement_unit
from anthropometry.learning.experts import GatedExperts
from anthropometry.learning.gaussian import Gaussian
from anthropometry.models import cache_per_model_directory, get_model_path, load_model, save_model

CORRECTION_FILE, _CORRECTION_KIND = "corrected.npz", "corrected"
REFERENCE_HEIGHT_CM = 170
MALE = 0.1  # the value of `male` for a man: it then varies about as much as the logarithms do


@cache
def get_height_exponents(names: tuple[str, ...]) -> Array:
    """Return each quantity's exponent of the height under isometric scaling."""
    return np.array(
        [{"weight": 3, "male": 0}.get(n, int(get_measurement_unit(n) == "cm")) for n in names]
    )


@cache
def select_lengths(names: tuple[str, ...]) -> Array:
    """Return a boolean mask of the `names` that are measurements in centimetres."""
    return np.array([name in DEFINITIONS and get_measurement_unit(name) == "cm" for name in names])


def compute_height_feature(height_cm: float | Array) -> Array:
    """Return the log relative height, scaled to about the variance of a width feature."""
    return np.log(np.divide(height_cm, REFERENCE_HEIGHT_CM)) / 4


@dataclass(frozen=True, eq=False)
class PhotoModel:
    """The population's prior, and two regressions: for a front photo, and for a pair.

    Attributes
    ----------
    names : tuple of str
        The measurements, then `weight` and `male`. Each is stored as for a height of 1 cm.
    prior_terms : (2, names) array
        The prior's mean at `REFERENCE_HEIGHT_CM`, and its slope on `compute_height_feature`.
    prior_covariance : (names, names) array
    experts : dict
        For `front` and for `pair`.
    condition_names : tuple of str
        The capture conditions, which are the gate's last outputs.
    costs : dict
        The increase in the trunk's log error for each capture condition, and for `front_only`.
    """

    names: tuple[str, ...]
    prior_terms: Array
    prior_covariance: Array
    experts: dict[str, GatedExperts]
    condition_names: tuple[str, ...]
    costs: dict[str, float]

    def prior(self, height_cm: float) -> Gaussian:
        """Return the distribution given `height_cm` alone."""
        mean = self.prior_terms[0] + self.prior_terms[1] * compute_height_feature(height_cm)
        return self._scale_to_height(mean, self.prior_covariance, height_cm)

    def predict(
        self, features: dict[str, Array], height_cm: float
    ) -> tuple[Gaussian, dict[str, float]]:
        """Return the distribution given `features`, and each capture condition's score (0 to 1)."""
        experts = self.experts["pair" if "side.trunk" in features else "front"]
        mean, covariance, gate_outputs = experts.predict(
            features | {"height": compute_height_feature(height_cm)}
        )
        conditions = dict(
            zip(
                self.condition_names,
                gate_outputs[-len(self.condition_names) :].tolist(),
                strict=True,
            )
        )
        return self._scale_to_height(mean, covariance, height_cm), conditions

    def _scale_to_height(self, mean: Array, covariance: Array, height_cm: float) -> Gaussian:
        return Gaussian(
            self.names, mean + get_height_exponents(self.names) * math.log(height_cm), covariance
        )

    def save(self, path: Path) -> None:
        arrays = {"prior_terms": self.prior_terms, "prior_covariance": self.prior_covariance}
        for name, experts in self.experts.items():
            arrays |= experts.to_arrays(name)
        save_model(
            path,
            _CORRECTION_KIND,
            arrays,
            {"outputs": self.names, "habits": self.condition_names, "costs": self.costs},
        )


@cache_per_model_directory
def load_photo_model() -> PhotoModel:
    """Load the default method's prior and regressions, once for each model directory.

    Returns
    -------
    PhotoModel
        Its `prior(height_cm)` and `predict(features, height_cm)` give a Gaussian over the
        logarithms of the measurements (cm) and of `weight` (kg), and `male`. Each mean is the
        model's output plus e log(height_cm), where e is 1 for a length and 3 for the weight.
    """
    file = load_model(get_model_path(CORRECTION_FILE), _CORRECTION_KIND)
    arrays, settings = file.arrays, file.settings
    return PhotoModel(
        tuple(settings["outputs"]),
        arrays["prior_terms"],
        arrays["prior_covariance"],
        {name: GatedExperts.from_arrays(arrays, name) for name in ("front", "pair")},
        tuple(settings["habits"]),
        settings["costs"],
    )
