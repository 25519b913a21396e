from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import shapely
import trimesh

from anthropometry.body.model import load_body_model
from anthropometry.body.part_tailor import measure_parts
from anthropometry.body.population import sample_body
from anthropometry.body.pose import compute_pose
from anthropometry.body.tailor import measure_body
from anthropometry.core.anatomy import LANDMARKS
from anthropometry.core.measurements import DEFINITIONS, MEASUREMENTS
from anthropometry.core.mesh import Mesh
from anthropometry.core.rules import Clamped, Ring
from anthropometry.geometry.sections import perimeter
from anthropometry.geometry.skinning import invert_skinning

LANDMARKS_BY_HEIGHT = (
    "head_top head neck chest underbust waist hip thigh_left knee_left calf_left ankle_left"
)
ASCENDING_MEASUREMENTS = (
    "natural_waist waist",
    "bicep full_bicep armscye",
    "knee mid_thigh thigh",
    "neck neck_base",
    "ankle heel",
    "shoulder_breadth across_shoulder_front",
    "shoulder_length shoulder_to_elbow arm_length sleeve_length",
    "neck_front_to_bust neck_point_to_bust neck_point_to_waist_front",
    "crotch_length_front crotch_length",
    "knee_height thigh_height inside_leg hip_height trouser_waist_height waist_height",
    "waist_height natural_waist_height underbust_height armpit_height",
    "waist_height outside_leg",
)


def test_every_measurement_and_landmark_is_found_in_anatomical_order(held_out_bodies):
    for body in held_out_bodies:
        tailoring = measure_body(body)
        assert tuple(tailoring.measurements_cm) == MEASUREMENTS
        assert tuple(tailoring.landmarks_cm) == LANDMARKS
        heights = [tailoring.landmarks_cm[name][1] for name in LANDMARKS_BY_HEIGHT.split()]
        assert heights == sorted(heights, reverse=True)
        assert (
            tailoring.landmarks_cm["wrist_left"][0] > 0 > tailoring.landmarks_cm["wrist_right"][0]
        )


@pytest.mark.parametrize("name", ["waist", "abdomen", "hip", "head"])
def test_level_girths_agree_with_a_trimesh_section(held_out_bodies, name):
    body = held_out_bodies[0]
    tailoring = measure_body(body)
    mesh = trimesh.Trimesh(body.vertices_cm, body.mesh.faces, process=False)
    rings = mesh.section(plane_origin=tailoring.landmarks_cm[name], plane_normal=[0, 1, 0]).discrete
    hulls = [shapely.MultiPoint(ring[:, [0, 2]]).convex_hull for ring in rings]
    assert tailoring.measurements_cm[name] == pytest.approx(max(h.length for h in hulls), abs=0.01)


def test_a_larger_copy_measures_larger_in_proportion(held_out_bodies):
    body = held_out_bodies[1]
    larger = Mesh(body.vertices_cm * 1.1, body.mesh.faces)
    small = measure_body(body).measurements_cm | measure_parts(body.vertices_cm)
    large = measure_body(larger).measurements_cm | measure_parts(larger.vertices_cm)
    assert len(small) == 57 + 17 * 2 + 16
    assert large.pop("shoulder_slope") == pytest.approx(small.pop("shoulder_slope"), abs=1e-3)
    # The thigh's tape lies a fixed 2.5 to 6 cm below the crotch, on a body of any size.
    assert large.pop("thigh_height") == pytest.approx(1.1 * small.pop("thigh_height"), abs=0.6)
    assert large == pytest.approx({name: 1.1 * value for name, value in small.items()}, rel=0.005)


def test_the_measurements_of_one_body_are_consistent(held_out_bodies):
    for body in held_out_bodies:
        cm = measure_body(body).measurements_cm
        assert min(cm.values()) > 0
        for chain in ASCENDING_MEASUREMENTS:
            values = [round(cm[name], 6) for name in chain.split()]
            assert values == sorted(values), chain
        for part in ("chest_front", "high_bust_front", "natural_waist_back", "hip_back"):
            assert 0.45 < cm[part] / cm[part.rpartition("_")[0]] < 0.67
        assert cm["sleeve_length"] == pytest.approx(
            cm["across_shoulder"] / 2 + cm["arm_length"], abs=1.5
        )


def test_measurements_are_continuous_in_the_vertices(held_out_bodies):
    for body, other in pairwise(held_out_bodies):
        perturbed = 0.995 * body.vertices_cm + 0.005 * other.vertices_cm
        actual = measure_body(Mesh(perturbed, body.mesh.faces)).measurements_cm
        assert actual == pytest.approx(measure_body(body).measurements_cm, abs=0.4)


def test_a_name_that_begins_with_another_has_its_own_tape(held_out_bodies):
    tailoring = measure_body(held_out_bodies[0])
    assert list(tailoring.tapes("neck")) == ["neck"]
    assert tailoring.measure_value("neck") == perimeter(tailoring.loops_cm["neck"])
    assert tailoring.measure_value("neck_base") > tailoring.measure_value("neck") + 2


def test_posing_moves_vertices_and_landmarks_and_is_invertible(held_out_bodies):
    body, model = held_out_bodies[0], load_body_model()
    raised = compute_pose(body, {"shoulder_left": (0, 0, 60)})
    before = measure_body(body).landmarks_cm
    after, vertices = (
        raised.transform_landmarks(before),
        raised.transform_vertices(body.vertices_cm),
    )
    assert after["wrist_left"][1] == pytest.approx(after["elbow_left"][1], abs=4)
    assert after["wrist_right"] == pytest.approx(before["wrist_right"], abs=1e-3)
    assert np.linalg.norm(vertices - after["wrist_left"], axis=1).min() < 3
    restored = invert_skinning(vertices, model.skin_weights, raised.transforms)
    assert np.abs(restored - body.vertices_cm).max() < 1e-2


def test_the_docs_give_every_definition_word_for_word():
    page = (Path(__file__).parents[2] / "docs" / "measurements.md").read_text()
    for name, definition in DEFINITIONS.items():
        assert f"| `{name}` | {definition.text} |" in page


def test_a_clamped_ring_moves_only_the_points_beyond_max_distance(held_out_bodies):
    tailoring, neckline = measure_body(held_out_bodies[0]), Ring("neckline")
    unclamped = tailoring.apply_rule(neckline)
    collapsed, partial, unchanged = (
        tailoring.apply_rule(Clamped(neckline, "neck", max_distance))
        for max_distance in (1e-9, 0.015, 1)
    )
    assert unchanged.points_cm == pytest.approx(unclamped.points_cm)
    assert collapsed.value == pytest.approx(tailoring.measure_value("neck"), rel=0.005)
    distances, unclamped_distances = (
        np.linalg.norm(tape.points_cm - collapsed.points_cm, axis=1)
        for tape in (partial, unclamped)
    )
    max_distance_cm = 0.015 * held_out_bodies[0].height_cm
    assert unclamped_distances.min() < max_distance_cm < unclamped_distances.max()
    assert distances == pytest.approx(np.minimum(unclamped_distances, max_distance_cm), abs=0.01)


# ANSUR II's means of neck base minus neck girth, and of buttock height over stature.
@pytest.mark.parametrize(
    ("sex", "neck_difference_cm", "seat_fraction"), [("female", 4.2, 0.512), ("male", 3.7, 0.506)]
)
def test_neck_base_and_hip_height_agree_with_ansur(sex, neck_difference_cm, seat_fraction):
    rng = np.random.default_rng(0)
    bodies = [sample_body(rng, held_out=True, sex=sex) for _ in range(20)]
    neck, neck_base, hip_height = np.mean(
        [
            [tailoring.measure_value(name) for name in ("neck", "neck_base", "hip_height")]
            for tailoring in map(measure_body, bodies)
        ],
        axis=0,
    )
    mean_height_cm = np.mean([body.height_cm for body in bodies])
    assert neck_base - neck == pytest.approx(neck_difference_cm, abs=1.2)
    assert hip_height == pytest.approx(seat_fraction * mean_height_cm, abs=1.8)
