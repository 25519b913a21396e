"""Converts a scan to an upright point cloud in centimetres: uniform samples with normals."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import trimesh
from scipy.spatial import KDTree

from anthropometry.core.arrays import Array, Points
from anthropometry.core.errors import CaptureError
from anthropometry.geometry.point_clouds import build_triangle_fans, orient_normals_outward

type Scan = trimesh.Trimesh | trimesh.PointCloud

_SAMPLE_POINT_COUNT = 100_000  # about one every 4 mm
_CANDIDATE_CM_PER_UNIT = (100, 10, 2.54, 1, 0.1)
_SCAN_HEIGHT_RANGE_CM = (120, 230)  # narrow enough that only one unit fits
_MAX_EXTENT_CM = 1000  # larger than any room that a scanner covers
_MIN_CLOUD_POINTS, _MAX_CLOUD_POINTS = 5000, 40_000  # one every 2 cm, and one every 7 mm
_MAX_TRIANGLE_EDGE = 0.035  # of the height: 6 cm, the spacing of the sparsest cloud
_VIEW_CELL_CM = 1.5  # holds a dozen points, and is thinner than a wrist
_MAX_CENTRE_OFFSET = 0.15  # of the height: the distance from a body's vertex mean to its centre
_MAX_BOX_TENTHS = 25  # larger sizes are in centimetres or similar, and often round
_ROUND_SIZE_TOLERANCE = 1e-4  # a true height passes by chance once in several hundred scans
NORMAL_WEIGHT_CM = 3.0  # in correspondence search, perpendicular normals cost about 4 cm


@dataclass(frozen=True, eq=False)
class OrientedCloud:
    points_cm: Points  # in random order, so any prefix is a uniform sample
    normals: Points

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.points_cm)

    def rotate_half_turn(self) -> OrientedCloud:
        return OrientedCloud(self.points_cm * [-1, 1, -1], self.normals * [-1, 1, -1])

    def rotate_upside_down(self) -> OrientedCloud:
        top = [0, self.points_cm[:, 1].max(), 0]
        return OrientedCloud(self.points_cm * [-1, -1, 1] + top, self.normals * [-1, -1, 1])


def sample_upright_cloud(scan: Scan, height_cm: float | None = None) -> OrientedCloud:
    """Sample `scan` with its lowest point at y = 0 and its lateral axis along x.

    The result may still face either way or be upside down. If `height_cm` is None, the scan's scale
    is taken as true, in the unit that gives an adult's height.
    """
    surface = scan if isinstance(scan, trimesh.Trimesh) else _triangulate_points(scan.vertices)
    if len(surface.faces) == 0 or not 0 < surface.area < np.inf:
        raise CaptureError("no_surface", "The file holds no surface, and too few points for one.")
    points, faces = trimesh.sample.sample_surface(surface, _SAMPLE_POINT_COUNT, seed=0)
    axes = _compute_upright_axes(points)
    points = (points - points.mean(axis=0)) @ axes
    height = float(np.ptp(points[:, 1]))
    points *= height_cm / height if height_cm and height else _infer_cm_per_unit(height)
    if np.ptp(points, axis=0).max() > _MAX_EXTENT_CM:
        raise CaptureError("not_a_person", "The mesh is too wide for one body with y or z up.")
    points[:, 1] -= points[:, 1].min()
    return OrientedCloud(points, _smooth_normals(points, surface.face_normals[faces] @ axes))


def is_normalised(scan: Scan) -> bool:
    """Return whether `scan` is centred and scaled to a round box size or to the unit sphere."""
    tenths, radius = 10 * scan.extents.max(), np.linalg.norm(scan.vertices, axis=1).max()
    is_centred = np.abs(scan.bounds.mean(axis=0)).max() < _MAX_CENTRE_OFFSET * scan.extents.max()
    is_round = tenths < _MAX_BOX_TENTHS and math.isclose(
        tenths, round(tenths), rel_tol=_ROUND_SIZE_TOLERANCE
    )
    return bool(is_centred and (is_round or math.isclose(radius, 1, rel_tol=_ROUND_SIZE_TOLERANCE)))


def _triangulate_points(points: Points) -> trimesh.Trimesh:
    sample_indices = np.random.default_rng(0).permutation(len(points))[:_MAX_CLOUD_POINTS]
    points = np.unique(
        points[sample_indices][np.isfinite(points[sample_indices]).all(axis=1)], axis=0
    )
    if len(points) < _MIN_CLOUD_POINTS:
        return trimesh.Trimesh()
    faces = build_triangle_fans(points, _MAX_TRIANGLE_EDGE * np.ptp(points, axis=0).max())
    return trimesh.Trimesh(points, faces, process=False)


def _compute_upright_axes(points: Points) -> Array:
    """Return the lateral, vertical and depth axes as columns. Vertical is the longer of y and z."""
    up = np.eye(3)[1 + np.ptp(points[:, 1:], axis=0).argmax()]
    lateral = np.linalg.eigh(np.cov((points * (1 - up)).T))[1][:, -1]
    return np.column_stack([lateral, up, np.cross(lateral, up)])


def _infer_cm_per_unit(height: float) -> float:
    for scale in _CANDIDATE_CM_PER_UNIT:
        if _SCAN_HEIGHT_RANGE_CM[0] <= height * scale <= _SCAN_HEIGHT_RANGE_CM[1]:
            return scale
    raise CaptureError(
        "not_a_person",
        f"The mesh is {height:.4g} units tall, which is no standing adult in m, dm, cm, mm or "
        "inches. Check that it is whole and has y or z up, or give the person's --height.",
    )


def _smooth_normals(points: Points, normals: Points) -> Points:
    """Orient `normals` outward and average each over 12 neighbours to suppress scan noise."""
    # Where visibility does not determine the outside, the majority triangle winding does.
    winding = 1 if np.vecdot(points - points.mean(axis=0), normals).sum() >= 0 else -1
    outward = orient_normals_outward(points, winding * normals, _VIEW_CELL_CM)
    summed_normals = outward[KDTree(points).query(points, 12)[1]].sum(axis=1)
    return summed_normals / (np.linalg.norm(summed_normals, axis=1, keepdims=True) + 1e-9)
