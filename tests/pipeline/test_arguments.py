import io
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import PIL.Image
import pytest

import anthropometry
from anthropometry.io import read_photo
from anthropometry.segmentation import find_silhouette


@pytest.fixture(scope="module")
def front(rendered_silhouettes):
    return rendered_silhouettes / "p001_front.png"


def test_the_package_shows_its_names_with_their_docstrings():
    names = (
        "measure measure_folder Person Result Estimate Silhouette Estimator Segmenter InputError"
        " calibrate evaluate LandmarkFinder"
    )
    assert set(names.split()) == set(anthropometry.__all__) <= set(dir(anthropometry))
    assert all(getattr(anthropometry, name).__doc__ for name in names.split())


def test_every_kind_of_photo_and_of_empty_cell_gives_the_same_result(front):
    expected = anthropometry.measure(front, height_cm=170)
    assert expected.measurements
    unrewound_buffer = io.BytesIO()
    unrewound_buffer.write(front.read_bytes())
    with front.open("rb") as file, PIL.Image.open(front) as image:
        for photo, empty in ((file, math.nan), (image, pd.NA), (unrewound_buffer, "")):
            cells = dict.fromkeys(["weight_kg", "sex", "age", "model", "chart", "fit"], empty)
            cells["tape_cm"] = {"waist": empty}
            assert anthropometry.measure(photo, empty, height_cm=170, **cells) == expected


def test_tape_values_reach_the_person(front):
    result = anthropometry.measure(front, height_cm=170, tape_cm={"Waist": 84, "hips": "40 in"})
    assert result.person.tape_cm == {"waist": 84, "hip": 101.6}


@pytest.mark.parametrize(
    "invalid",
    [
        {"front": None},
        {"front": 7},
        {"front": io.StringIO("text")},
        {"side": [1, 2]},
        {"height_cm": None},
        {"height_cm": True},
        {"age": 500},
        {"age": "old"},
        {"sex": 1},
        {"tape_cm": 84},
        {"tape_cm": {"wasit": 84}},
        {"tape_cm": {"waist": 0}},
        {"method": 3},
        {"method": "guess"},
        {"segmenter": len},
        {"model": 3},
        {"chart": 3},
        {"background": "none.jpg"},
    ],
    ids=lambda invalid: next(iter(invalid)),
)
def test_measure_rejects_invalid_arguments(front, invalid):
    with pytest.raises(anthropometry.InputError):
        anthropometry.measure(**{"front": front, "height_cm": 170} | invalid)


@pytest.mark.parametrize(
    "invalid",
    [
        {"folder": None},
        {"roster": 3},
        {"jobs": "2"},
        {"jobs": 0},
        {"keep": 3},
        {"units": ["cm"]},
        {"id_column": 0},
        {"scheduler": 8786},
        {"methd": "deep"},
    ],
    ids=str,
)
def test_measure_folder_rejects_invalid_arguments(silhouette_directory, invalid):
    with pytest.raises(anthropometry.InputError):
        anthropometry.measure_folder(**{"folder": silhouette_directory} | invalid)


class ConstantSegmenter:
    def __init__(self, mask):
        self.mask = mask

    def segment(self, capture):
        return self.mask


@pytest.fixture(scope="module")
def photo_and_mask(demo_directory):
    mask = read_photo(demo_directory / "masks" / "p001_front.png").cutout > 127
    return read_photo(demo_directory / "p001_front.jpg"), mask


@pytest.mark.parametrize(
    ("outside", "inside"),
    [(False, True), (0.1, 0.9), (np.uint8(0), np.uint8(1)), (np.uint8(0), np.uint8(255))],
)
def test_a_segmenter_may_return_a_plain_mask(photo_and_mask, outside, inside):
    photo, mask = photo_and_mask
    silhouette = find_silhouette(photo, ConstantSegmenter(np.where(mask, inside, outside)))
    assert np.array_equal(silhouette.mask, mask)
    assert silhouette.coverage.sum() / 255 == pytest.approx(mask.sum(), rel=0.002)


def test_an_invalid_mask_is_rejected(photo_and_mask):
    photo, mask = photo_and_mask
    for invalid in (None, mask[::2, ::2], np.where(mask, 4.0, -4.0)):
        with pytest.raises(anthropometry.InputError, match="mask"):
            find_silhouette(photo, ConstantSegmenter(invalid))


def test_the_library_leaves_the_process_as_it_was(front):
    script = """
import sys, PIL.Image
limit = PIL.Image.MAX_IMAGE_PIXELS
sys.addaudithook(lambda event, args: event == "ctypes.dlsym" and print(args[1]))
import anthropometry
anthropometry.measure(sys.argv[1], height_cm=170)
assert PIL.Image.MAX_IMAGE_PIXELS == limit
"""
    assert "mallopt" not in subprocess.check_output(
        [sys.executable, "-c", script, front], text=True
    )
