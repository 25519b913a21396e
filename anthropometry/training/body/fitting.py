"""Fits a body to a survey row by Gauss-Newton steps over the weights of the shape fields."""

import numpy as np
import pandas as pd

from anthropometry.body.landmarks import UP
from anthropometry.body.model import MODEL_HEIGHT_CM, BodyModel, scale_to_height
from anthropometry.body.skeleton import REST_ARM_DEG
from anthropometry.body.tailor import measure_body
from anthropometry.core.arrays import Array, Points
from anthropometry.core.measurements import BASIC_GIRTHS, BASIC_MEASUREMENTS
from anthropometry.core.mesh import Mesh
from anthropometry.geometry.sections import Surface
from anthropometry.training.body.fields import UNFITTED_FIELDS, compute_weight_prior

_GAUSS_NEWTON_STEP_COUNT = 3
# The noise std of each dimension. Calipers and assumed ratios are less accurate than a tape.
SURVEY_NOISE_STDS_CM = dict.fromkeys(BASIC_GIRTHS, 0.15) | {
    "underbust": 1.6, "waist": 1.0, "knee": 0.7, "mid_thigh": 1.0, "shoulder_breadth": 0.3,
    "arm_length": 0.3, "inside_leg": 0.3, "nape_height": 0.4, "shoulder_height": 0.6,
    "nipple_height": 1.2, "waist_height": 1.2, "navel_height": 1.2, "buttock_height": 1.6,
    "knee_height": 0.4, "chest_depth": 0.9, "abdomen_breadth": 0.5, "abdomen_depth": 0.5,
    "hip_breadth": 0.6, "hip_depth": 0.9, "deltoid_breadth": 1.5, "head_breadth": 0.2,
    "foot_length": 0.2, "forearm_length": 0.5, "hand_length": 0.4,
}  # fmt: skip


def measure_survey_dimensions(model: BodyModel, vertices: Points) -> dict[str, float]:
    """Measure every survey dimension, in cm, on the standing body `vertices`."""
    tailoring = measure_body(Mesh(vertices, model.faces), model)
    landmarks, loops = tailoring.landmarks_cm, tailoring.loops_cm
    anchors = {name: vertices[indices].mean(axis=0) for name, indices in model.anchors.items()}
    bust = vertices[model.anchors["nipples"]]
    shoulder = model.compute_joints(vertices)["shoulder_left"]
    deltoid = vertices[model.anchors["deltoids"][0]] - shoulder
    outward = [np.cos(np.radians(REST_ARM_DEG)), np.sin(np.radians(REST_ARM_DEG)), 0]
    thigh = Surface(vertices.astype(float), model.edges("thigh_left"))
    hand = vertices[model.select_vertices("hand_left")]
    return {name: tailoring.measure_value(name) for name in BASIC_MEASUREMENTS} | {
        "mid_thigh": thigh.girth((landmarks["thigh_left"] + landmarks["knee_left"]) / 2, UP),
        "inside_leg": landmarks["crotch"][1],  # the survey ratio refers to the unpressed crotch
        "nape_height": landmarks["nape"][1],
        "shoulder_height": landmarks["shoulder_left"][1],
        "nipple_height": bust[0, 1],
        "waist_height": landmarks["waist"][1],
        "navel_height": landmarks["abdomen"][1],
        "buttock_height": anchors["buttocks"][1],
        "knee_height": landmarks["knee_left"][1],
        "chest_depth": np.ptp(loops["chest"][:, 2]),
        "abdomen_breadth": np.ptp(loops["abdomen"][:, 0]),
        "abdomen_depth": np.ptp(loops["abdomen"][:, 2]),
        "hip_breadth": np.ptp(loops["hip"][:, 0]),
        "hip_depth": np.ptp(loops["hip"][:, 2]),
        "deltoid_breadth": 2 * (shoulder[0] + deltoid @ outward),  # as if the arms hung down
        "head_breadth": np.ptp(loops["head"][:, 0]),
        "foot_length": np.ptp(vertices[model.select_vertices("foot_left"), 2]),
        "forearm_length": np.linalg.norm(landmarks["wrist_left"] - landmarks["elbow_left"]),
        "hand_length": np.linalg.norm(hand - landmarks["wrist_left"], axis=1).max(),
    }


class ShapeFitter:
    """Fits shapes of one sex at `MODEL_HEIGHT_CM`, with one Jacobian shared by all fits."""

    def __init__(self, model: BodyModel, base: Points, fields: dict[str, Points], sex: str) -> None:
        self.sex = sex
        self.model, self.base, self.names = model, base.astype(np.float32), list(fields)
        self.fields = np.array(list(fields.values()), np.float32)
        mean_weights = compute_weight_prior(self.names, self.sex, waist_to_height=0.56, muscle=0.5)[
            0
        ]
        steps = np.eye(len(fields))
        self.jacobian = np.transpose(
            [
                (
                    self.measure_dimensions(mean_weights + step)
                    - self.measure_dimensions(mean_weights - step)
                )
                / 2
                for step in steps
            ]
        )

    def build_vertices(self, weights: Array) -> Points:
        offsets = np.tensordot(weights.astype(np.float32), self.fields, 1)
        return scale_to_height(self.base + offsets, MODEL_HEIGHT_CM)

    def measure_dimensions(self, weights: Array) -> Array:
        dimensions = measure_survey_dimensions(self.model, self.build_vertices(weights))
        return np.array([dimensions[name] for name in SURVEY_NOISE_STDS_CM])

    def fit(self, person: pd.Series, rng: np.random.Generator) -> Points:
        """Sample the posterior, by regularising the fit toward a random draw from the prior.

        Properties that the survey does not constrain (posture, cross-section shape) therefore vary.
        """
        targets = _scale_targets(person)
        mean, std = compute_weight_prior(
            self.names, self.sex, person.abdomen / person.height, person.muscle
        )
        initial_weights = rng.normal(mean, std)
        cross_covariance = (
            np.where(np.isin(self.names, UNFITTED_FIELDS), 0, std**2)[:, None] * self.jacobian.T
        )
        noise_covariance = np.diag(np.square(list(SURVEY_NOISE_STDS_CM.values())))
        gain = cross_covariance @ np.linalg.inv(self.jacobian @ cross_covariance + noise_covariance)
        weights = initial_weights
        for _ in range(_GAUSS_NEWTON_STEP_COUNT):
            weights = initial_weights + gain @ (
                targets
                - self.measure_dimensions(weights)
                + self.jacobian @ (weights - initial_weights)
            )
        return self.build_vertices(weights)


def _scale_targets(person: pd.Series) -> Array:
    return person[list(SURVEY_NOISE_STDS_CM)].to_numpy(float) * MODEL_HEIGHT_CM / person.height
