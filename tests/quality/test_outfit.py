from dataclasses import replace

import numpy as np
import pytest

import anthropometry
from anthropometry.io import read_photo
from anthropometry.landmarks import analyse
from anthropometry.quality.outfit import check_outfit
from anthropometry.segmentation import find_silhouette, get_segmenter

IDS = ("p001", "p002", "p003", "p004")


@pytest.fixture(scope="module")
def views(demo_directory):
    """The demo photos, with their ground-truth outlines."""

    def load_view(name):
        mask = read_photo(demo_directory / "masks" / f"{name}.png")
        return analyse(
            read_photo(demo_directory / f"{name}.jpg"), find_silhouette(mask, get_segmenter()), 170
        )

    return {id_: (load_view(f"{id_}_front"), load_view(f"{id_}_side")) for id_ in IDS}


@pytest.mark.parametrize("gain", [1, 0.4, 2.5, (1.7, 1.5, 1.3)])
def test_one_person_passes_under_another_exposure(views, gain):
    for front, side in views.values():
        image = (side.capture.image * np.power(gain, 1 / 2.2)).clip(0, 255).astype(np.uint8)
        assert check_outfit(front, replace(side, capture=replace(side.capture, image=image))) == []


def test_rows_that_are_shifted_by_one_are_flagged(views):
    for front_id, side_id in zip(IDS, IDS[1:] + IDS[:1], strict=True):
        assert [flag.status for flag in check_outfit(views[front_id][0], views[side_id][1])] == [
            "review"
        ]


def test_measure_compares_outfits_of_photos_but_not_of_masks(demo_directory):
    def get_flag_codes(side):
        result = anthropometry.measure(demo_directory / "p001_front.jpg", side, height_cm=175)
        return [flag.code for flag in result.flags]

    assert "different_clothes" in get_flag_codes(demo_directory / "p003_side.jpg")
    assert "different_clothes" not in get_flag_codes(demo_directory / "masks" / "p001_side.png")
