"""A population of adults: bodies fitted to survey rows, stored as principal components."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from anthropometry.body.model import Body, load_body_model, scale_to_height
from anthropometry.core.arrays import Array, Points
from anthropometry.core.capture import Sex
from anthropometry.core.indices import compute_bmi
from anthropometry.geometry.sections import compute_volume
from anthropometry.models import cache_per_model_directory, get_model_path, load_model, save_model

POPULATION_FILE = "body_population.npz"
_QUANTISATION_STEP_CM = 0.0008  # components are stored as integer multiples, which compress well
_MAX_MIXING_ANGLE = 0.25  # radians
BMI_RANGE = (16.0, 50.0)
HEIGHT_RANGE_CM = (140.0, 205.0)


@dataclass(frozen=True, eq=False)
class Population:
    components_cm: Array  # (k, n, 3) from the template's mean, each one standard deviation long
    scores: Array  # (people, k)
    height_cm: Array
    density_kg_per_litre: Array
    muscle: Array
    female: Array
    held_out: Array  # the test split: no training body is derived from these rows

    def compute_vertices(self, scores: Array, height_cm: float) -> Points:
        offsets = np.tensordot(scores.astype(np.float32), self.components_cm, 1)
        return scale_to_height(load_body_model().mean_cm + offsets, height_cm)

    def save(self, directory: Path) -> None:
        quantised = np.round(self.components_cm / _QUANTISATION_STEP_CM).astype(np.int16)
        save_model(
            directory / POPULATION_FILE, "population", vars(self) | {"components_cm": quantised}
        )


@cache_per_model_directory
def load_population() -> Population:
    arrays = load_model(get_model_path(POPULATION_FILE), "population").arrays
    arrays["components_cm"] = arrays["components_cm"] * np.float32(_QUANTISATION_STEP_CM)
    return Population(**arrays)


def sample_body(rng: np.random.Generator, held_out: bool = False, sex: Sex | None = None) -> Body:
    """Sample a synthetic adult body in the rest pose.

    Two members a and b of the population are mixed as μ + cos θ (a - μ) + sin θ (b - μ), with θ
    uniform within ±0.25 radians. Bodies with a BMI outside 16 to 50 are resampled.

    Parameters
    ----------
    rng : numpy.random.Generator
    held_out : bool
        Whether to mix members of the test split instead of the training split.
    sex : {"female", "male"}, optional
        By default, each has probability 0.5.

    Returns
    -------
    Body
        With `vertices_cm` (13348, 3), `sex`, `height_cm`, `weight_kg` and `mesh`.
    """
    model, population = load_body_model(), load_population()
    sex = sex or ("female" if rng.random() < 0.5 else "male")
    candidates = np.flatnonzero(
        (population.female == (sex == "female")) & (population.held_out == held_out)
    )
    first, second = rng.choice(candidates, 2, replace=False)
    angle = rng.uniform(-_MAX_MIXING_ANGLE, _MAX_MIXING_ANGLE)

    def mix_values(values: Array) -> Array:
        # cos² + sin² = 1, so the mixture keeps the population's means and covariances.
        mean = values[candidates].mean(axis=0)
        return (
            mean + np.cos(angle) * (values[first] - mean) + np.sin(angle) * (values[second] - mean)
        )

    height_cm = round(float(np.clip(mix_values(population.height_cm), *HEIGHT_RANGE_CM)), 1)
    vertices = population.compute_vertices(mix_values(population.scores), height_cm)
    weight_kg = (
        float(mix_values(population.density_kg_per_litre))
        * compute_volume(vertices, model.faces)
        / 1000
    )
    if not BMI_RANGE[0] <= compute_bmi(weight_kg, height_cm) <= BMI_RANGE[1]:
        return sample_body(rng, held_out, sex)
    return Body(vertices, sex, height_cm, round(weight_kg, 1), float(population.muscle[first]))
