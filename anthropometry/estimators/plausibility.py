"""Scores of how far a person's views and height are from those of any real adult.

The estimate cannot detect a wrong input by itself, as a stretched photo or a wrong height still
gives a likely body. But heads, hands and feet vary little between adults, and two views of one
body agree. `anthropometry train plausibility` fits the model on rendered people.
"""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.view import View
from anthropometry.estimators.features import extract_shape_features
from anthropometry.estimators.photo_model import REFERENCE_HEIGHT_CM, load_photo_model
from anthropometry.estimators.view_regressions import predict_body
from anthropometry.learning.kernel_ridge import NamedKernelRidge
from anthropometry.models import cache_per_model_directory, get_model_path, load_model, save_model

PLAUSIBILITY_FILE, _PLAUSIBILITY_KIND = "plausibility.npz", "plausibility"
# Row widths and the camera are left out, as they follow the pose and the room.
SHAPE_BLOCKS = "trunk", "arms", "legs", "middles", "landmarks", "chords", "overhang"
# These scale each block to about the variance of a width feature.
BODY_WEIGHTS, ESTIMATE_WEIGHT, UPDATE_WEIGHT = (1 / 600, 0.1, 0.3, 0.3), 1 / 8, 0.01
CLOTH_WEIGHT = 5  # scales a cloth fraction to about the variance of a capture condition
NOISE_INDICATORS = "weight", "head", "male", "inside_leg"


@dataclass(frozen=True, eq=False)
class PlausibilityModel:
    """Regressions from `build_plausibility_inputs` to the errors in a person's inputs.

    Attributes
    ----------
    regressions : dict of str to NamedKernelRidge
        `front.distortion` and `pair.distortion` predict `width`, the log of the factor by which
        the photos were widened, and `abdomen`, a pregnancy's protrusion in body heights.
        `pair.height` predicts the log height. `front.noise` and `pair.noise` predict the log RMS
        of each statistic for correct inputs, which grows with loose clothes.
    mismatch_mean : (inputs,) array
    mismatch_axes : (inputs, k) array
        The directions in which two people's views vary most, relative to one person's.
    """

    regressions: dict[str, NamedKernelRidge]
    mismatch_mean: Array
    mismatch_axes: Array

    def compute_mismatch(self, inputs: dict[str, Array]) -> Array:
        """Return the distance of `inputs` from the mean, along `mismatch_axes`."""
        vectors = self.regressions["pair.distortion"].inputs.join(inputs)
        return np.linalg.norm((vectors - self.mismatch_mean) @ self.mismatch_axes, axis=-1)

    def compute_scores(self, inputs: dict[str, Array], height_cm: float) -> dict[str, float]:
        """Return `width` and, for a pair, `abdomen`, `height` and `mismatch`.

        Each is near 0 for correct inputs. All but `abdomen` are divided by their predicted RMS.
        `height` is positive if `height_cm` seems too small.
        """
        basis = "pair" if "side.trunk" in inputs else "front"
        statistics = self.regressions[f"{basis}.distortion"].predict(inputs)
        if basis == "pair":
            log_height = self.regressions["pair.height"].predict(inputs)["height"]
            statistics["height"] = log_height - math.log(height_cm)
            statistics["mismatch"] = self.compute_mismatch(inputs)
        log_noise = self.regressions[f"{basis}.noise"].predict(inputs)
        return {
            name: float(value / np.exp(log_noise.get(name, 0)))
            for name, value in statistics.items()
        }

    def save(self, path: Path) -> None:
        arrays = {"mismatch_mean": self.mismatch_mean, "mismatch_axes": self.mismatch_axes}
        for name, regression in self.regressions.items():
            arrays |= regression.to_arrays(name)
        save_model(path, _PLAUSIBILITY_KIND, arrays, {"regressions": list(self.regressions)})


def compute_plausibility_scores(
    front: View, side: View | None, height_cm: float
) -> dict[str, float]:
    """Return `PlausibilityModel.compute_scores` of the active model, for one person's views."""
    inputs = build_plausibility_inputs(extract_plausibility_features(front, side))
    return load_plausibility_model().compute_scores(inputs, height_cm)


def extract_plausibility_features(front: View, side: View | None) -> dict[str, Array]:
    """Return the blocks that each depend on one view, and are named `front.*` or `side.*`."""
    views = {"front": front, "side": side}
    return extract_shape_features(front, side) | {
        f"{role}.body": np.array(predict_body(view)) for role, view in views.items() if view
    }


def build_plausibility_inputs(features: dict[str, Array]) -> dict[str, Array]:
    """Select from `features`, and add the estimates from the front view alone and from the pair.

    The estimates are made at `REFERENCE_HEIGHT_CM`, so they do not depend on the stated height.
    Blocks named `*.noise` are inputs of the noise regressions only.
    """
    model = load_photo_model()
    inputs = {name: block for name, block in features.items() if name.split(".")[1] in SHAPE_BLOCKS}
    front_features = {name: block for name, block in features.items() if name.startswith("front")}
    front, conditions = model.predict(front_features, REFERENCE_HEIGHT_CM)
    log_stds = np.log([front.deviations[name] for name in NOISE_INDICATORS])
    front_cloth = CLOTH_WEIGHT * features["front.body"][2:]
    inputs |= {
        "front.body": features["front.body"] * BODY_WEIGHTS,
        "front.estimate": ESTIMATE_WEIGHT * front.mean,
        "front.noise": np.hstack([log_stds, np.clip([*conditions.values()], 0, 1), front_cloth]),
    }
    if "side.trunk" not in features:
        return inputs
    pair, _ = model.predict(features, REFERENCE_HEIGHT_CM)
    # One person's side view moves the front view's estimate by less than its standard deviation.
    update = (pair.mean - front.mean) / np.sqrt(front.covariance.diagonal())
    return inputs | {
        "side.body": features["side.body"] * BODY_WEIGHTS,
        "side.noise": CLOTH_WEIGHT * features["side.body"][2:],
        "pair.estimate": ESTIMATE_WEIGHT * pair.mean,
        "pair.update": UPDATE_WEIGHT * update,
    }


@cache_per_model_directory
def load_plausibility_model() -> PlausibilityModel:
    file = load_model(get_model_path(PLAUSIBILITY_FILE), _PLAUSIBILITY_KIND)
    arrays, names = file.arrays, file.settings["regressions"]
    regressions = {name: NamedKernelRidge.from_arrays(arrays, name) for name in names}
    return PlausibilityModel(regressions, arrays["mismatch_mean"], arrays["mismatch_axes"])
