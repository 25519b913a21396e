from collections import Counter

import numpy as np
import pytest
import trimesh
from click.testing import CliRunner
from scipy.spatial.transform import Rotation

from anthropometry.body import build_body
from anthropometry.body.library import find_nearest_body, load_library
from anthropometry.body.model import load_body_model
from anthropometry.body.part_tailor import measure_parts
from anthropometry.body.parts import align, pieces, sew
from anthropometry.body.tailor import measure_body
from anthropometry.commands import main
from anthropometry.core.measurements import BASIC_MEASUREMENTS
from anthropometry.core.mesh import Mesh
from anthropometry.drawing import draw
from anthropometry.sizing.five_sizes import FIVE_SIZES, five_size_index
from anthropometry.training.body.shapes import fit_part

MAIN_GIRTHS = ("chest", "waist", "hip")


def build_and_measure(*arguments):
    tailoring = measure_body(build_body(*arguments))
    return {name: tailoring.measure_value(name) for name in BASIC_MEASUREMENTS}


def split_into_parts(vertices):
    return {
        name: vertices[mesh_part.vertices].astype(float) for name, mesh_part in pieces().items()
    }


def test_scattered_parts_are_stitched_back_exactly(held_out_bodies):
    vertices, rng = held_out_bodies[0].vertices_cm, np.random.default_rng(0)
    parts = split_into_parts(vertices)
    for name in list(parts)[1:]:
        parts[name] = Rotation.from_rotvec(rng.normal(size=3)).apply(parts[name]) + rng.normal(
            size=3
        )
    assert np.abs(sew(align(parts)) - vertices).max() < 1e-3


def test_a_step_at_a_seam_is_spread_over_the_skin_near_it(held_out_bodies):
    vertices = held_out_bodies[0].vertices_cm
    parts = split_into_parts(vertices)
    parts["calf_left"] += [2, 0, 0]
    moved = (sew(parts) - vertices)[:, 0]
    edges = load_body_model().edges("thigh_left")
    assert moved.max() == pytest.approx(2)
    assert np.abs(np.diff(moved[edges])).max() < 0.7  # it is 1 with the seam only averaged


def test_fit_part_recovers_a_known_linear_map():
    rng = np.random.default_rng(0)
    unit, sizes = rng.normal(size=(40, 3)), rng.uniform(1, 2, (60, 1))
    part = fit_part(sizes[:, :, None] * (unit - unit.mean(axis=0)), sizes, seed=0)
    assert part.predict_vertices([1.25]) == pytest.approx(
        1.25 * (unit - unit.mean(axis=0)), abs=0.02
    )


@pytest.mark.parametrize("everything", [False, True])
def test_measurements_survive_the_round_trip(held_out_bodies, everything):
    errors = []
    for body in held_out_bodies:
        truth = measure_body(body).measurements_cm
        inputs = truth if everything else {name: truth[name] for name in MAIN_GIRTHS}
        actual = build_and_measure(inputs, body.height_cm, body.sex)
        errors += [abs(actual[name] - truth[name]) for name in MAIN_GIRTHS]
    assert np.mean(errors) < 0.5


def test_part_measurements_alone_rebuild_a_body(held_out_bodies):
    body = held_out_bodies[2]
    actual = build_and_measure(measure_parts(body.vertices_cm), body.height_cm, body.sex)
    truth = measure_body(body).measurements_cm
    assert actual == pytest.approx({name: truth[name] for name in BASIC_MEASUREMENTS}, rel=0.04)


@pytest.mark.parametrize("sex", ["female", "male", None])
def test_a_larger_waist_changes_the_waist_and_little_else(sex):
    slim, stout = (
        build_and_measure({"chest": 100, "waist": w, "hip": 102}, 172, sex) for w in (84, 92)
    )
    change = {name: stout[name] - slim[name] for name in slim}
    assert change.pop("waist") == pytest.approx(8, abs=0.3)
    del change["abdomen"], change["underbust"]  # adjacent girths, which are unconstrained
    assert max(map(abs, change.values())) < 1.2


def test_weight_imputes_girths_and_unknown_names_are_ignored():
    light, heavy = (
        build_and_measure({"cap_size": 7}, 175, "male", kg)["waist"] for kg in (65, 105)
    )
    assert heavy > light + 20


def test_the_library_has_twenty_of_each_size_and_finds_its_own_bodies():
    library = load_library()
    assert Counter(body.size for body in library) == dict.fromkeys(FIVE_SIZES, 20)
    assert len({body.person for body in library}) == 100
    for body in library[::9]:
        assert body.size == FIVE_SIZES[five_size_index(body.sex, body.values_cm)]
        assert find_nearest_body(body.values_cm) == body
        waist_cm = measure_body(body.mesh).measurements_cm["waist"]
        assert waist_cm == pytest.approx(body.values_cm["waist"], abs=0.15)


def test_a_body_is_drawn_whole(held_out_bodies):
    foreground = draw(held_out_bodies[0].mesh).min(axis=2) < 250
    assert 0.1 < foreground.mean() < 0.5
    assert not (foreground[[0, -1]].any() or foreground[:, [0, -1]].any())


def run_mesh(path, line):
    return CliRunner().invoke(main, ["mesh", "-o", str(path), *line.split()])


@pytest.mark.parametrize("suffix", [".obj", ".glb", ".ply", ".STL"])
def test_the_command_writes_a_watertight_body_in_metres(tmp_path, suffix):
    path = tmp_path / f"body{suffix}"
    assert run_mesh(path, "--height 5'7 --waist 32in").exit_code == 0
    mesh = trimesh.load_mesh(path)
    assert mesh.is_volume
    assert mesh.extents[1] == pytest.approx(1.7018, abs=1e-3)


def test_the_file_has_the_measurements_asked_for(tmp_path):
    run_mesh(tmp_path / "body.ply", "--height 180 --inside-leg 86 --chest 104,5 --sex male")
    file = trimesh.load_mesh(tmp_path / "body.ply", process=False)
    actual = measure_body(Mesh(100 * file.vertices, file.faces)).measurements_cm
    assert (actual["inside_leg"], actual["chest"]) == pytest.approx((86, 104.5), abs=0.3)


def test_nearest_names_the_size_and_says_what_differs(tmp_path):
    result = run_mesh(tmp_path / "body.obj", "--height 195 --chest 135 --sex male --nearest")
    assert "size XL" in result.stderr and "NOT the" in result.stderr


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("body.obj", "--height 170 --chest 38", "inches"),
        ("body.obj", "--height 170 --waist 0", "outside"),
        ("body.obj", "--height 67", "67 in"),
        ("body.obj", "--height 170 --neck 38 --nearest", "matches only"),
        ("body.txt", "--height 170", ".glb"),
    ],
)
def test_an_invalid_request_is_rejected_with_its_cause(tmp_path, name, line, cause):
    result = run_mesh(tmp_path / name, line)
    assert result.exit_code == 2 and cause in result.stderr
    assert not (tmp_path / name).exists()
