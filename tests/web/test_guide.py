"""The advice on live frames."""

from dataclasses import replace

import numpy as np
import pytest

from anthropometry import pipeline
from anthropometry.web import guide
from anthropometry.web.guide import GuideState, Tilt, compute_advice
from tests.web.swaying import FRAME_INTERVAL_S, make_swaying_frames


@pytest.fixture(scope="module")
def extract_front_view(posed_subject):
    components = pipeline.load_components(pipeline.Options())
    return lambda image: (
        pipeline.preprocess_pair(image, None, posed_subject.person, components).front
    )


@pytest.fixture(scope="module")
def views(posed_subject, extract_front_view):
    return {name: extract_front_view(image) for name, image in posed_subject.images.items()} | {
        "nobody": None
    }


def simulate_frames(role, views, tilt=None, step_s=0.5):
    """Return the advice for each frame, up to the first capture."""
    state, advice_sequence = GuideState(), []
    for view in views:
        advice_sequence.append(advice := compute_advice(role, view, tilt, state, step_s))
        state = advice.state
        if advice.should_capture:
            break
    return advice_sequence


@pytest.mark.parametrize(
    ("role", "stance", "words"),
    [
        ("front", "nobody", "Step back"),
        ("front", "near", "Step back"),
        ("front", "far", "closer"),
        ("front", "aside", "middle"),
        ("front", "arms down", "Arms out"),
        ("front", "feet together", "Feet apart"),
        ("front", "side", "Face the phone"),
        ("side", "front", "Turn side on"),
    ],
)
def test_each_pose_error_gets_its_instruction_and_no_capture(views, role, stance, words):
    advice_sequence = simulate_frames(role, [views[stance]] * 10)
    assert all(words in advice.text and not advice.should_capture for advice in advice_sequence)


def test_an_outline_that_the_result_would_doubt_is_not_called_good(views, monkeypatch):
    """The error is below the gross limit, at which `check_view` flags it."""
    monkeypatch.setattr(guide, "predict_girth_error_cm", lambda view: 2.4)
    texts = [advice.text for advice in simulate_frames("front", [views["front"]] * 30)]
    assert list(dict.fromkeys(texts)) == ["Stand in front of a plain wall.", "Hold still."]


@pytest.mark.parametrize("role", ["front", "side"])
def test_a_held_pose_is_captured_despite_sensor_noise(posed_subject, extract_front_view, role):
    noise = np.random.default_rng(0).normal(0, 4, (4, *posed_subject.images[role].shape))
    frames = (posed_subject.images[role] + noise).clip(0, 255).astype(np.uint8)
    assert [
        advice.should_capture for advice in simulate_frames(role, map(extract_front_view, frames))
    ] == [False] * 3 + [True]


@pytest.mark.parametrize("other", ["a step over", "arms higher", "swaying"])
def test_motion_above_the_threshold_prevents_capture(views, other):
    last = simulate_frames("front", [views["front"], views[other]] * 30)[-1]
    assert (last.text, last.should_capture) == ("Good. Hold still.", other == "swaying")


@pytest.mark.parametrize(
    ("role", "amplitude", "is_captured"),
    [("front", 0.007, True), ("side", 0.014, True), ("front", 0.05, False)],
)
def test_natural_sway_before_a_noisy_camera_is_captured_within_a_period(
    posed_subject, extract_front_view, role, amplitude, is_captured
):
    frames = map(extract_front_view, make_swaying_frames(posed_subject.images[role], amplitude))
    assert simulate_frames(role, frames, step_s=FRAME_INTERVAL_S)[-1].should_capture == is_captured


def test_an_outline_that_flickers_is_not_movement(views):
    flicker = replace(views["a step over"], capture=views["front"].capture)
    assert simulate_frames("front", [views["front"], flicker] * 2)[-1].should_capture


@pytest.mark.parametrize(
    ("tilt", "words"),
    [(Tilt(35, 0), "more upright"), (Tilt(-25, 0), "waist height"), (Tilt(0, -9), "Straighten")],
)
def test_tilt_instructions_take_priority(views, tilt, words):
    assert words in simulate_frames("front", [views["near"]], tilt)[0].text
    assert not simulate_frames("front", [views["front"]] * 10, tilt)[-1].should_capture


def test_only_optional_instructions_time_out(views):
    frame_count = 2 * guide.INSTRUCTION_TIMEOUT_S
    advice_sequence = simulate_frames("front", [views["feet together"]] * frame_count, step_s=1)
    assert advice_sequence[-1].should_capture and len(advice_sequence) > guide.INSTRUCTION_TIMEOUT_S
    assert not any("Good" in advice.text + advice.shutter_text for advice in advice_sequence)
    assert not simulate_frames("front", [views["near"]] * frame_count, step_s=1)[-1].should_capture
    assert not simulate_frames("side", [views["front"]] * frame_count, step_s=1)[-1].should_capture
