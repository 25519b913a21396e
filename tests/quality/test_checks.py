import re
from dataclasses import replace
from itertools import permutations

import cv2
import numpy as np
import pytest

from anthropometry import synth
from anthropometry.core.capture import Person
from anthropometry.core.distribution import Marginal, MeasurementDistribution
from anthropometry.core.measurements import MEASUREMENTS
from anthropometry.core.silhouette import Silhouette
from anthropometry.estimators import given_photos
from anthropometry.landmarks import analyse
from anthropometry.pipeline import Options, measure_pair
from anthropometry.quality import check_estimate, check_person, check_views, definitions
from anthropometry.training.rendered import build_mask_capture
from benchmarks.mishaps import (
    PHOTO_ERROR_CASES,
    SILHOUETTE_ERROR_CASES,
    CaptureErrorCase,
    collect_flag_codes,
    memoise_renderer,
)

SEED = 7
SCENES = [synth.sample_scene(SEED, index, follows_guide=True) for index in range(300)]
CHECK_DEFINITIONS = [
    definition
    for definition in vars(definitions).values()
    if isinstance(definition, definitions.CheckDefinition)
]
NO_CAPTURE_ERROR = CaptureErrorCase("")


def compute_bmi(scene):
    return scene.body.weight_kg / (scene.body.height_cm / 100) ** 2


def get_flag_codes(result):
    return {flag.code for flag in result.flags}


def render_masks(scene):
    """Render both masks, with the arms clear of even the widest body."""
    scene = CaptureErrorCase("", stance={"arms_out": (35, 35)}).build_scene(scene)
    return [view.coverage for view in synth.render_silhouettes(scene)]


def measure(front, side, person):
    return measure_pair(front, side, person, Options())


@pytest.fixture(scope="module")
def renderers():
    return [memoise_renderer(synth.render_silhouettes) for _ in range(5)]


@pytest.fixture(scope="module")
def valid_pair():
    return *render_masks(SCENES[0]), SCENES[0].person


@pytest.mark.parametrize(
    "name", [n for n in SILHOUETTE_ERROR_CASES if not re.search("no weight|hat", n)]
)
def test_capture_error_is_flagged_for_most_people(name, renderers):
    capture_error = SILHOUETTE_ERROR_CASES[name]
    results = [
        capture_error.measure(*arguments) for arguments in zip(SCENES, renderers, strict=False)
    ]
    assert sum(capture_error.code in collect_flag_codes(result) for result in results) >= 3
    if capture_error.code not in {*definitions.COMPENSATED_CODES, "photo_turned"}:
        assert sum(result.status == "ok" for result in results) <= 1
        return
    covered = [  # these may be `ok`, so their intervals must hold
        result[name].low_cm <= synth.true_measurements(scene)[name] <= result[name].high_cm
        for scene, result in zip(SCENES, results, strict=False)
        for name in ("chest", "waist", "hip")
    ]
    assert np.mean(covered) >= 0.8


def test_hat_is_flagged_or_compensated_in_the_scale():
    hat = SILHOUETTE_ERROR_CASES["woolly hat on full hair"]
    for scene in SCENES[:8]:
        result = hat.measure(scene, synth.render_silhouettes)
        true = synth.render_silhouettes(hat.build_scene(scene))[0].landmarks_px
        ends = [true["head_top"], (true["sole_left"] + true["sole_right"]) / 2]
        true_px = np.linalg.norm(np.subtract(*result.front.level_points(np.array(ends))))
        assert (
            hat.code in collect_flag_codes(result)
            or abs(result.front.height_px / true_px - 1) < 0.015
        )


def test_tall_hat_is_flagged(valid_pair):
    front, side, person = valid_pair
    front = np.pad(front, ((200, 0), (0, 0)))
    _, top, _, height = cv2.boundingRect(front)
    x = round(np.flatnonzero(front[top + 10]).mean())
    cv2.ellipse(front, (x, top), (height // 22, height // 13), 0, 0, 360, 255, -1)
    assert "high_hair_or_hat" in collect_flag_codes(measure(front, side, person))


@pytest.mark.parametrize("name", PHOTO_ERROR_CASES)
def test_a_bad_photo_is_never_ok(name):
    capture_error = PHOTO_ERROR_CASES[name]
    result = capture_error.measure(SCENES[0])
    assert result.status != "ok"
    assert capture_error.code in get_flag_codes(result)


def test_most_who_follow_the_guide_are_ok():
    results = [NO_CAPTURE_ERROR.measure(scene, synth.render_silhouettes) for scene in SCENES[:30]]
    assert sum(result.status == "ok" for result in results) >= 27


@pytest.mark.parametrize("has_weight_and_sex", [True, False])
@pytest.mark.parametrize("extremum", [min, max])
@pytest.mark.parametrize(
    "sort_key", [compute_bmi, lambda s: s.body.height_cm, lambda s: s.body.muscle]
)
def test_unusual_adults_are_ok(sort_key, extremum, has_weight_and_sex):
    scene = extremum(SCENES, key=sort_key)
    person = scene.person if has_weight_and_sex else Person(scene.body.height_cm)
    result = measure(*render_masks(scene), person)
    assert (result.status, result.basis) == ("ok", "front+side")


@pytest.mark.parametrize("skin_tone", [0, 1])
def test_photos_are_ok_at_any_skin_tone(skin_tone):
    assert CaptureErrorCase("", outfit={"skin_tone": skin_tone}).measure(SCENES[0]).flags == ()


def test_a_silhouette_cropped_tight_is_ok(valid_pair):
    def crop_tightly(mask):
        left, top, width, height = cv2.boundingRect(mask)
        return mask[top : top + height, left : left + width].copy()

    front, side, person = valid_pair
    assert measure(crop_tightly(front), crop_tightly(side), person).flags == ()


def test_a_side_view_may_lose_its_near_foot(valid_pair):
    front, side, person = valid_pair
    _, top, _, height = cv2.boundingRect(side)
    assert measure(front, side[: top + round(0.97 * height)], person).flags == ()


def test_front_only_flag_affects_no_measurement(valid_pair):
    front, _, person = valid_pair
    (flag,) = measure(front, None, person).flags
    assert (flag.code, flag.status, flag.affects) == ("front_only", "ok", ())


def test_the_same_photo_twice_counts_once_at_most(valid_pair):
    front, side, person = valid_pair
    fronts, sides = measure(front, front, person), measure(side, side, person)
    assert (get_flag_codes(fronts), fronts.basis) == ({"two_fronts", "side_left_out"}, "front")
    assert (get_flag_codes(sides), sides.basis) == ({"two_sides", "roster_only"}, "roster")
    assert fronts.status == sides.status == "review"


def test_views_of_a_thin_and_a_large_person_are_not_one_person():
    by_bmi = sorted(SCENES, key=compute_bmi)
    for front_scene, side_scene in permutations([by_bmi[30], by_bmi[-15]]):
        result = measure(
            render_masks(front_scene)[0],
            render_masks(side_scene)[1],
            Person(front_scene.body.height_cm),
        )
        assert "different_people" in get_flag_codes(result)


def test_height_mismatch_is_flagged_without_a_weight(valid_pair):
    front, side, person = valid_pair
    assert "height_mismatch" in get_flag_codes(measure(front, side, Person(person.height_cm + 42)))


OBJECT_POLYGONS = {  # corners, as x and y in turn, in tens of pixels
    "blob": "20 10 38 15 33 40 42 70 18 72 26 42",
    "chair": "15 10 19 10 19 42 45 42 45 75 42 75 42 47 19 47 19 75 15 75",
    "cat": "23 15 27 20 33 20 37 15 38 30 34 34 45 60 54 56 47 72 19 72 25 34 22 30",
    "lamp": "24 6 36 6 40 22 31 22 31 72 38 76 22 76 29 72 29 22 20 22",
}


@pytest.mark.parametrize("name", OBJECT_POLYGONS)
def test_non_person_object_is_left_out(name, valid_pair):
    corners = 10 * np.array(OBJECT_POLYGONS[name].split(), int).reshape(-1, 2)
    object_mask = cv2.fillPoly(np.zeros((800, 600), np.uint8), [corners], 255)
    front, side, person = valid_pair
    assert measure(object_mask, side, Person(person.height_cm)).status == "failed"
    results = measure(object_mask, side, person), measure(front, object_mask, person)
    assert [(r.status, r.basis) for r in results] == [("review", "roster"), ("review", "front")]


def test_doubt_widens_the_intervals_and_is_flagged_only_if_gross(valid_pair):
    front, side, person = valid_pair

    def analyse_with_doubt(mask, width_px):
        kernel = np.ones((width_px, width_px), np.uint8)
        doubt = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, kernel) / np.float32(510)
        return analyse(build_mask_capture(mask), Silhouette(mask, doubt), person.height_cm)

    sure, doubtful = ([analyse_with_doubt(m, width) for m in (front, side)] for width in (2, 121))
    assert check_views(*sure) == check_views(*doubtful) == []
    stds = [given_photos(*v, person.height_cm).deviations["chest"] for v in (sure, doubtful)]
    assert stds[0] < stds[1]
    x, y = sure[1].landmarks["waist"].astype(int).tolist()
    radius_px = round(0.08 * sure[1].height_px)
    with_chair = cv2.circle(side.copy(), (x + radius_px, y), radius_px, 255, cv2.FILLED)
    flags = check_views(sure[0], analyse_with_doubt(with_chair, 121))
    assert ("uncertain_outline", ("side",)) in [(flag.code, flag.views) for flag in flags]


def test_an_arm_ahead_of_the_belly_is_named():
    def is_named(scene, forward_deg):
        stance = replace(scene.side.stance, arms_forward=(forward_deg,) * 2, elbows=(10, 10))
        masks = render_masks(replace(scene, side=replace(scene.side, stance=stance)))
        return "arm_forward" in collect_flag_codes(measure(*masks, scene.person))

    assert sum(is_named(scene, 22) for scene in SCENES[:4]) >= 3
    assert not any(is_named(scene, -3) for scene in SCENES[:4])


def test_a_message_names_its_photo_and_marks_what_it_affects():
    result = SILHOUETTE_ERROR_CASES["legs together"].measure(SCENES[0], synth.render_silhouettes)
    (flag,) = check_views(result.front, result.side)
    assert flag.message.startswith("Front photo: ")
    assert "thigh" in flag.affects and "chest" not in flag.affects


def test_only_adults_pass(valid_pair):
    *_, person = valid_pair
    assert check_person(replace(person, age=18)) == check_person(person) == []
    assert check_person(replace(person, age=17.9))[0].status == "failed"


def test_a_girth_that_no_adult_has_is_reviewed(valid_pair):
    result = measure(*valid_pair)
    adult, child = (MeasurementDistribution({"hip": Marginal(cm, 1.0)}) for cm in (100, 70))
    assert check_estimate(adult, result.person) == []
    assert check_estimate(child, result.person)[0].code == "unusual_body"


@pytest.mark.parametrize("definition", CHECK_DEFINITIONS, ids=lambda definition: definition.code)
def test_each_check_is_documented_and_its_message_has_no_digits(definition, pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "checks.md").read_text()
    assert f"| `{definition.code}` |" in manual
    assert not re.search(r"\d", definition.make_flag("review").message)
    assert set(definition.affects) <= set(MEASUREMENTS)
