"""Measures a 3D scan, and rejects one that is not a standing person."""

import numpy as np
import trimesh
from scipy.spatial import KDTree

from anthropometry.body.cloud import Scan, is_normalised, sample_upright_cloud
from anthropometry.body.model import load_body_model, scale_to_height
from anthropometry.body.registration import Registration, find_outliers, register_scan
from anthropometry.body.skeleton import SEGMENTS
from anthropometry.body.tailor import Tailoring, measure_body
from anthropometry.core.anatomy import SIDES
from anthropometry.core.arrays import Array, Points
from anthropometry.core.capture import Person
from anthropometry.core.distribution import Marginal, MeasurementDistribution
from anthropometry.core.errors import CaptureError
from anthropometry.core.measurements import GIRTHS
from anthropometry.core.mesh import Mesh
from anthropometry.core.result import Flag, Result

_REVIEW_OUTLIER_FRACTION, _MAX_OUTLIER_FRACTION = 0.03, 0.12  # of the scan's surface
_MIN_BODY_COVERAGE, _MIN_GIRTH_COVERAGE, _MIN_EXTREMITY_COVERAGE = 0.65, 0.4, 0.15
_MAX_THIGH_TILT_DEG = 25
_MAX_STOOP_DEG = 12  # the body population stands within 11° of its mean
_HEAD_MEASUREMENTS = ("head", "neck", "neck_base")
_HAIR_FLAG = Flag(
    "hair",
    "review",
    "Hair or a hat hides the head, so the head and the neck are not measured, and the top of the "
    "skull is inferred from the body. Scan again with the hair flat, or tape them.",
    _HEAD_MEASUREMENTS,
)
NORMALISED_FLAG = Flag(
    "normalised",
    "review",
    "The mesh is centred and exactly a round size, so its true scale is probably lost. Give the "
    "person's --height.",
)


def measure_scan(scan: Scan, height_cm: float | None = None) -> Result:
    """Measure a scan of one standing person by registering the template to it.

    Parameters
    ----------
    scan : trimesh.Trimesh or trimesh.PointCloud
        With the body along y or z, either way up, in m, dm, cm, mm or inches.
    height_cm : float, optional
        The upright stature to which the body is scaled, whatever the scan's unit and pose.

    Returns
    -------
    Result
        Measurements in cm with NaN intervals. Girths that lie in holes are omitted. The status is
        `failed` if the scan is not a standing person.
    """
    try:
        registration = register_scan(sample_upright_cloud(scan, height_cm))
        flags = _check_fit(registration)
    except CaptureError as error:
        return Result(None, flags=(Flag(error.code, "failed", error.message),), method="tailor")
    if height_cm is None and is_normalised(scan):
        flags.append(NORMALISED_FLAG)
    mesh = registration.rest_mesh
    if height_cm:  # the scan's own height includes hair, and is reduced by a stoop
        mesh = Mesh(scale_to_height(mesh.vertices_cm, height_cm), mesh.faces)
    tailoring = measure_body(mesh)
    hidden = _HEAD_MEASUREMENTS if registration.is_head_hidden else ()
    uncovered = _find_uncovered_girths(mesh, tailoring, registration.is_covered)
    if uncovered := tuple(girth for girth in uncovered if girth not in hidden):
        message = f"The scan lacks most of the {', '.join(uncovered)}. Scan again to measure there."
        flags.append(Flag("holes", "review", message, uncovered))
    marginals = {
        name: Marginal(value, source="table")
        for name, value in tailoring.measurements_cm.items()
        if name not in (*uncovered, *hidden)
    }
    person = Person(height_cm or round(float(mesh.vertices_cm[:, 1].max()), 1))
    return Result(person, MeasurementDistribution(marginals), tuple(flags), method="tailor")


def _compute_coverage(registration: Registration, *segments: str) -> float:
    model = load_body_model()
    areas = trimesh.triangles.area(registration.posed_cm[model.faces])
    inside = model.select_vertices(*segments)[model.faces[:, 0]]
    return float(np.average(registration.is_covered, weights=areas * inside))


def _find_rejection_reason(registration: Registration, outlier_fraction: float) -> str | None:
    joints = load_body_model().compute_joints(registration.posed_cm)
    thighs = trimesh.unitize([joints[f"hip_{side}"] - joints[f"knee_{side}"] for side in SIDES])
    if outlier_fraction > _MAX_OUTLIER_FRACTION:
        return (
            f"{outlier_fraction:.0%} of the mesh fits no standing body. It must be one person, "
            "upright along y or z, with no floor or furniture."
        )
    if thighs[:, 1].min() < np.cos(np.radians(_MAX_THIGH_TILT_DEG)):
        return "The person is sitting or striding. Scan them standing, with straight legs."
    if (coverage := _compute_coverage(registration, *SEGMENTS)) < _MIN_BODY_COVERAGE:
        return f"The mesh covers only {coverage:.0%} of a body. Scan all around."
    for name, segments in (("head", ["head"]), ("feet", ["foot_left", "foot_right"])):
        if name == "head" and registration.is_head_hidden:
            continue
        if _compute_coverage(registration, *segments) < _MIN_EXTREMITY_COVERAGE:
            return f"The mesh lacks the {name}, so it gives no height. Scan from head to toe."
    return None


def _compute_trunk_flexion_deg(vertices_cm: Points) -> float:
    """Return the sagittal angle from the legs' axis to the axis from the waist to the head."""
    joints = load_body_model().compute_joints(vertices_cm)
    legs = sum(joints[f"hip_{side}"] - joints[f"ankle_{side}"] for side in SIDES)
    _, heights, depths = np.transpose([legs, joints["head"] - joints["spine"]])
    return float(np.degrees(np.diff(np.arctan2(depths, heights))[0]))


def _check_fit(registration: Registration) -> list[Flag]:
    outlier_fraction = float(find_outliers(registration.fitted_cm, registration.cloud).mean())
    if reason := _find_rejection_reason(registration, outlier_fraction):
        raise CaptureError("not_a_person", reason)
    flags = [_HAIR_FLAG] if registration.is_head_hidden else []
    if outlier_fraction > _REVIEW_OUTLIER_FRACTION:
        message = (
            f"{outlier_fraction:.0%} of the mesh is not shaped like skin. Loose clothes, long "
            "hair, a stand or an unusual pose may have changed the numbers."
        )
        flags.append(Flag("poor_fit", "review", message))
    # Measured on the surface, since the fit may explain a stoop by shape as well as by pose.
    stoop_deg = _compute_trunk_flexion_deg(registration.posed_cm)
    stoop_deg -= _compute_trunk_flexion_deg(load_body_model().mean_cm)
    if abs(stoop_deg) > _MAX_STOOP_DEG:
        message = (
            f"The person {'stoops' if stoop_deg > 0 else 'leans back'} by {abs(stoop_deg):.0f}°, "
            "which changes the chest, the waist and the trunk's lengths. Scan them upright."
        )
        flags.append(Flag("not_upright", "review", message))
    return flags


def _find_uncovered_girths(mesh: Mesh, tailoring: Tailoring, is_covered: Array) -> tuple[str, ...]:
    """Return the girths whose loops the scan mostly lacks, on both sides for a limb."""
    tree = KDTree(mesh.vertices_cm[mesh.faces].mean(axis=1))

    def compute_girth_coverage(girth: str) -> float:
        tapes = tailoring.tapes(girth).values()
        return max(is_covered[tree.query(tape.points_cm)[1]].mean() for tape in tapes)

    return tuple(girth for girth in GIRTHS if compute_girth_coverage(girth) < _MIN_GIRTH_COVERAGE)
