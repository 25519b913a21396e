"""The contract that every segmenter satisfies."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from anthropometry.core.errors import InputError
from anthropometry.io.photos import read_photo
from anthropometry.segmentation import find_silhouette, get_segmenter
from anthropometry.segmentation.morphology import iou


@pytest.fixture(scope="module", params=["auto", "learned", "network", "canny", "graphcut", "pose"])
def segmenter(request):
    if request.param != "pose":
        return get_segmenter(request.param)
    if "ANTHROPOMETRY_POSE_MODEL" not in os.environ:
        pytest.skip("no pose network: set ANTHROPOMETRY_POSE_MODEL")
    return get_segmenter("pose", Path(os.environ["ANTHROPOMETRY_POSE_MODEL"]))


@pytest.fixture(scope="module")
def plain_capture(front):
    """The person composited on a plain blue background."""
    alpha = front.coverage[..., None] / 255
    return read_photo((alpha * front.image + (1 - alpha) * (150, 210, 255)).astype(np.uint8))


def test_it_finds_a_person_before_a_plain_screen(segmenter, plain_capture, front):
    silhouette = segmenter.segment(plain_capture)
    assert silhouette.coverage.dtype == np.uint8
    assert iou(silhouette.mask, front.mask) > 0.85
    assert silhouette.second_person == 0
    assert silhouette.doubt is None or 0 <= silhouette.doubt.min() <= silhouette.doubt.max() <= 1


def test_it_is_deterministic_and_does_not_mutate_the_image(segmenter, plain_capture):
    original = plain_capture.image.copy()
    assert (
        segmenter.segment(plain_capture).coverage == segmenter.segment(plain_capture).coverage
    ).all()
    assert (plain_capture.image == original).all()


def test_strokes_are_hard_constraints(segmenter, plain_capture, front):
    hints = np.zeros(front.mask.shape, np.int8)
    x, y = front.landmarks_px["knee_left"].astype(int)
    hints[y, x : x + 70], hints[y + 60, x - 5 : x + 40] = 1, -1
    mask = segmenter.segment(replace(plain_capture, hints=hints)).mask
    assert mask[hints > 0].all() and not mask[hints < 0].any()


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 3), (40, 30), (300, 2000)])
@pytest.mark.parametrize("has_guidance", [False, True])
def test_mask_shape_matches_any_image_shape(segmenter, shape, has_guidance):
    rng = np.random.default_rng(0)
    capture = read_photo(rng.integers(0, 256, (*shape, 3), dtype=np.uint8))
    if has_guidance:
        capture = replace(capture, background=capture.image, hints=np.ones(shape, np.int8))
    assert segmenter.segment(capture).coverage.shape == shape


def test_input_mask_bypasses_segmentation(segmenter, front):
    silhouette = find_silhouette(read_photo(~front.mask * np.uint8(255)), segmenter)
    assert iou(silhouette.mask, front.mask) > 0.999


@pytest.mark.parametrize(
    ("name", "model", "cause"),
    [
        ("magic", None, "no segmenter"),
        ("pose", None, "needs --segmenter-model"),
        ("pose", Path(__file__), "cannot be read"),
        ("learned", Path(__file__), "not an anthropometry model"),
        ("canny", Path(__file__), "takes no model"),
    ],
)
def test_invalid_name_or_model_raises_input_error(name, model, cause):
    with pytest.raises(InputError, match=cause):
        get_segmenter(name, model)
