import csv

import numpy as np
import pytest
import trimesh
from click.testing import CliRunner

from anthropometry.body import build_body
from anthropometry.body.cloud import is_normalised
from anthropometry.body.model import load_body_model
from anthropometry.body.pose import compute_pose
from anthropometry.body.scan import measure_scan
from anthropometry.body.tailor import measure_body
from anthropometry.commands import main
from anthropometry.core.anatomy import SIDES
from anthropometry.core.measurements import GIRTHS
from benchmarks.scans import simulate_scan

Y_UP, Z_UP = np.eye(3), np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])


def run_tailor(*arguments):
    return CliRunner().invoke(main, ["tailor", *map(str, arguments)])


def crop_body(body, keep=lambda x, y, z: y > -1, angles=None):
    vertices = compute_pose(body, angles or {}).transform_vertices(body.vertices_cm)
    kept = keep(*vertices[body.mesh.faces].mean(axis=1).T)
    return trimesh.Trimesh(vertices, body.mesh.faces[kept])


@pytest.mark.parametrize(
    ("person", "name", "axes", "per_cm", "arms_deg"),
    [(0, "a.ply", Y_UP, 0.01, 10), (1, "b.STL", Z_UP, 10, 35), (2, "c.glb", Z_UP, 1, 88)],
)
def test_a_noisy_scan_with_holes_is_measured(
    tmp_path, held_out_bodies, person, name, axes, per_cm, arms_deg
):
    body = held_out_bodies[person]
    scan = simulate_scan(body, np.random.default_rng(person), arms_deg=arms_deg)
    scan.vertices = scan.vertices @ axes * per_cm
    scan.export(tmp_path / name)
    (row,) = csv.DictReader(run_tailor(tmp_path / name).stdout.splitlines())
    truth = measure_body(body).measurements_cm
    assert (row["id"], row["status"]) == (name[0], "ok")
    assert float(row["height_cm"]) == pytest.approx(body.height_cm, abs=1)
    assert np.mean([abs(float(row[f"{girth}_cm"]) - truth[girth]) for girth in GIRTHS]) < 0.8


def test_a_girth_that_lies_in_a_hole_is_left_empty(held_out_bodies):
    waist_y = measure_body(held_out_bodies[0]).landmarks_cm["waist"][1]
    result = measure_scan(crop_body(held_out_bodies[0], lambda x, y, z: abs(y - waist_y) > 6))
    assert result.status == "review" and "waist" in result.message
    assert "waist" not in result.measurements and "chest" in result.measurements


def test_a_rucksack_sends_the_row_to_review(held_out_bodies):
    chest = measure_body(held_out_bodies[0]).landmarks_cm["chest"]
    rucksack = trimesh.creation.box([20, 25, 12]).apply_translation(chest - [0, 0, 20])
    result = measure_scan(crop_body(held_out_bodies[0]) + rucksack)
    assert [(flag.code, flag.status) for flag in result.flags] == [("poor_fit", "review")]


def test_a_stoop_is_flagged_and_does_not_enlarge_a_body_scaled_to_its_height(held_out_bodies):
    body = held_out_bodies[0]
    angles = {"spine": (8, 0, 0), "chest": (14, 0, 0), "neck": (10, 0, 0), "head": (-15, 0, 0)}
    result = measure_scan(crop_body(body, angles=angles), body.height_cm)
    assert [(flag.code, flag.status) for flag in result.flags] == [("not_upright", "review")]
    expected_cm = measure_body(body).measure_value("chest")
    assert result["chest"].value_cm == pytest.approx(expected_cm, abs=2)


def test_hands_on_the_hips_are_measured_and_big_hair_omits_only_the_head(held_out_bodies):
    body = next(body for body in held_out_bodies if body.sex == "female")
    angles = {"shoulder_left": (15, 0, 12), "elbow_left": (-20, -15, -92)}
    angles |= {"shoulder_right": (15, 0, -12), "elbow_right": (-20, 15, 92)}
    hair = trimesh.creation.icosphere(radius=16).apply_translation([0, body.height_cm - 9, -2])
    scan = crop_body(body, lambda x, y, z: y < body.height_cm - 22, angles) + hair
    result, truth = measure_scan(scan), measure_body(body).measurements_cm
    assert [flag.code for flag in result.flags] == ["hair"]
    assert truth.keys() - result.measurements.keys() == {"head", "neck", "neck_base"}
    for name in ("chest", "waist", "hip", "forearm", "arm_length"):
        assert result[name].value_cm == pytest.approx(truth[name], abs=1), name
    assert result.person.height_cm == pytest.approx(body.height_cm, abs=3)


SEATED = {f"{j}_{s}": (x, 0, 0) for j, x in (("hip", -90), ("knee", 90)) for s in ("left", "right")}
INVALID_SCANS = {
    "wardrobe": (lambda body: trimesh.creation.box([50, 170, 25]), "fits no standing body"),
    "ball": (lambda body: trimesh.creation.icosphere(radius=3), "units tall"),
    "sheet": (lambda body: trimesh.Trimesh(170 * np.tri(3, k=-1), [[0, 1, 2]]), "body"),
    "aslant": (lambda body: crop_body(body, angles={"pelvis": (45, 0, 0)}), "upright"),
    "seated": (lambda body: crop_body(body, angles=SEATED), "standing"),
    "no feet": (lambda body: crop_body(body, lambda x, y, z: y > 20), "lacks the feet"),
    "no head": (lambda b: crop_body(b, lambda x, y, z: y < 0.86 * b.height_cm), "lacks the head"),
    "front only": (lambda body: crop_body(body, lambda x, y, z: z > 5), "covers only"),
}


@pytest.mark.parametrize("case", INVALID_SCANS)
def test_an_invalid_scan_is_rejected_with_the_reason(held_out_bodies, case):
    make, reason = INVALID_SCANS[case]
    result = measure_scan(make(held_out_bodies[0]))
    assert result.status == "failed" and reason in result.message
    assert not result.measurements


def test_too_few_points_fail_with_a_row_and_exit_code_1(tmp_path, held_out_bodies):
    trimesh.PointCloud(held_out_bodies[0].vertices_cm[::100]).export(tmp_path / "points.ply")
    result = run_tailor(tmp_path / "points.ply")
    assert result.exit_code == 1 and "too few points" in result.stdout


def normalise_mesh(mesh, size):
    return mesh.apply_translation(-mesh.bounds.mean(axis=0)).apply_scale(size / mesh.extents.max())


def reverse_arm_winding(mesh):
    segments = [f"{part}_{side}" for part in ("upper_arm", "forearm", "hand") for side in SIDES]
    in_arm = load_body_model().select_vertices(*segments)[mesh.faces].all(axis=1, keepdims=True)
    return trimesh.Trimesh(mesh.vertices, np.where(in_arm, mesh.faces[:, ::-1], mesh.faces))


def build_male_scan():
    mesh = build_body({"chest": 100, "waist": 86, "hip": 100}, 176, "male")
    return trimesh.Trimesh(mesh.vertices_cm / 100, mesh.faces, process=False), mesh


SAVED_VARIANTS = {
    "normalised": (lambda mesh: normalise_mesh(mesh, 0.9), ["--height", 176]),
    "y down": (lambda mesh: mesh.apply_transform(np.diag([1, -1, -1, 1])), []),
    "points": (lambda mesh: trimesh.PointCloud(mesh.vertices), []),
    "wound inward": (reverse_arm_winding, []),
}


@pytest.mark.parametrize("case", SAVED_VARIANTS)
def test_a_scan_measures_alike_however_it_was_saved(tmp_path, case):
    (change, options), (scan, mesh) = SAVED_VARIANTS[case], build_male_scan()
    change(scan).export(tmp_path / "scan.ply")
    (row,) = csv.DictReader(run_tailor(tmp_path / "scan.ply", *options).stdout.splitlines())
    assert row["status"] == "ok"
    truth = {"height": 176} | measure_body(mesh).measurements_cm
    for name in ("height", "chest", "waist", "hip", "bicep"):
        assert float(row[f"{name}_cm"]) == pytest.approx(truth[name], abs=0.6), name


def test_a_normalised_scan_is_flagged():
    result = measure_scan(normalise_mesh(build_male_scan()[0], 2))
    assert (result.status, [flag.code for flag in result.flags]) == ("review", ["normalised"])
    assert not is_normalised(build_male_scan()[0]) and not is_normalised(
        normalise_mesh(build_male_scan()[0], 1.763)
    )


@pytest.mark.parametrize(("name", "cause"), [("scan.glb", "damaged"), ("scan.fbx", "save it as")])
def test_an_unreadable_file_stops_the_run(tmp_path, name, cause):
    (tmp_path / name).write_bytes(b"not a mesh")
    result = run_tailor(tmp_path / name)
    assert result.exit_code == 2 and cause in result.stderr
