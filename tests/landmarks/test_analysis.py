from dataclasses import replace

import cv2
import numpy as np
import pytest

from anthropometry import synth
from anthropometry.core.anatomy import LANDMARKS, Part, mirror_name
from anthropometry.core.errors import CaptureError
from anthropometry.core.silhouette import Silhouette
from anthropometry.geometry.chords import compute_chords
from anthropometry.geometry.curves import compute_path_length
from anthropometry.geometry.ellipse import ellipse_perimeter
from anthropometry.landmarks import analyse, trace_outline
from anthropometry.training.rendered import build_mask_capture


def analyse_coverage(coverage, height_cm=170):
    return analyse(
        build_mask_capture(coverage), Silhouette(np.ascontiguousarray(coverage)), height_cm
    )


def compute_mean_error(view, truth):
    distances = [
        np.linalg.norm(view.landmarks[name] - truth.landmarks_px[name]) for name in LANDMARKS
    ]
    return np.mean(distances) / view.height_px


@pytest.fixture(scope="module")
def scene():
    return synth.sample_scene(7, 0, follows_guide=True)


def test_a_drawn_ellipse_is_traced_to_a_fraction_of_a_pixel():
    y, x = (np.mgrid[:1600, :2400] + 0.5) / 8 - 0.5
    fine = np.uint8(255) * (((x - 150.3) / 120.4) ** 2 + ((y - 99.6) / 70.2) ** 2 < 1)
    outline = trace_outline(Silhouette(cv2.resize(fine, (300, 200), interpolation=cv2.INTER_AREA)))
    ends = compute_chords(outline, np.array([[150.3, 99.6]] * 2), np.eye(2))
    width, depth = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    assert (width, depth) == pytest.approx((240.8, 140.4), abs=0.2)
    traced = compute_path_length(np.vstack([outline[0], outline[0][:1]]))
    assert traced == pytest.approx(ellipse_perimeter(240.8, 140.4), rel=0.005)


def test_an_enclosed_gap_is_part_of_the_outline():
    coverage = np.zeros((200, 200), np.uint8)
    coverage[20:180, 40:160] = 255
    coverage[50:150, 60:70] = 0
    ends = compute_chords(
        trace_outline(Silhouette(coverage)), np.array([[100.0, 100]]), np.eye(2)[:1]
    )
    assert ends[0, :, 0] == pytest.approx((69.5, 159.5), abs=0.1)


def test_empty_silhouette_raises_capture_error():
    with pytest.raises(CaptureError, match="Nobody"):
        analyse_coverage(np.zeros((100, 80), np.uint8))


@pytest.mark.parametrize("index", range(6))
def test_landmarks_and_facing_match_the_rendered_truth(index):
    for truth in synth.render_silhouettes(synth.sample_scene(7, index, follows_guide=True)):
        view = analyse_coverage(truth.coverage)
        assert view.landmarks.facing == truth.facing
        assert compute_mean_error(view, truth) < 0.02


@pytest.mark.parametrize("arms_out", [(12, 12), (25, 60), (65, 65)])
def test_the_angle_of_the_arms_does_not_matter(scene, arms_out):
    camera = replace(scene.front.camera, aspect=4 / 3)
    stance = replace(scene.front.stance, arms_out=arms_out)
    posed = replace(scene, front=replace(scene.front, stance=stance, camera=camera))
    truth = synth.render_silhouettes(posed)[0]
    view = analyse_coverage(truth.coverage)
    assert compute_mean_error(view, truth) < 0.015
    rows, columns = np.nonzero(truth.parts)
    labels = view.parts.at(np.column_stack([columns, rows]))
    for part in list(Part)[1:]:
        assert (labels[truth.parts[rows, columns] == part] == part).mean() > 0.7


@pytest.mark.parametrize("degrees", [2, 6])
def test_an_arm_against_the_body_is_left_out_of_the_waist(scene, degrees):
    def measure_waist_cm(degrees):
        stance = replace(scene.front.stance, arms_out=(degrees, degrees))
        front = synth.render_silhouettes(replace(scene, front=replace(scene.front, stance=stance)))[
            0
        ]
        return analyse_coverage(front.coverage).chord_cm("waist")

    assert measure_waist_cm(degrees) == pytest.approx(
        measure_waist_cm(30), abs=4
    )  # two arms would add about 16


def test_a_mirror_swaps_left_and_right_and_nothing_else(scene):
    for truth in synth.render_silhouettes(scene):
        view, mirrored = analyse_coverage(truth.coverage), analyse_coverage(truth.coverage[:, ::-1])
        for name in LANDMARKS:
            x, y = mirrored.landmarks[mirror_name(name)]
            assert (truth.coverage.shape[1] - 1 - x, y) == pytest.approx(
                view.landmarks[name], abs=3
            )


def test_each_view_is_scaled_by_itself(scene):
    coverage = synth.render_silhouettes(scene)[1].coverage
    half = cv2.resize(coverage, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    assert analyse_coverage(half).chord_cm("hip") == pytest.approx(
        analyse_coverage(coverage).chord_cm("hip"), rel=0.02
    )
