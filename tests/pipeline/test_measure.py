import subprocess
import sys
from functools import cache

import cv2
import numpy as np
import pandas as pd
import pytest

import anthropometry
from anthropometry import drawing
from anthropometry.core.estimate import Estimate
from anthropometry.core.measurements import MEASUREMENTS


@pytest.fixture(scope="module")
def demo_subject(demo_directory):
    """The first demo person's photos, height and result."""
    person = pd.read_csv(demo_directory / "roster.csv").iloc[0]
    front, side = (demo_directory / f"{person.id}_{view}.jpg" for view in ("front", "side"))
    height_cm = person.height_cm
    return (
        front,
        side,
        height_cm,
        anthropometry.measure(front, side, height_cm=height_cm, sex=person.sex),
    )


def get_values_cm(result):
    return {name: measurement.value_cm for name, measurement in result.measurements.items()}


def mark_expected_failure(value, reason):
    marker = pytest.mark.xfail(strict=True, raises=AssertionError, reason=reason)
    return pytest.param(value, marks=marker)


@cache
def measure_demo_subject(demo_directory, name):
    person = pd.read_csv(demo_directory / "roster.csv", index_col="id").loc[name]
    photos = (demo_directory / f"{name}_{view}.jpg" for view in ("front", "side"))
    return anthropometry.measure(*photos, height_cm=person.height_cm, sex=person.sex)


@pytest.mark.parametrize("name", ["p001", "p002", "p003", "p004", "p005"])
def test_the_demo_people_are_measured_from_their_photos(demo_directory, name):
    result = measure_demo_subject(demo_directory, name)
    assert (result.status, tuple(result.measurements)) == ("ok", MEASUREMENTS), result.message
    assert result.size


@pytest.mark.parametrize(
    "name",
    [mark_expected_failure("p001", "the chest is 5 cm large"), "p002", "p003", "p004", "p005"],
)
def test_the_demo_people_are_within_4_cm_of_their_tape(demo_directory, name):
    tape = pd.read_csv(demo_directory / "tape.csv", index_col="id").loc[name]
    result = measure_demo_subject(demo_directory, name)
    for girth in ("chest", "waist", "hip"):
        assert result[girth].value_cm == pytest.approx(tape[f"{girth}_cm"], abs=4)


@pytest.mark.parametrize("columns", [["height_cm", "sex"], ["height_cm", "weight_kg", "sex"]])
def test_the_intervals_hold_for_an_outline_that_moves_a_girth(demo_directory, columns):
    person = pd.read_csv(demo_directory / "roster.csv", index_col="id").loc["p006"]
    tape = pd.read_csv(demo_directory / "tape.csv", index_col="id").loc["p006"]
    photos = [demo_directory / f"p006_{view}.jpg" for view in ("front", "side")]
    result = anthropometry.measure(*photos, **person[columns])
    for name in ("chest", "waist", "hip"):
        assert result[name].low_cm < tape[f"{name}_cm"] < result[name].high_cm


def test_swapped_views_are_corrected(demo_subject):
    front, side, height_cm, _ = demo_subject
    swapped = anthropometry.measure(side, front, height_cm=height_cm)
    assert get_values_cm(swapped) == get_values_cm(
        anthropometry.measure(front, side, height_cm=height_cm)
    )
    assert "views_swapped" in [flag.code for flag in swapped.flags]


def test_arrays_are_accepted_and_the_side_may_face_either_way(demo_subject):
    *paths, height_cm, result = demo_subject
    front, side = (cv2.imread(str(path))[..., ::-1] for path in paths)
    mirrored = anthropometry.measure(
        front, side[:, ::-1], height_cm=height_cm, sex=result.person.sex
    )
    assert {mirrored.side.landmarks.facing, result.side.landmarks.facing} == {"left", "right"}
    assert get_values_cm(mirrored) == pytest.approx(get_values_cm(result), abs=1.5)


def test_a_front_photo_alone_is_flagged(demo_subject):
    front, _, height_cm, pair_result = demo_subject
    front_result = anthropometry.measure(front, height_cm=height_cm, sex=pair_result.person.sex)
    assert "front_only" in [flag.code for flag in front_result.flags]
    assert (
        front_result["waist"].high_cm - front_result["waist"].low_cm
        > pair_result["waist"].high_cm - pair_result["waist"].low_cm
    )


@pytest.mark.parametrize("photo", [b"", b"no picture", np.full((600, 400, 3), 128, np.uint8)])
def test_a_bad_photo_is_left_out_with_its_cause(demo_subject, photo):
    front, side, *_ = demo_subject
    result = anthropometry.measure(front, photo, height_cm=170)
    assert (result.status, result.basis) == ("review", "front")
    assert result.measurements == anthropometry.measure(front, height_cm=170).measurements
    assert "side photo" in result.message.lower() and result.flags[0].views == ("side",)
    result = anthropometry.measure(photo, side, height_cm=170)
    assert (result.status, result.measurements, result.size) == ("failed", {}, None)
    assert "front photo" in result.message.lower()


@pytest.mark.parametrize(
    "invalid",
    [
        {"height_cm": 17},
        {"height_cm": float("nan")},
        {"weight_kg": -3},
        {"sex": "?"},
        {"model": "none.npz"},
    ],
)
def test_an_invalid_argument_is_rejected(demo_subject, invalid):
    with pytest.raises(anthropometry.InputError):
        anthropometry.measure(*demo_subject[:2], **{"height_cm": 170} | invalid)


def test_a_custom_estimator_is_accepted(demo_subject):
    class ChordEstimator:
        name = "ruler"

        def estimate(self, front, side, person):
            return Estimate({"hip": 3 * front.chord_cm("hip")}, np.empty(0), {"hip": 5})

    result = anthropometry.measure(
        *demo_subject[:2], height_cm=demo_subject[2], method=ChordEstimator()
    )
    assert (result.method, list(result.measurements)) == ("ruler", ["hip"])


def test_every_step_draws_itself(demo_subject):
    result = demo_subject[-1]
    view = result.front
    for value in (result, view, view.capture, view.silhouette, view.parts, view.landmarks):
        image = cv2.imdecode(np.frombuffer(value._repr_png_(), np.uint8), cv2.IMREAD_COLOR)
        assert np.array_equal(image[..., ::-1], drawing.draw(value))
        assert image.std() > 10


def test_the_default_path_loads_no_heavy_library(demo_subject):
    code = "import sys, anthropometry as a; a.measure(*sys.argv[1:], height_cm=170)"
    code += "; print(*sys.modules)"
    process = subprocess.run(
        [sys.executable, "-c", code, *demo_subject[:2]], capture_output=True, check=True
    )
    assert not {b"torch", b"sklearn", b"pandas", b"matplotlib"} & set(process.stdout.split())
