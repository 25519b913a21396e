import numpy as np
import pytest
from click.testing import CliRunner

import anthropometry
from anthropometry import synth
from anthropometry.body.population import HEIGHT_RANGE_CM
from anthropometry.commands import main
from anthropometry.core.result import CONTRADICTION_CODES
from anthropometry.estimators.plausibility import compute_plausibility_scores
from anthropometry.io import read_photo
from anthropometry.models import using_models
from anthropometry.quality.person import ADULT_RANGES_CM
from anthropometry.quality.plausibility import SCORE_CHECKS
from anthropometry.synth.poses import make_posed_scene
from anthropometry.training.input_errors import add_pregnancy_bump, stretch_image

HEIGHTS_CM = {"p003": 168.9, "p004": 181.0, "p005": 167.9}


@pytest.fixture(scope="module")
def read_pair(demo_directory):
    def read_images(subject_id, pattern="masks/{}_{}.png"):
        paths = (demo_directory / pattern.format(subject_id, role) for role in ("front", "side"))
        return [read_photo(path).image for path in paths]

    return read_images


@pytest.fixture(scope="module")
def clean_result(read_pair):
    return anthropometry.measure(*read_pair("p003"), height_cm=HEIGHTS_CM["p003"])


def get_contradictions(result):
    return {flag.code for flag in result.flags if flag.status != "ok"} & CONTRADICTION_CODES


def test_correct_inputs_are_ok(clean_result):
    assert clean_result.flags == ()


@pytest.mark.parametrize(("subject_id", "factor"), [("p004", 0.75), ("p004", 0.87), ("p003", 1.15)])
def test_stretched_photos_are_flagged(read_pair, subject_id, factor):
    photos = [stretch_image(image, factor) for image in read_pair(subject_id, "{}_{}.jpg")]
    result = anthropometry.measure(*photos, height_cm=HEIGHTS_CM[subject_id])
    assert "stretched" in get_contradictions(result)


def test_stretched_front_alone_is_flagged(read_pair):
    front = stretch_image(read_pair("p004")[0], 0.75)
    assert "stretched" in get_contradictions(anthropometry.measure(front, height_cm=181))


def test_views_of_two_people_are_flagged(read_pair):
    front, side = read_pair("p003")[0], read_pair("p005")[1]
    result = anthropometry.measure(front, side, height_cm=HEIGHTS_CM["p003"])
    assert get_contradictions(result) == {"different_people"}


def test_wrong_height_is_flagged_unless_the_weight_agrees_with_it(read_pair):
    photos = read_pair("p004", "{}_{}.jpg")
    result = anthropometry.measure(*photos, height_cm=155.7)
    assert get_contradictions(result) == {"height_mismatch"}
    scaled_weight_kg = 95.4 * (155.7 / 181) ** 3
    result = anthropometry.measure(*photos, height_cm=155.7, weight_kg=scaled_weight_kg)
    assert get_contradictions(result) == set()


@pytest.mark.parametrize("weight_kg", [None, 64.2 + 11])
def test_pregnancy_is_flagged_without_being_named(clean_result, weight_kg):
    front, side = clean_result.front, clean_result.side
    pregnant = add_pregnancy_bump(side.silhouette.coverage, side.landmarks, protrusion=0.05)
    result = anthropometry.measure(
        front.capture, pregnant, height_cm=HEIGHTS_CM["p003"], weight_kg=weight_kg
    )
    assert "unusual_body" in get_contradictions(result)
    assert not any("pregnan" in flag.message for flag in result.flags)


def test_height_outside_the_training_population_is_flagged(read_pair):
    assert ADULT_RANGES_CM["height"] == HEIGHT_RANGE_CM
    result = anthropometry.measure(*read_pair("p002"), height_cm=139, weight_kg=35)
    assert get_contradictions(result) == {"unusual_body"}


EXCEEDS_MISMATCH_LIMIT = pytest.mark.xfail(
    strict=True, raises=AssertionError, reason="the mismatch score is 3.2; the limit is 3.0"
)


@pytest.mark.parametrize("index", [0, 1, pytest.param(2, marks=EXCEEDS_MISMATCH_LIMIT)])
def test_hands_on_hips_are_not_taken_for_a_wrong_input(index):
    scene = make_posed_scene("hands_on_hips", seed=9, index=index)
    masks = [view.coverage for view in synth.render_silhouettes(scene, 720)]
    result = anthropometry.measure(*masks, height_cm=scene.body.height_cm)
    assert result.basis == "front+side" and get_contradictions(result) == set()


def test_real_photos_are_not_flagged(real_data):
    images = real_data / "indoor" / "images"
    photos = images / "office_front.jpg", images / "office_side.jpg"
    assert get_contradictions(anthropometry.measure(*photos, height_cm=175)) == set()


def test_trained_model_gives_every_score(clean_result, tmp_path):
    views = clean_result.front, clean_result.side
    shipped_scores = compute_plausibility_scores(*views, 170)
    arguments = ["train", "plausibility", "-n", "10", "--jobs", "1", "-o", str(tmp_path)]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    with using_models(tmp_path):
        scores = compute_plausibility_scores(*views, 170)
    assert scores.keys() == SCORE_CHECKS.keys() and scores != shipped_scores
    assert np.isfinite([*scores.values()]).all()
