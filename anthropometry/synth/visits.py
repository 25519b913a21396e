"""One rendered person at two visits, between which they gain or lose weight."""

from typing import NamedTuple

import numpy as np

from anthropometry.body.population import sample_body
from anthropometry.core.capture import STATED_HEIGHT_ERROR, STATED_WEIGHT_ERROR, Person
from anthropometry.synth.bmi import compute_body_bmi, morph_to_bmi
from anthropometry.synth.everyday import sample_everyday_conditions
from anthropometry.synth.outfit import sample_outfit
from anthropometry.synth.scene import Scene, sample_view_configs

MAX_LOG_WEIGHT_CHANGE = 0.12
MIN_BMI = 17
WEIGHING_ERROR = 0.01  # relative: the part of a stated weight's error that differs between days


class RenderedVisit(NamedTuple):
    """One body in two alternative scenes, with the height and weight that the person states."""

    person: Person
    guided: Scene
    everyday: Scene


def sample_visits(seed: int, index: int) -> list[RenderedVisit]:
    """Sample person `index` of the series `seed` twice, with new clothes, stances and cameras."""
    rng = np.random.default_rng([4, index, seed])
    first_body = sample_body(rng)
    bmi = compute_body_bmi(first_body) * np.exp(MAX_LOG_WEIGHT_CHANGE * rng.uniform(-1, 1))
    height_cm = round(first_body.height_cm * rng.normal(1, STATED_HEIGHT_ERROR), 1)
    weight_bias = rng.normal(1, np.sqrt(STATED_WEIGHT_ERROR**2 - WEIGHING_ERROR**2))
    visits = []
    for body in (first_body, morph_to_bmi(first_body, max(bmi, MIN_BMI))):
        weight_kg = round(body.weight_kg * weight_bias * rng.normal(1, WEIGHING_ERROR), 1)
        outfit = sample_outfit(rng, body.sex, follows_guide=True)
        guided = Scene(body, outfit, *sample_view_configs(rng, body, True), 0, follows_guide=True)
        everyday = sample_everyday_conditions(rng, body)
        visits.append(RenderedVisit(Person(height_cm, weight_kg, body.sex), guided, everyday))
    return visits
