import numpy as np
import pytest
import shapely
import trimesh
from scipy.special import ellipe

from anthropometry.geometry.curves import compute_path_length
from anthropometry.geometry.sections import (
    Surface,
    compute_hull_path,
    compute_planar_hull,
    compute_volume,
    perimeter,
    sample_stations,
)

Z = np.array([0.0, 0.0, 1.0])
ORIGIN = np.zeros(3)


def make_surface(mesh):
    return Surface(np.array(mesh.vertices), np.array(mesh.edges_unique))


def make_cylinder(radius=5, height=60):
    return trimesh.creation.cylinder(radius, height, sections=360)


def test_an_elliptic_cylinder_has_the_perimeter_of_its_ellipse():
    mesh = make_cylinder(1).apply_scale([16, 10, 1])
    exact = 4 * 16 * ellipe(1 - (10 / 16) ** 2)
    assert make_surface(mesh).girth(ORIGIN, Z) == pytest.approx(exact, rel=1e-4)


def test_a_box_has_the_perimeter_of_its_rectangle():
    assert make_surface(trimesh.creation.box([3, 4, 5])).girth(ORIGIN, Z) == pytest.approx(14)


def test_the_tape_bridges_the_hollow_between_two_legs():
    legs = make_cylinder() + make_cylinder().apply_translation([20, 0, 0])
    assert make_surface(legs).girth(ORIGIN, Z) == pytest.approx(2 * np.pi * 5 + 40, rel=1e-4)


def test_a_plane_that_misses_has_no_loop():
    assert len(make_surface(make_cylinder()).compute_loop(100 * Z, Z)) == 0


def test_minimum_girth_plane_is_perpendicular_to_the_limb():
    normal = make_surface(make_cylinder()).find_min_girth_normal(ORIGIN, np.array([0.2, -0.15, 1]))
    assert np.degrees(np.arccos(normal @ Z)) < 1.5


@pytest.mark.parametrize(("pick", "radius"), [(max, 10), (min, 8)])
def test_the_search_finds_the_equator_of_a_sphere_or_its_end(pick, radius):
    sphere = make_surface(trimesh.creation.icosphere(5, 10))
    girth = pick(sphere.girth(point, Z) for point in sample_stations(-2 * Z, 6 * Z))
    assert girth == pytest.approx(2 * np.pi * radius, rel=1e-3)


def test_a_taut_tape_follows_an_arc_on_its_own_side_and_bridges_a_hollow():
    legs = make_surface(make_cylinder() + make_cylinder().apply_translation([20, 0, 0]))
    start, end = np.array([-5.0, 0, 0]), np.array([25.0, 0, 0])
    tape = compute_hull_path(legs.section(ORIGIN, Z), start, end, toward=np.array([0.0, -1, 0]))
    assert compute_path_length(tape) == pytest.approx(np.pi * 5 + 20, rel=1e-4)
    assert tape[[0, -1]].tolist() == [start.tolist(), end.tolist()]
    assert tape[:, 1].max() == 0


@pytest.mark.parametrize("seed", range(5))
def test_sections_of_a_lumpy_shape_agree_with_trimesh(seed):
    rng = np.random.default_rng(seed)
    mesh = trimesh.creation.icosphere(3, 10)
    mesh.vertices *= rng.uniform(0.8, 1.2, (len(mesh.vertices), 1))
    point, normal = rng.normal(size=3), trimesh.unitize(rng.normal(size=3))
    section = mesh.section(plane_origin=point, plane_normal=normal).to_2D(normal=normal)[0]
    expected = shapely.MultiPoint(section.vertices).convex_hull.length
    assert make_surface(mesh).girth(point, normal) == pytest.approx(expected, rel=1e-6)


def test_a_jagged_ring_is_flattened():
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    ring = np.c_[7 * np.cos(angles), np.resize([0.5, -0.5], 200), 7 * np.sin(angles)]
    assert perimeter(compute_planar_hull(ring)) == pytest.approx(2 * np.pi * 7, rel=1e-3)


def test_volume_of_a_box_anywhere():
    box = trimesh.creation.box([3, 4, 5]).apply_translation([9, -2, 1])
    assert compute_volume(np.array(box.vertices), np.array(box.faces)) == pytest.approx(60)
