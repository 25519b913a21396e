"""Fits the population and reduces it to principal components."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from anthropometry.body.model import MODEL_HEIGHT_CM, BodyModel
from anthropometry.body.population import Population
from anthropometry.geometry.sections import compute_volume
from anthropometry.training.body.fields import build_base_and_fields
from anthropometry.training.body.fitting import ShapeFitter
from anthropometry.training.body.source import AnnySource
from anthropometry.training.body.surveys import sample_survey_rows
from anthropometry.training.body.template import build_template
from anthropometry.training.job import Job

POPULATION_COMPONENT_COUNT = 96
HELD_OUT_FRACTION = 0.15


def train_population(job: Job) -> None:
    for model in fit_population(job.sources[0], job.seed, len(job.person_indices) // 2):
        model.save(job.output_directory)


def fit_population(
    survey_directory: Path, seed: int, count_per_sex: int
) -> tuple[BodyModel, Population]:
    """Fit the template and the population to the two surveys in `survey_directory`."""
    rng = np.random.default_rng(seed)
    survey_rows = {
        sex: sample_survey_rows(survey_directory, sex, count_per_sex, rng)
        for sex in ("female", "male")
    }
    source = AnnySource()
    model = build_template(*source.build_body({}), source.faces, source.compute_skin_weights())
    fitted_bodies = []
    for sex, rows in survey_rows.items():
        fitter = ShapeFitter(model, *build_base_and_fields(source, model, sex), sex)
        fitted_bodies += [fitter.fit(person, rng) for _, person in rows.iterrows()]

    people = pd.concat(survey_rows.values())
    litres = np.array([compute_volume(vertices, model.faces) for vertices in fitted_bodies]) / 1000
    litres *= (people.height.to_numpy() / MODEL_HEIGHT_CM) ** 3
    shapes = np.array(fitted_bodies).reshape(len(fitted_bodies), -1)
    mean = shapes.mean(axis=0, dtype=float).astype(np.float32)
    shapes -= mean
    left_vectors, singular_values, right_vectors = randomized_svd(
        shapes,
        POPULATION_COMPONENT_COUNT,
        n_iter=2,
        power_iteration_normalizer="QR",
        random_state=seed,
    )
    sqrt_count = np.sqrt(len(people))
    return replace(model, mean_cm=mean.reshape(-1, 3)), Population(
        components_cm=(singular_values[:, None] / sqrt_count * right_vectors).reshape(
            len(right_vectors), -1, 3
        ),
        scores=(left_vectors * sqrt_count).astype(np.float32).round(2),
        height_cm=people.height.to_numpy(),
        density_kg_per_litre=people.weight.to_numpy() / litres,
        muscle=people.muscle.to_numpy(),
        female=np.arange(len(people)) < count_per_sex,
        held_out=rng.random(len(people)) < HELD_OUT_FRACTION,
    )
