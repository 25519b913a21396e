import numpy as np
import pandas as pd
import pytest
import trimesh

from anthropometry.body.model import load_body_model
from anthropometry.body.population import load_population, sample_body
from anthropometry.body.tailor import measure_body
from anthropometry.models import SHIPPED_MODEL_DIRECTORY
from anthropometry.training.body.surveys import compute_survey_bmi, sample_survey_rows


def measure_sampled_bodies(sex, count):
    rng = np.random.default_rng(0)
    bodies = [sample_body(rng, sex=sex) for _ in range(count)]
    return pd.DataFrame(
        {"height": b.height_cm, "weight": b.weight_kg, **measure_body(b).measurements_cm}
        for b in bodies
    )


def test_the_template_is_watertight_in_17_parts():
    model = load_body_model()
    assert trimesh.Trimesh(model.mean_cm, model.faces, process=False).is_volume
    assert len(np.unique(model.segments)) == 17


def test_the_body_model_files_are_under_10_mb():
    assert (
        0 < sum(path.stat().st_size for path in SHIPPED_MODEL_DIRECTORY.glob("body_*.npz")) < 10e6
    )


def test_a_seed_gives_one_body():
    first, second = (sample_body(np.random.default_rng(3)) for _ in range(2))
    assert np.array_equal(first.vertices_cm, second.vertices_cm)


@pytest.mark.parametrize("held_out", [False, True])
def test_test_and_training_bodies_descend_from_different_people(held_out):
    population = load_population()
    basis = population.components_cm[:30].reshape(30, -1)
    rng = np.random.default_rng(0)
    for _ in range(10):
        body = sample_body(rng, held_out)
        offsets = body.vertices_cm * 170 / body.height_cm - load_body_model().mean_cm
        scores = basis @ offsets.ravel() / (basis**2).sum(axis=1)
        ancestor = np.linalg.norm(population.scores[:, :30] - scores, axis=1).argmin()
        assert population.held_out[ancestor] == held_out


def test_bodies_stand_on_the_floor_and_weigh_what_their_volume_does(held_out_bodies):
    for body in held_out_bodies:
        heights = body.vertices_cm[:, 1]
        assert (heights.min(), heights.max()) == pytest.approx((0, body.height_cm), abs=1e-3)
        litres = trimesh.Trimesh(body.vertices_cm, body.mesh.faces, process=False).volume / 1000
        assert body.weight_kg == pytest.approx(litres, rel=0.12)


def test_the_population_spans_short_to_tall_and_thin_to_obese():
    rng = np.random.default_rng(0)
    bodies = (sample_body(rng) for _ in range(2000))
    people = pd.DataFrame({"height": b.height_cm, "weight": b.weight_kg} for b in bodies)
    assert 140 <= people.height.min() < 143 and 200 < people.height.max() <= 205
    assert (
        15.9 < compute_survey_bmi(people).min() < 17
        and 47 < compute_survey_bmi(people).max() < 50.1
    )


@pytest.mark.parametrize("sex", ["female", "male"])
def test_measurements_match_the_survey_mean_and_std(real_data, sex):
    surveyed = sample_survey_rows(real_data / "tables", sex, 2500, np.random.default_rng(1))
    sampled = measure_sampled_bodies(sex, 300)
    assumed = ["underbust", "waist", "knee", "mid_thigh"]  # neither survey measures these
    for name in sampled.columns.intersection(surveyed.columns).drop(assumed):
        assert sampled[name].mean() == pytest.approx(
            surveyed[name].mean(), abs=surveyed[name].std() / 4
        )
        assert sampled[name].std() == pytest.approx(surveyed[name].std(), rel=0.2)
