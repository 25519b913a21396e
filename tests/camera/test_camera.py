import io
from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest

from anthropometry import camera, synth
from anthropometry.core.silhouette import Silhouette
from anthropometry.core.view import apply_homography
from anthropometry.core.viewpoint import Viewpoint
from anthropometry.geometry.camera import Camera, aim
from anthropometry.geometry.rows import measure_row_widths
from anthropometry.io.photos import build_capture_exif, read_photo
from anthropometry.training.rendered import build_mask_capture


def render_from_height(height_cm, index=0):
    scene = synth.sample_scene(21, index, follows_guide=True)
    lens = aim(scene.body.height_cm, 200, height_cm)
    return synth.render_silhouettes(replace(scene, front=replace(scene.front, camera=lens)), 600)[0]


@pytest.mark.parametrize("lens", [Camera(220, 10, 67, -20), Camera(180, 175, 67, 25)])
def test_levelling_gives_an_upright_board_its_true_shape(lens):
    pinhole = lens.to_pinhole(800)
    corners = pinhole.project(np.array([[-30, 170, 0], [10, 170, 0], [10, 0, 0], [-30, 0, 0.0]]))
    board = cv2.fillPoly(np.zeros((800, 600), np.uint8), [np.rint(corners).astype(np.int32)], 255)
    levelled, to_level = camera.level(board, Viewpoint(-lens.tilt_deg, pinhole.focal_px))
    x, y = apply_homography(to_level, corners).T
    assert np.abs([x[1] - x[0], x[2] - x[3]]) / (y[2] - y[1]) == pytest.approx(40 / 170, rel=1e-6)
    widths = np.count_nonzero(levelled[20:-20] > 127, axis=1)
    assert np.ptp(widths) <= 4


@pytest.mark.parametrize("tilt_deg", [-20, 0, 15])
def test_a_rooms_upright_edges_give_the_pitch(tilt_deg):
    pinhole = Camera(250, 100, 67, tilt_deg, roll_deg=2).to_pinhole(800)
    room = np.full((800, 600, 3), 200, np.uint8)
    for x in (-100, -60, 40, 85):
        post = pinhole.project(np.array([[x, 0, 0], [x + 9, 0, 0], [x + 9, 220, 0], [x, 220, 0.0]]))
        cv2.fillPoly(room, [np.rint(16 * post).astype(np.int32)], (90, 60, 40), cv2.LINE_AA, 4)
    keystone = camera.room_keystone(camera.upright_segments(room, np.zeros((800, 600), np.uint8)))
    pitch_deg = np.degrees(np.arctan(keystone.value * pinhole.focal_px / 800))
    assert pitch_deg == pytest.approx(-tilt_deg, abs=1)


def test_a_bare_wall_gives_no_pitch():
    wall = np.full((800, 600, 3), 200, np.uint8)
    assert camera.room_keystone(camera.upright_segments(wall, wall[..., 0] * 0)) is None


@pytest.mark.parametrize("height_cm", [10, 100, 185])
def test_pitch_from_proportions_is_within_two_std(height_cm):
    for truth in (render_from_height(height_cm, index) for index in range(3)):
        actual = camera.fuse(truth.coverage)
        assert actual.sources == ("body",)
        assert abs(actual.pitch_deg - truth.pitch_deg) < 2 * actual.pitch_deviation_deg < 24


def test_exif_tags_determine_the_viewpoint():
    truth = render_from_height(10)
    tagged = replace(build_mask_capture(truth.coverage, truth.focal_px), pitch_deg=truth.pitch_deg)
    file = io.BytesIO()
    PIL.Image.fromarray(truth.coverage).save(file, "PNG", exif=build_capture_exif(tagged).tobytes())
    actual = camera.find_viewpoint(read_photo(file.getvalue()), Silhouette(truth.coverage))
    assert set(actual.sources) == {"body", "lens", "sensor"}
    assert actual.pitch_deg == pytest.approx(truth.pitch_deg, abs=1)
    assert actual.focal_px == pytest.approx(truth.focal_px, rel=0.04)
    assert actual.pitch_deviation_deg < 2


def test_outlier_keystone_leaves_pitch_within_two_std():
    truth = render_from_height(10)
    actual = camera.fuse(truth.coverage, keystone=camera.Keystone(-0.9, 0.02))
    assert abs(actual.pitch_deg - truth.pitch_deg) < 2 * actual.pitch_deviation_deg


def test_row_widths_distinguish_area_span_core_and_gap():
    coverage = np.zeros((400, 400), np.uint8)
    coverage[:200, 160:240] = coverage[:200, 280:300] = 255  # a trunk and an arm
    coverage[200:, 140:180] = coverage[200:, 220:260] = 255  # two legs
    rows = measure_row_widths(coverage, np.array([[400, 0, 199.5], [0, 400, -0.5]]))
    for row, expected_px in {10: (100, 140, 80, 30), 50: (80, 120, -40, 0)}.items():
        actual = [400 * rows[name][row] for name in ("area", "span", "core", "middle")]
        assert actual == pytest.approx(expected_px, abs=0.5)
