"""Poses and scenes that the photo guide does not ask for."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from anthropometry import synth
from anthropometry.core.anatomy import Part
from anthropometry.core.silhouette import Silhouette
from anthropometry.geometry.camera import aim
from anthropometry.io.photos import read_photo
from anthropometry.pipeline import Options, load_components, measure_pair
from anthropometry.pipeline.view_extraction import extract_view
from anthropometry.segmentation import get_segmenter
from anthropometry.segmentation.reflection import remove_reflection
from anthropometry.synth.poses import ARM_POSES
from anthropometry.training.rendered import build_mask_capture

TRUNK = ("chest", "waist", "hip")


def render_masks(scene):
    return [view.coverage for view in synth.render_silhouettes(scene, 480)]


def get_bottom_row(coverage):
    _, top, _, height = cv2.boundingRect(coverage)
    return top + height


def test_the_test_set_of_poses_has_not_changed():
    scenes = [synth.make_held_out_posed_scene(pose, 0) for pose in ARM_POSES]
    areas_px = [sum(v.mask.sum() for v in synth.render_silhouettes(s, 240)) for s in scenes]
    assert areas_px == pytest.approx([5946, 6300, 9273, 8732], rel=0.002)


@pytest.mark.parametrize("pose", ARM_POSES)
def test_each_pose_is_measured_with_intervals_that_hold(pose):
    covered = []
    for scene in (synth.make_posed_scene(pose, 45, index) for index in range(4)):
        result = measure_pair(
            *render_masks(scene), replace(scene.person, weight_kg=None), Options()
        )
        truth_cm = synth.true_measurements(scene)
        covered += [result[name].low_cm < truth_cm[name] < result[name].high_cm for name in TRUNK]
        if pose == "arms_overhead":
            assert "raised_arm" not in [flag.code for flag in result.flags]
    assert np.mean(covered) >= 0.75


@pytest.mark.parametrize("arms_deg", [90, 165])
def test_raised_arms_leave_the_scale_to_the_skull(arms_deg):
    scene = synth.sample_scene(45, 0, follows_guide=True)
    camera = aim(1.3 * scene.body.height_cm, 320, 110)
    stance = replace(scene.front.stance, arms_out=(arms_deg, arms_deg), drape_arms_out=45)
    low_truth, raised_truth = (
        synth.render_silhouettes(replace(scene, front=synth.ViewConfig(s, camera)), 600)[0]
        for s in (scene.front.stance, stance)
    )
    low, raised = (
        measure_pair(truth.coverage, None, scene.person, Options())
        for truth in (low_truth, raised_truth)
    )
    assert raised.basis == "front" and "raised_arm" not in [flag.code for flag in raised.flags]
    true_px = low_truth.landmarks_px
    ends_px = [true_px["head_top"], (true_px["sole_left"] + true_px["sole_right"]) / 2]
    stature_px = math.dist(*raised.front.level_points(np.array(ends_px)))
    assert raised.front.height_px == pytest.approx(stature_px, rel=0.03)
    assert raised.front.chord_cm("waist") == pytest.approx(low.front.chord_cm("waist"), rel=0.06)


def test_a_side_view_with_the_arms_forward_is_left_out():
    for scene in (synth.sample_scene(7, index, follows_guide=True) for index in range(5)):
        side = replace(scene.side, stance=replace(scene.side.stance, arms_forward=(80, 80)))
        result = measure_pair(*render_masks(replace(scene, side=side)), scene.person, Options())
        assert result.basis == "front"


def test_a_forearm_ahead_of_the_belly_is_not_a_raised_arm():
    for scene in (synth.sample_scene(7, index, follows_guide=True) for index in range(5)):
        stance = replace(scene.side.stance, arms_forward=(22, 22), elbows=(38, 38))
        scene = replace(scene, side=replace(scene.side, stance=stance))
        flags = measure_pair(*render_masks(scene), scene.person, Options()).flags
        assert "raised_arm" not in [flag.code for flag in flags]


def test_a_turned_side_view_is_flagged_and_used():
    scene = synth.sample_scene(7, 0, follows_guide=True)
    scene = replace(scene, side=replace(scene.side, turn_deg=65))
    result = measure_pair(*render_masks(scene), scene.person, Options())
    assert ("turned", "review") in [(flag.code, flag.status) for flag in result.flags]
    assert result.basis == "front+side"
    truth_cm = synth.true_measurements(scene)
    assert all(result[name].low_cm < truth_cm[name] < result[name].high_cm for name in TRUNK)


@pytest.mark.parametrize("pose", ["t_pose", "arms_overhead"])
def test_the_segmenter_keeps_raised_arms(pose):
    for view in synth.render_photos(synth.make_posed_scene(pose, 45, 0), 720):
        mask = get_segmenter().segment(read_photo(view.image)).mask
        assert mask[np.isin(view.parts, (Part.ARM_LEFT, Part.ARM_RIGHT))].mean() > 0.8


@pytest.fixture(scope="module")
def floor_camera_views():
    scene = synth.sample_scene(45, 1, follows_guide=True)
    camera = aim(scene.body.height_cm, 210, 10)
    front, side = (replace(v, camera=camera, position_cm=(0, 0)) for v in (scene.front, scene.side))
    return scene.person, synth.render_silhouettes(replace(scene, front=front, side=side), 600)


@pytest.mark.parametrize("role_index", [0, 1])
def test_a_photo_that_ends_at_the_shoulders_is_cut_off(floor_camera_views, role_index):
    person, views = floor_camera_views
    masks = [view.coverage for view in views]
    masks[role_index] = masks[role_index][round(views[role_index].landmarks_px["nape"][1]) + 15 :]
    flags = measure_pair(*masks, person, Options()).flags
    assert ("head_cut_off", (("front", "side")[role_index],)) in [(f.code, f.views) for f in flags]


def test_a_headless_figure_is_not_turned_upside_down(floor_camera_views):
    """A segmenter that expects an upright person may draw a plausible one in the turned photo."""
    person, (_, side) = floor_camera_views
    headless = side.coverage.copy()[round(side.landmarks_px["nape"][1]) + 15 :]
    whole = cv2.resize(side.coverage, None, None, *[len(headless) / len(side.coverage)] * 2)

    class EagerSegmenter:
        def segment(self, capture):
            return Silhouette(whole if capture.quarter_turns == 2 else capture.image[..., 0].copy())

    components = replace(load_components(Options()), segmenter=EagerSegmenter())
    capture = replace(build_mask_capture(headless), cutout=None)
    assert extract_view(capture, person.height_cm, components).capture.quarter_turns == 0


def test_the_network_ignores_most_reflections():
    overruns_px = []
    for index in range(4):
        scene = replace(synth.everyday_scene(45, index), floor_gloss=0.6)
        camera = aim(scene.body.height_cm, 300, 60, fill=0.7, top_margin_fraction=0.1)
        front, side = (
            synth.ViewConfig(v.stance, camera, v.turn_deg) for v in (scene.front, scene.side)
        )
        for view in synth.render_photos(replace(scene, front=front, side=side), 480):
            coverage = get_segmenter("network").segment(read_photo(view.image)).coverage
            overruns_px.append(get_bottom_row(coverage) - get_bottom_row(view.coverage))
    assert np.count_nonzero(np.abs(overruns_px) <= 6) >= 6, overruns_px


@pytest.mark.parametrize("source", ["learned", "network"])
def test_a_reflection_is_removed_and_real_feet_are_kept(source):
    scene = synth.in_plain_room(synth.sample_scene(45, 2, follows_guide=True))
    camera = aim(scene.body.height_cm, 300, 60, fill=0.7, top_margin_fraction=0.1)
    front, side = (replace(v, camera=camera, position_cm=(0, 0)) for v in (scene.front, scene.side))
    scene = replace(scene, front=front, side=side)
    matte, glossy = (synth.render_photos(replace(scene, floor_gloss=g), 480) for g in (0, 0.5))
    for matte_view, view in zip(matte, glossy, strict=True):
        difference = cv2.absdiff(view.image, matte_view.image).max(axis=2)
        reflection = cv2.medianBlur(difference, 5) > 12
        joined = np.maximum(view.coverage, reflection * np.uint8(255))
        sole_row, silhouette = (
            get_bottom_row(view.coverage),
            Silhouette(view.coverage, source=source),
        )
        assert get_bottom_row(joined) > sole_row + 20
        trimmed = remove_reflection(Silhouette(joined, source=source), view.image)
        assert get_bottom_row(trimmed.coverage) == pytest.approx(sole_row, abs=5)
        assert remove_reflection(silhouette, view.image) is silhouette
