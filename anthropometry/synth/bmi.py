"""Morphs bodies to lower and higher BMIs than the population contains, as some users have."""

from dataclasses import replace
from functools import cache

import numpy as np

from anthropometry.body.model import Body, load_body_model, scale_to_height
from anthropometry.body.population import sample_body
from anthropometry.core.arrays import Points
from anthropometry.core.capture import Sex
from anthropometry.core.indices import compute_bmi
from anthropometry.geometry.sections import compute_volume

_TREND_SAMPLE_COUNT = 150
_TREND_BREAKPOINT_BMI = 28  # above it, added weight is distributed differently


def compute_body_bmi(body: Body) -> float:
    return compute_bmi(body.weight_kg, body.height_cm)


def morph_to_bmi(body: Body, target_bmi: float) -> Body:
    """Displace `body` along the population's regression on log BMI, to about `target_bmi`."""
    faces = load_body_model().faces
    offsets = (
        np.log(target_bmi / compute_body_bmi(body))
        * body.height_cm
        * _fit_bmi_trend(body.sex, target_bmi > compute_body_bmi(body))
    )
    vertices_cm = scale_to_height(body.vertices_cm + offsets, body.height_cm).astype(
        body.vertices_cm.dtype
    )
    weight_kg = (
        body.weight_kg
        * compute_volume(vertices_cm, faces)
        / compute_volume(body.vertices_cm, faces)
    )
    return replace(body, vertices_cm=vertices_cm, weight_kg=round(float(weight_kg), 1))


@cache
def _fit_bmi_trend(sex: Sex, is_heavy: bool) -> Points:
    """Fit each vertex's displacement per unit of log BMI, as a fraction of the height."""
    rng = np.random.default_rng(0)
    bodies = [sample_body(rng, sex=sex) for _ in range(_TREND_SAMPLE_COUNT)]
    bodies = [
        body for body in bodies if (compute_body_bmi(body) >= _TREND_BREAKPOINT_BMI) == is_heavy
    ]
    shapes = np.array([body.vertices_cm.ravel() / body.height_cm for body in bodies])
    design_matrix = np.array(
        [[1, *np.log([compute_body_bmi(body), body.height_cm])] for body in bodies]
    )
    return np.linalg.lstsq(design_matrix, shapes)[0][1].reshape(-1, 3)
