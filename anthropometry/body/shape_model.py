"""From measurements to a body: a linear map for each part (Yan and Kämäräinen 2021, 3.2, 3.4)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from anthropometry.body.model import load_body_model, scale_to_height
from anthropometry.body.part_tailor import get_part_measurement_names
from anthropometry.body.parts import align, sew
from anthropometry.body.skeleton import SEGMENTS
from anthropometry.body.tailor import measure_body
from anthropometry.core.arrays import Array, Points
from anthropometry.core.measurements import DEFINITIONS
from anthropometry.core.mesh import Mesh
from anthropometry.models import cache_per_model_directory, get_model_path, load_model

SHAPES_FILE = "body_shapes_{}.npz"
SHAPES_KIND = "part shapes"
# The tape measurements that each part's linear map takes in addition to its part measurements.
_PART_TAPE_MEASUREMENTS = {
    "pelvis": ("hip", "abdomen", "thigh", "shoulder_to_crotch"),
    "abdomen": ("abdomen", "waist", "underbust", "back_length"),
    "chest": ("chest", "underbust", "shoulder_breadth", "back_length"),
    "neck": ("neck",),
    "head": ("head", "neck"),
    "upper_arm": ("bicep", "shoulder_breadth"),
    "forearm": ("forearm", "wrist"),
    "hand": ("wrist",),
    "thigh": ("thigh", "knee"),
    "calf": ("knee", "calf", "ankle"),
    "foot": ("ankle",),
}
# Relative errors. Among contradictory measurements, those with the largest are adjusted most.
_TAPE_ERRORS = {"height": 0.0005, "chest": 0.001, "waist": 0.001, "hip": 0.001, "weight": 0.02}
_DEFAULT_TAPE_ERROR = 0.005
_MAX_SHAPE_Z_SCORE = 6.0
_CORRECTION_ITERATIONS = 4


def get_part_inputs(part: str) -> list[str]:
    """Return the names of the measurements from which the shape of `part` is predicted."""
    return [
        *get_part_measurement_names(part),
        *_PART_TAPE_MEASUREMENTS[part.removesuffix("_left").removesuffix("_right")],
    ]


@dataclass(frozen=True, eq=False)
class PartShape:
    mean_cm: Points  # μ
    components: Array  # U: (k, vertices, 3)
    linear_map: Array  # F: (inputs + 1, k)
    explained: Array  # explained variance ratio of each component

    def predict_vertices(self, measurements_cm: list[float]) -> Points:
        """Return X = U β + μ, where β = [m, 1] F (equations 1 and 5)."""
        beta = np.append(measurements_cm, 1) @ self.linear_map
        return self.mean_cm + np.tensordot(beta, self.components, 1)


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """Part shape models for one sex or both, and a joint log-normal over their measurements."""

    parts: dict[str, PartShape]
    names: list[str]  # height, weight, tape measurements and part measurements
    log_mean: Array
    log_covariance: Array

    def get_limits(self, name: str) -> tuple[float, float]:
        """Return the adult range of `name`: the mean ± 6 standard deviations in log space."""
        index = self.names.index(name)
        half_width = _MAX_SHAPE_Z_SCORE * np.sqrt(self.log_covariance[index, index])
        return float(np.exp(self.log_mean[index] - half_width)), float(
            np.exp(self.log_mean[index] + half_width)
        )

    def impute_measurements(self, known: Mapping[str, float]) -> dict[str, float]:
        """Return the most probable value of every measurement, conditioned on `known`.

        Mutually inconsistent values would make the mesh self-intersect, so the observation noise is
        inflated until the result's Mahalanobis distance is plausible.
        """
        indices = [self.names.index(name) for name in known]
        values = [np.clip(value, *self.get_limits(name)) for name, value in known.items()]
        residuals = np.log(values) - self.log_mean[indices]
        covariance = self.log_covariance[np.ix_(indices, indices)]
        errors = np.array([_TAPE_ERRORS.get(name, _DEFAULT_TAPE_ERROR) for name in known])
        for inflation in np.geomspace(1, 1000, 60):
            weights = np.linalg.solve(covariance + np.diag((inflation * errors) ** 2), residuals)
            if weights @ covariance @ weights <= len(known) + _MAX_SHAPE_Z_SCORE**2:  # Mahalanobis²
                break
        log_values = self.log_mean + self.log_covariance[:, indices] @ weights
        return dict(zip(self.names, np.exp(log_values).tolist(), strict=True))

    def part_shapes(self, known: Mapping[str, float]) -> dict[str, Points]:
        """Predict each part's unaligned vertices in cm from the `known` measurements."""
        values = self.impute_measurements(known)
        return {
            name: part.predict_vertices([values[key] for key in get_part_inputs(name)])
            for name, part in self.parts.items()
        }

    def build_mesh(self, known: Mapping[str, float]) -> Mesh:
        vertices = scale_to_height(sew(align(self.part_shapes(known))), known["height"])
        return Mesh(vertices, load_body_model().faces)


@cache_per_model_directory
def load_shape_model(sex: str | None = None) -> ShapeModel:
    """Load the part-based shape model (Yan and Kämäräinen 2021, section 3.2). It is cached.

    Parameters
    ----------
    sex : {"female", "male"}, optional
        By default, the model fitted to both sexes.

    Returns
    -------
    ShapeModel
        A PCA basis and a linear map from measurements in cm for each of the 17 `parts`, and a
        log-normal distribution over all the measurements.
    """
    file = load_model(get_model_path(SHAPES_FILE.format(sex or "both")), SHAPES_KIND)
    arrays = {key: array.astype(float) for key, array in file.arrays.items()}
    fields = ("mean_cm", "components", "linear_map", "explained")
    parts = {name: PartShape(*(arrays[f"{name}.{key}"] for key in fields)) for name in SEGMENTS}
    return ShapeModel(parts, file.settings["names"], arrays["log_mean"], arrays["log_covariance"])


def build_body(
    measurements_cm: Mapping[str, float],
    height_cm: float,
    sex: str | None = None,
    weight_kg: float | None = None,
) -> Mesh:
    """Build a watertight body from any subset of measurements (Yan and Kämäräinen 2021, 3.4).

    Parameters
    ----------
    measurements_cm : mapping of str to float
        Any of the first 20 `MEASUREMENTS`, or keys of `measure_parts`. Missing ones are imputed
        from the population. Other names are ignored.
    height_cm : float
    sex : {"female", "male"}, optional
        By default, the model of both sexes is used.
    weight_kg : float, optional

    Returns
    -------
    Mesh
        In cm and in the rest pose, with the template's 13,348 vertices.
    """
    model = load_shape_model(sex)
    inputs = {**measurements_cm, "height": height_cm, "weight": weight_kg}
    targets = {name: value for name, value in inputs.items() if name in model.names and value}
    adjusted = dict(targets)
    # Fixed-point iteration: measure the mesh, and add each residual to the next input.
    for _ in range(_CORRECTION_ITERATIONS):
        tailoring = measure_body(model.build_mesh(adjusted))
        for name in targets.keys() & DEFINITIONS:
            adjusted[name] += targets[name] - tailoring.measure_value(name)
    return model.build_mesh(adjusted)
