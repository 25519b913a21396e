import numpy as np
import pytest
import trimesh

from anthropometry.geometry.camera import FOOT_EXTENT_CM, HEADROOM_CM, Camera, aim
from anthropometry.geometry.raster import compute_vertex_normals, rasterise

LEVEL_PINHOLE = Camera(distance_cm=200, height_cm=0, fov_deg=60, aspect=1).to_pinhole(400)
SPHERE = trimesh.creation.icosphere(4, radius=50)


def test_a_sphere_covers_the_disc_of_its_tangent_cone_without_holes():
    raster = rasterise(np.array(SPHERE.vertices), SPHERE.faces, LEVEL_PINHOLE)
    radius_px = LEVEL_PINHOLE.focal_px * np.tan(np.arcsin(50 / 200))
    from_centre = np.hypot(*(np.indices((400, 400)) - 199.5))
    assert raster.hit[from_centre < radius_px - 0.3].all()
    assert not raster.hit[from_centre > radius_px].any()
    assert 1 / raster.inverse_depth.max() == pytest.approx(150, abs=0.1)


@pytest.mark.parametrize("near_first", [True, False])
def test_the_nearer_surface_hides_the_farther(near_first):
    triangle = np.array([[-50, -50, 0], [50, -50, 0], [0, 50, 0.0]])
    pair = [triangle + np.array([0, 0, 20]), triangle][:: 1 if near_first else -1]
    raster = rasterise(np.concatenate(pair), np.arange(6).reshape(2, 3), LEVEL_PINHOLE)
    assert raster.face[200, 200] == (0 if near_first else 1)


def test_a_floor_that_passes_behind_the_camera_is_interpolated_in_perspective():
    floor = np.array([[-900, -80, 900], [900, -80, 900], [0, -80, -900.0]])
    raster = rasterise(floor, np.array([[0, 1, 2]]), LEVEL_PINHOLE)
    assert raster.hit[-1].all() and not raster.hit[:200].any()
    points = raster.interpolate(floor)[raster.hit]
    assert LEVEL_PINHOLE.project(points) == pytest.approx(
        np.argwhere(raster.hit)[:, ::-1], abs=0.01
    )


def test_normals_of_a_sphere_point_outward():
    normals = compute_vertex_normals(np.array(SPHERE.vertices), np.array(SPHERE.faces))
    assert normals == pytest.approx(SPHERE.vertices / 50, abs=0.01)


def test_rays_pass_through_their_pixels():
    pinhole = Camera(250, 120, 55, tilt_deg=9, roll_deg=4).to_pinhole(40)
    pixels = pinhole.project(pinhole.position_cm + 100 * pinhole.compute_rays())
    assert pixels == pytest.approx(np.dstack(np.meshgrid(np.arange(30), np.arange(40))))


@pytest.mark.parametrize("distance_cm, height_cm", [(150, 170), (400, 70)])
def test_aim_frames_a_person_as_asked(distance_cm, height_cm):
    pinhole = aim(180, distance_cm, height_cm, fill=0.8, top_margin_fraction=0.25).to_pinhole(1000)
    ends = np.array([[0, 180 + HEADROOM_CM, 0], [0, 0, FOOT_EXTENT_CM]])
    assert pinhole.project(ends)[:, 1] + 0.5 == pytest.approx([50, 850])
