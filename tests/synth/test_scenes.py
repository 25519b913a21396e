import numpy as np
import pytest

from anthropometry import synth
from anthropometry.synth.bmi import compute_body_bmi


def test_a_seed_and_an_index_determine_a_scene():
    first, repeated, other = (synth.sample_scene(seed, 4) for seed in (1, 1, 2))
    assert (first.person, first.outfit, first.front) == (
        repeated.person,
        repeated.outfit,
        repeated.front,
    )
    assert not np.array_equal(first.body.vertices_cm, other.body.vertices_cm)


def test_scenes_span_the_stated_variety():
    scenes = synth.held_out_scenes(150)
    cameras = [scene.front.camera for scene in scenes]
    distances_cm = [camera.distance_cm for camera in cameras]
    heights_cm = [camera.height_cm for camera in cameras]
    assert 150 <= min(distances_cm) < 165 and 370 < max(distances_cm) <= 400
    assert 70 <= min(heights_cm) < 80 and 160 < max(heights_cm) <= 170
    assert {scene.outfit.fit for scene in scenes} == {"tight", "regular", "loose"}
    guided = [scene for scene in scenes if scene.follows_guide]
    assert 55 < len(guided) < 95
    assert {(scene.outfit.fit, scene.outfit.hat) for scene in guided} == {("tight", "none")}


def test_no_training_scene_has_a_room_of_the_test_set():
    assert {scene.room_seed % 2 for scene in synth.held_out_scenes(20)} == {1}
    assert {synth.sample_scene(seed, seed).room_seed % 2 for seed in range(20)} == {0}


def test_a_plain_room_keeps_the_person_and_the_side_of_the_split():
    scenes = synth.held_out_scenes(6)
    plain = [synth.in_plain_room(scene) for scene in scenes]
    assert [(scene.person, scene.front) for scene in plain] == [
        (scene.person, scene.front) for scene in scenes
    ]
    assert {scene.room_seed % 2 for scene in plain} == {1}
    assert [scene.room_seed for scene in plain] != [scene.room_seed for scene in scenes]


def test_the_test_set_has_not_changed():
    """Every published figure on rendered people depends on it."""
    scenes = synth.held_out_scenes(8)
    waists_cm = [synth.true_measurements(scene)["waist"] for scene in scenes]
    areas_px = [
        view.mask.sum() for scene in scenes for view in synth.render_silhouettes(scene, 240)
    ]
    assert np.mean(waists_cm) == pytest.approx(96.42, abs=0.05)
    assert np.mean(areas_px) == pytest.approx(6082, rel=0.002)


def test_everyday_scenes_match_the_observed_frequencies():
    scenes = [synth.held_out_everyday_scene(index) for index in range(150)]
    cameras_cm = np.array([scene.front.camera.height_cm for scene in scenes])
    assert 0.2 < np.mean(cameras_cm < 40) < 0.4 < np.mean(cameras_cm > 110)
    assert np.mean([scene.outfit.fit != "tight" for scene in scenes]) > 0.65
    assert np.mean([compute_body_bmi(scene.body) < 20 for scene in scenes]) > 0.12
    assert {scene.room_seed % 2 for scene in scenes} == {1}
    assert {synth.everyday_scene(seed, seed).room_seed % 2 for seed in range(20)} == {0}


def test_the_everyday_test_set_has_not_changed():
    scenes = [synth.held_out_everyday_scene(index) for index in range(8)]
    waists_cm = [synth.true_measurements(scene)["waist"] for scene in scenes]
    areas_px = [
        view.mask.sum() for scene in scenes for view in synth.render_silhouettes(scene, 240)
    ]
    assert np.mean(waists_cm) == pytest.approx(80.00, abs=0.05)
    assert np.mean(areas_px) == pytest.approx(5540, rel=0.002)
