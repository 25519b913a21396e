from dataclasses import replace
from typing import get_args

import cv2
import numpy as np
import pytest

from anthropometry import synth
from anthropometry.core.anatomy import LANDMARK_PARTS, LANDMARKS, Part
from anthropometry.geometry.camera import aim
from anthropometry.synth.drape import Cloth, drape_cloth
from anthropometry.synth.solids import RING_NORMALS


@pytest.fixture(scope="module")
def unclothed_scene():
    """An unclothed body at 200 m, where the projection is nearly orthographic."""
    scene = synth.sample_scene(0, 1)
    camera = aim(scene.body.height_cm, 20_000, scene.body.height_cm / 2, fill=0.8)
    front, side = (
        synth.ViewConfig(synth.Stance(), replace(camera, aspect=1), turn) for turn in (0, 90)
    )
    return replace(scene, outfit=synth.Outfit(), front=front, side=side)


def test_the_silhouette_has_the_height_and_hip_width_of_the_body(unclothed_scene):
    front, _ = synth.render_silhouettes(unclothed_scene)
    cm_per_px = 20_000 / front.focal_px
    assert front.mask.any(axis=1).sum() * cm_per_px == pytest.approx(
        unclothed_scene.body.height_cm, abs=0.5
    )
    row = round(front.landmarks_px["hip"][1])
    trunk = np.isin(front.parts[row], [Part.TORSO, Part.LEG_LEFT, Part.LEG_RIGHT])
    width_cm = np.ptp(unclothed_scene.tailoring.loops_cm["hip"][:, 0])
    assert trunk.sum() * cm_per_px == pytest.approx(width_cm, abs=0.5)


@pytest.mark.parametrize("index", range(6))
def test_a_guided_person_is_whole_with_landmarks_on_their_own_limbs(index):
    front, side = synth.render_silhouettes(synth.sample_scene(3, index, follows_guide=True), 480)
    assert tuple(front.landmarks_px) == LANDMARKS
    assert not front.mask[[0, -1]].any() and not front.mask[:, [0, -1]].any()
    assert np.array_equal(front.parts > 0, front.mask)
    assert front.facing == "front" and side.facing in ("left", "right")
    for name in "head", "waist", "forearm_left", "wrist_right", "knee_left", "calf_right":
        x, y = np.rint(front.landmarks_px[name]).astype(int)
        assert front.parts[y, x] == LANDMARK_PARTS[name]


@pytest.mark.parametrize("turn_deg, facing, sign", [(90, "right", 1), (-90, "left", -1)])
def test_a_side_view_faces_away_from_its_nape(unclothed_scene, turn_deg, facing, sign):
    _, side = synth.render_silhouettes(
        replace(unclothed_scene, side=replace(unclothed_scene.side, turn_deg=turn_deg)), 240
    )
    assert side.facing == facing
    assert sign * (side.landmarks_px["neck"][0] - side.landmarks_px["nape"][0]) > 0


def test_looser_clothes_cover_more_and_change_no_measurement(unclothed_scene):
    fits = "tight", "regular", "loose"
    scenes = [
        replace(unclothed_scene, outfit=synth.Outfit(fit, "t_shirt", "trousers")) for fit in fits
    ]
    areas = [
        synth.render_silhouettes(scene, 240)[1].coverage.sum()
        for scene in (unclothed_scene, *scenes)
    ]
    assert areas == sorted(set(areas))
    assert areas[1] < 1.05 * areas[0]
    assert synth.true_measurements(scenes[2]) == synth.true_measurements(unclothed_scene)


def test_cloth_hangs_from_a_wide_ring_and_narrows_at_its_taper():
    rings = [np.insert(radius * RING_NORMALS, 1, y, axis=1) for radius, y in [(20, 100), (5, 80)]]
    cloth = drape_cloth(np.concatenate(rings), 100, 80, Cloth(taper=0.25, ease_cm=0))
    x, y, z = cloth.vertices_cm.T
    assert np.hypot(x, z) == pytest.approx(20 - 0.25 * (100 - y))


def test_photos_are_deterministic_and_match_their_masks():
    scene = synth.sample_scene(0, 2)
    (first, _), (second, _) = (synth.render_photos(scene, 240) for _ in range(2))
    assert np.array_equal(first.image, second.image)
    assert np.array_equal(first.coverage, synth.render_silhouettes(scene, 240)[0].coverage)
    black, _ = synth.render_photos(scene, 240, "black")
    near = cv2.dilate(black.coverage, np.ones((9, 9))) > 0
    assert black.image[black.mask].mean() > 30 + black.image[~near].mean()


def test_a_person_casts_a_shadow():
    front, _ = synth.render_photos(synth.sample_scene(0, 2), 240)
    room = cv2.dilate(front.coverage, np.ones((7, 7))) == 0
    ratio = cv2.blur(front.image, (5, 5))[room].mean(1) / cv2.blur(front.empty_room, (5, 5))[
        room
    ].mean(1)
    assert np.percentile(ratio, 1) < 0.92 * np.median(ratio)


def test_the_four_backgrounds_differ_in_detail():
    def compute_detail(background):
        room = synth.render_photos(synth.sample_scene(0, 0), 240, background)[0].empty_room
        return cv2.Laplacian(cv2.blur(room, (3, 3)), cv2.CV_32F).std()

    assert sorted(get_args(synth.Background), key=compute_detail)[2:] == ["clear", "noise"]


@pytest.mark.parametrize("size", [(64, 128), (90, 70)], ids=["panorama", "picture"])
def test_a_picture_replaces_the_room(tmp_path, size):
    cv2.imwrite(str(tmp_path / "green.png"), np.full((*size, 3), (20, 200, 20), np.uint8))
    front, _ = synth.render_photos(synth.sample_scene(0, 0), 240, pictures=[tmp_path / "green.png"])
    red, green, _ = np.median(front.image[~front.mask], axis=0)
    assert green > 3 * red


@pytest.mark.parametrize("seed", range(8))
def test_degrade_keeps_the_iou_above_90_percent(unclothed_scene, seed):
    front, _ = synth.render_silhouettes(unclothed_scene, 480)
    degraded = synth.degrade(front.coverage, np.random.default_rng(seed)) > 127
    assert 0.9 < (degraded & front.mask).sum() / (degraded | front.mask).sum() < 1
