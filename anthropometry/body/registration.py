"""Registers the template to a scan (Yan and Kämäräinen 2021, section 3.1).

Shape and pose parameters are fitted first, which aligns every limb. Non-rigid ICP then
displaces each vertex from that parametric fit to the scan's surface.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import trimesh
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.spatial import KDTree

from anthropometry.body.cloud import NORMAL_WEIGHT_CM, OrientedCloud
from anthropometry.body.model import MODEL_HEIGHT_CM, load_body_model
from anthropometry.body.population import load_population
from anthropometry.body.pose import compute_pose_transforms
from anthropometry.body.skeleton import JOINTS, REST_ARM_DEG, SEGMENTS
from anthropometry.body.tailor import measure_body
from anthropometry.core.anatomy import SIDES
from anthropometry.core.arrays import Array, Points
from anthropometry.core.mesh import Mesh
from anthropometry.geometry.raster import compute_vertex_normals
from anthropometry.geometry.skinning import apply_skinning, invert_skinning

# Prior standard deviations of a standing person's joint angles about x, y and z, in degrees.
# Shape explains an upright person's posture, so flexion of the spine and chest has a narrow prior.
_TRUNK_STD_DEG = {"pelvis": (3, 10, 3), "spine": (2, 4, 3), "chest": (2, 0, 0), "head": (8, 10, 5)}
_LIMB_STD_DEG = {
    "clavicle": (0, 0, 3), "shoulder": (15, 10, 30), "elbow": (25, 15, 20), "wrist": (20, 20, 20),
    "hip": (4, 8, 8), "ankle": (5, 10, 8),
}  # fmt: skip
# Initial (abduction, inward elbow flexion) in degrees: straight arms, then hands on the hips.
_INITIAL_ARM_POSES_DEG = (*((degrees, 0) for degrees in range(10, 100, 13)), (35, 75), (45, 95))
_JOINT_STD_DEG = _TRUNK_STD_DEG | {
    f"{name}_{side}": deg for name, deg in _LIMB_STD_DEG.items() for side in SIDES
}
_ANGLE_STD_DEG = np.array([_JOINT_STD_DEG.get(joint, (0, 0, 0)) for joint in JOINTS], float)
_IS_FREE_ANGLE = _ANGLE_STD_DEG > 0
_SHAPE_COMPONENT_COUNT = 80
_TRANSLATION_STD_CM, _SCALE_STD = (
    5.0,
    0.02,
)  # the scale is relative to the scan's height

_OUTLIER_DISTANCE_CM = 2.0  # a scan point further than this from the fitted body is an outlier
_OUTLIER_SAMPLE_COUNT = 10_000
_MAX_HAIR_FRACTION = 0.01  # of the scan's surface: outliers around the head
_MAX_HEAD_FRACTION = 0.4  # of the scan's surface; above it, the scan is no body with hair
_MAX_HAIR_CM = 20
_MAX_HEAD_GIRTH_CM = 64  # at `MODEL_HEIGHT_CM`; ANSUR II's mean is 57

_CORRESPONDENCE_COUNT = 2500
_TOLERANCE_SCHEDULE_CM = np.geomspace(8, 0.7, 18)  # coarse to fine: one Gauss-Newton step at each
_ICP_SCHEDULE = (
    (12, 3.5),
    (4, 3),
    (1.5, 2.5),
    (0.6, 2),
    (0.3, 1.5),
    (0.3, 1.2),
)  # (stiffness, search radius in cm)


@dataclass(frozen=True, eq=False)
class Registration:
    """The template registered to the scan, and the same body transformed back to the rest pose."""

    cloud: OrientedCloud
    posed_cm: Points
    rest_cm: Points
    fitted_cm: Points  # the parametric fit, before non-rigid ICP
    is_covered: Array  # for each face, whether the scan has a surface there
    is_head_hidden: bool  # if so, `cloud` excludes the head and the neck

    @property
    def rest_mesh(self) -> Mesh:
        """The rest-pose mesh with its soles at y = 0, as `measure_body` expects."""
        return Mesh(self.rest_cm - [0, self.rest_cm[:, 1].min(), 0], load_body_model().faces)


def register_scan(cloud: OrientedCloud) -> Registration:
    """Register the template to `cloud`. A head that hair hides is inferred from the body."""
    body = _PosedBody(float(cloud.points_cm[:, 1].max()))
    cloud, parameters = _initialise_fit(body, cloud)
    parameters = _fit_parameters(body, parameters, cloud)
    fitted = body.compute_vertices(parameters)
    if is_head_hidden := _is_head_hidden(body, parameters, cloud):
        is_kept = ~_select_head_points(fitted, cloud.points_cm)
        cloud = OrientedCloud(cloud.points_cm[is_kept], cloud.normals[is_kept])
        parameters = _fit_parameters(body, parameters, cloud)
        fitted = body.compute_vertices(parameters)
    posed, is_covered = _run_non_rigid_icp(fitted, cloud)
    rest = invert_skinning(
        posed, load_body_model().skin_weights, body.compute_transforms(parameters)
    )
    return Registration(cloud, posed, rest, fitted, is_covered, is_head_hidden)


def find_outliers(vertices_cm: Points, cloud: OrientedCloud) -> Array:
    """Return whether each point of a sample of `cloud` is far from the body `vertices_cm`."""
    points = cloud.points_cm[:_OUTLIER_SAMPLE_COUNT]
    distances, nearest = KDTree(vertices_cm).query(points)
    normals = compute_vertex_normals(vertices_cm, load_body_model().faces)[nearest]
    normal_distances = np.abs(np.vecdot(points - vertices_cm[nearest], normals))
    return (normal_distances > _OUTLIER_DISTANCE_CM) | (distances > 2 * _OUTLIER_DISTANCE_CM)


def _is_head_hidden(body: _PosedBody, parameters: Array, cloud: OrientedCloud) -> bool:
    """Detect irregular hair as outliers, and smooth hair as an implausibly large fitted head."""
    fitted = body.compute_vertices(parameters)
    is_head = _select_head_points(fitted, cloud.points_cm[:_OUTLIER_SAMPLE_COUNT])
    if is_head.mean() > _MAX_HEAD_FRACTION:
        return False
    rest_mesh = Mesh(body.compute_rest_vertices(parameters), body.model.faces)
    head_cm = measure_body(rest_mesh).measure_value("head") / np.sqrt(body.scale)
    hair_fraction = np.mean(is_head & find_outliers(fitted, cloud))
    return bool(hair_fraction > _MAX_HAIR_FRACTION or head_cm > _MAX_HEAD_GIRTH_CM)


def _select_head_points(vertices_cm: Points, points_cm: Points) -> Array:
    """Return whether each of `points_cm` is within a hairstyle's reach of the head or the neck."""
    distances, nearest = KDTree(vertices_cm).query(points_cm, distance_upper_bound=_MAX_HAIR_CM)
    is_head = load_body_model().select_vertices("head", "neck")
    return np.isfinite(distances) & is_head.take(nearest, mode="clip")


class _PosedBody:
    """A posed body as a function of shape, angles, translation and scale, all as z-scores."""

    def __init__(self, height_cm: float) -> None:
        self.model = load_body_model()
        self.scale = height_cm / MODEL_HEIGHT_CM
        mean = self.model.mean_cm
        # Scale is an extra shape component: a scan may include hair or lack the top of the head.
        shapes = np.concatenate(
            [load_population().components_cm[:_SHAPE_COMPONENT_COUNT], [_SCALE_STD * mean]]
        )
        self.mean, self.shapes = self.scale * mean, self.scale * shapes
        self.mean_joints = self.model.joint_weights @ self.mean
        self.shape_joints = self.model.joint_weights @ self.shapes

    def initialise_parameters(
        self, arm_poses_deg: Sequence[tuple[int, int]], translation_cm: Array
    ) -> Array:
        """Return the mean body with the left and the right arm in `arm_poses_deg`."""
        angles = np.zeros(_IS_FREE_ANGLE.shape)
        for side, sign, (abduction, flexion) in zip(SIDES, (1, -1), arm_poses_deg, strict=True):
            angles[JOINTS.index(f"shoulder_{side}"), 2] = sign * (abduction - REST_ARM_DEG)
            angles[JOINTS.index(f"elbow_{side}"), 2] = -sign * flexion
        scores = np.zeros(len(self.shapes))
        return np.r_[
            scores,
            angles[_IS_FREE_ANGLE] / _ANGLE_STD_DEG[_IS_FREE_ANGLE],
            translation_cm / _TRANSLATION_STD_CM,
        ]

    def compute_transforms(self, parameters: Array) -> Array:
        scores, angle_scores, translation = np.split(parameters, [len(self.shapes), -3])
        angles = _ANGLE_STD_DEG.copy()
        angles[_IS_FREE_ANGLE] *= angle_scores
        joints = self.mean_joints + np.tensordot(scores, self.shape_joints, 1)
        transforms = compute_pose_transforms(joints, dict(zip(JOINTS, angles, strict=True)))
        transforms[:, :, 3] += _TRANSLATION_STD_CM * translation
        return transforms

    def compute_rest_vertices(self, parameters: Array) -> Points:
        scores = parameters[: len(self.shapes)].astype(np.float32)
        return self.mean + np.tensordot(scores, self.shapes, 1)

    def compute_vertices(self, parameters: Array) -> Points:
        posed = apply_skinning(
            self.compute_rest_vertices(parameters),
            self.model.skin_weights,
            self.compute_transforms(parameters),
        )
        return posed.astype(float)

    def compute_jacobian(self, parameters: Array, indices: Array) -> Array:
        """Return the finite-difference Jacobian with shape (parameters, indices, 3)."""
        step, weights = 0.02, self.model.skin_weights[indices]
        rest = self.compute_rest_vertices(parameters)[indices]
        baseline = apply_skinning(rest, weights, self.compute_transforms(parameters))
        rows = []
        for i, delta in enumerate(step * np.eye(len(parameters))):
            perturbed = rest + step * self.shapes[i, indices] if i < len(self.shapes) else rest
            rows.append(
                apply_skinning(perturbed, weights, self.compute_transforms(parameters + delta))
                - baseline
            )
        return np.array(rows) / step


def _find_correspondences(vertices: Points, cloud: OrientedCloud) -> tuple[Array, Array]:
    """Match a sample of `cloud` to `vertices` by position and normal: (distances, indices)."""
    normals = compute_vertex_normals(vertices, load_body_model().faces)
    sample = np.c_[
        cloud.points_cm[:_CORRESPONDENCE_COUNT],
        NORMAL_WEIGHT_CM * cloud.normals[:_CORRESPONDENCE_COUNT],
    ]
    return KDTree(np.c_[vertices, NORMAL_WEIGHT_CM * normals]).query(sample)


def _initialise_fit(body: _PosedBody, cloud: OrientedCloud) -> tuple[OrientedCloud, Array]:
    """Estimate the scan's vertical orientation, facing direction and arm angle."""
    orientations = [
        [
            (rotated, *_select_initial_parameters(body, rotated))
            for rotated in (upright, upright.rotate_half_turn())
        ]
        for upright in (cloud, cloud.rotate_upside_down())
    ]
    candidates = []
    # The initial residual rejects upside down, but front and back separate only after some steps.
    for rotated, _, parameters in min(
        orientations, key=lambda orientation: min(start[1] for start in orientation)
    ):
        for tolerance_cm in _TOLERANCE_SCHEDULE_CM[:6:2]:
            parameters = _run_gauss_newton_step(body, parameters, rotated, tolerance_cm)
        candidates.append((rotated, parameters))
    return min(
        candidates, key=lambda candidate: _compute_residual(body, candidate[1], candidate[0])
    )


def _select_initial_parameters(body: _PosedBody, cloud: OrientedCloud) -> tuple[float, Array]:
    """Return the residual and parameters of the mean body with each arm's best-fitting pose."""
    points = cloud.points_cm
    trunk = points[(np.abs(points[:, 0]) < 20) & (points[:, 1] > 80 * body.scale)]
    if len(trunk) == 0:
        trunk = points
    model_trunk = body.mean[body.model.select_vertices("pelvis", "abdomen", "chest")]
    translation = (trunk.mean(axis=0) - model_trunk.mean(axis=0)) * [1, 0, 1]
    starts = [
        body.initialise_parameters([pose] * 2, translation) for pose in _INITIAL_ARM_POSES_DEG
    ]
    distances = np.array(
        [_find_correspondences(body.compute_vertices(p), cloud)[0] for p in starts]
    )
    is_left = points[:_CORRESPONDENCE_COUNT, 0] > translation[0]
    side_residuals = distances @ np.c_[is_left, ~is_left] / len(is_left)  # (poses, sides)
    poses = [_INITIAL_ARM_POSES_DEG[index] for index in side_residuals.argmin(axis=0)]
    return float(side_residuals.min(axis=0).sum()), body.initialise_parameters(poses, translation)


def _fit_parameters(body: _PosedBody, parameters: Array, cloud: OrientedCloud) -> Array:
    for tolerance_cm in _TOLERANCE_SCHEDULE_CM:
        parameters = _run_gauss_newton_step(body, parameters, cloud, tolerance_cm)
    return parameters


def _compute_residual(body: _PosedBody, parameters: Array, cloud: OrientedCloud) -> float:
    return float(_find_correspondences(body.compute_vertices(parameters), cloud)[0].mean())


def _run_gauss_newton_step(
    body: _PosedBody, parameters: Array, cloud: OrientedCloud, tolerance: float
) -> Array:
    """Update `parameters` once. Residuals run from scan points, so holes contribute none."""
    vertices = body.compute_vertices(parameters)
    distances, indices = _find_correspondences(vertices, cloud)
    offsets, normals = (
        cloud.points_cm[:_CORRESPONDENCE_COUNT] - vertices[indices],
        cloud.normals[:_CORRESPONDENCE_COUNT],
    )
    # Point-to-plane terms allow tangential sliding; a small point-to-point term stabilises them.
    directions = np.concatenate(
        [normals[:, None], np.tile(0.15 * np.eye(3), (_CORRESPONDENCE_COUNT, 1, 1))], 1
    )
    directions /= tolerance * np.hypot(1, distances / (2 + 2 * tolerance))[:, None, None] ** 2
    jacobian = np.einsum(
        "pna,nda->pnd", body.compute_jacobian(parameters, indices), directions, optimize=True
    )
    jacobian = jacobian.reshape(len(parameters), -1)
    residuals = np.einsum("na,nda->nd", offsets, directions).ravel()
    hessian = jacobian @ jacobian.T + np.eye(len(parameters))  # the prior is a unit normal
    return parameters + np.linalg.solve(hessian, jacobian @ residuals - parameters)


def _compute_scan_offsets(
    vertices: Points, cloud: OrientedCloud, radius_cm: float
) -> tuple[Points, Array]:
    """Return each face centre's offset to the scan, and whether the scan covers that face.

    Each offset is a mean over several points, since a convex-hull girth would follow noise peaks.
    """
    mesh = trimesh.Trimesh(vertices, load_body_model().faces, process=False)
    centres, normals = mesh.triangles_center[:, None], mesh.face_normals[:, None]
    distances, neighbours = cloud.tree.query(
        mesh.triangles_center, 6, distance_upper_bound=radius_cm
    )
    neighbours = np.minimum(
        neighbours, len(cloud.points_cm) - 1
    )  # KDTree returns n for no neighbour
    is_valid = np.isfinite(distances) & (np.vecdot(cloud.normals[neighbours], normals) > 0.3)
    heights = np.vecdot(cloud.points_cm[neighbours] - centres, normals)
    counts = is_valid.sum(axis=1)
    mean_heights = (heights * is_valid).sum(axis=1) / np.maximum(counts, 1)
    return mesh.face_normals * mean_heights[:, None], counts >= 2


def _run_non_rigid_icp(fitted: Points, cloud: OrientedCloud) -> tuple[Points, Array]:
    """Run the optimal-step ICP of Amberg et al. (2007), with a translation d for each affine map.

    Each step minimises Σ w |c + d - u|² over the face centres c and their correspondences u, plus
    stiffness Σ |dᵢ - dⱼ|² over the edges. w is 0 in the scan's holes.
    """
    faces, edges = load_body_model().faces, load_body_model().edges(*SEGMENTS)
    identity = sparse.eye_array(len(fitted), format="csr")
    differences = identity[edges[:, 0]] - identity[edges[:, 1]]
    centres = (identity[faces[:, 0]] + identity[faces[:, 1]] + identity[faces[:, 2]]) / 3
    displacements = np.zeros_like(fitted)
    for stiffness, radius_cm in _ICP_SCHEDULE:
        offsets, is_covered = _compute_scan_offsets(fitted + displacements, cloud, radius_cm)
        weighted = centres.T @ sparse.diags_array(is_covered + 1e-6)
        system = weighted @ centres + stiffness * differences.T @ differences
        displacements = spsolve(system.tocsc(), weighted @ (centres @ displacements + offsets))
    return fitted + displacements, is_covered
