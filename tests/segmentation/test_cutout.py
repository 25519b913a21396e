import cv2
import numpy as np
import pytest

from anthropometry.core.capture import Capture
from anthropometry.io.photos import read_photo
from anthropometry.segmentation.cutout import ready_silhouette


@pytest.fixture
def hands_on_hips():
    mask = np.zeros((400, 400), np.uint8)
    cv2.circle(mask, (100, 45), 25, 255, cv2.FILLED)
    cv2.rectangle(mask, (70, 70), (130, 220), 255, cv2.FILLED)
    for side in (-1, 1):
        limbs = np.int32([(20, 380), (18, 210), (70, 145), (25, 80)]) * (side, 1) + (100, 0)
        cv2.polylines(mask, [limbs], False, 255, 16)
    return mask


def extract_silhouette(cutout):
    return ready_silhouette(Capture(np.dstack([cutout] * 3), cutout.shape[::-1], cutout=cutout))


@pytest.mark.parametrize("dark_figure", [False, True])
def test_mask_defects_are_removed_and_arm_gaps_are_preserved(hands_on_hips, dark_figure):
    corrupted = hands_on_hips.copy()
    corrupted[150:156, 95:102], corrupted[10:14, 300:305] = 0, 255
    image = 255 - corrupted if dark_figure else corrupted
    original = image.copy()
    silhouette = ready_silhouette(read_photo(image))
    assert (silhouette.coverage == hands_on_hips).all()
    assert not silhouette.mask[145, 145]
    assert silhouette.second_person < 0.01
    assert (image == original).all()


def test_a_second_figure_is_reported_and_left_out(hands_on_hips):
    both = hands_on_hips.copy()
    both[100:, 230:380] = cv2.resize(hands_on_hips[:, :200], (150, 300), interpolation=0)
    silhouette = extract_silhouette(both)
    assert silhouette.second_person == pytest.approx(0.75**2, abs=0.03)
    assert (silhouette.coverage == hands_on_hips).all()


def test_a_soft_edge_is_kept(hands_on_hips):
    soft = cv2.blur(hands_on_hips, (3, 3))
    assert (extract_silhouette(soft).coverage == soft).all()


def test_a_round_crop_or_a_blank_is_no_person():
    blank = np.zeros((300, 300), np.uint8)
    assert extract_silhouette(blank) is None
    assert extract_silhouette(cv2.circle(blank, (150, 150), 140, 255, cv2.FILLED)) is None
