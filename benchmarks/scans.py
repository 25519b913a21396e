"""Simulated scans of the body model, with the artefacts of real scans."""

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from anthropometry.body.pose import compute_pose

HOLE_RADIUS_CM = 5


def simulate_scan(body, rng, missing=0.1, noise_cm=0.2, arms_deg=None):
    """Simulate a scan in cm: reposed, subdivided, with holes, noise and a random yaw."""
    abduction_deg = (rng.uniform(15, 45) if arms_deg is None else arms_deg) - 30
    leg_abduction_deg, elbow_flexion_deg = rng.uniform(0, 5), rng.uniform(0, 20)
    angles = {"head": (rng.normal(0, 4), rng.normal(0, 5), 0)}
    for side, sign in (("left", 1), ("right", -1)):
        angles[f"shoulder_{side}"] = (rng.normal(0, 4), 0, sign * abduction_deg + rng.normal(0, 2))
        angles[f"elbow_{side}"] = (-elbow_flexion_deg, 0, 0)
        angles[f"hip_{side}"] = (0, 0, sign * leg_abduction_deg)
        angles[f"ankle_{side}"] = (0, 0, -sign * leg_abduction_deg)
    posed = compute_pose(body, angles).transform_vertices(body.vertices_cm)
    scan = trimesh.Trimesh(posed, body.mesh.faces, process=False).subdivide()
    kept, areas = np.ones(len(scan.faces), bool), scan.area_faces / scan.area
    while areas[~kept].sum() < missing:
        centre = rng.choice(scan.triangles_center, p=areas)
        kept &= np.linalg.norm(scan.triangles_center - centre, axis=1) > HOLE_RADIUS_CM
    noisy = scan.vertices + rng.normal(0, noise_cm, scan.vertices.shape)
    rotated = Rotation.from_euler("y", rng.uniform(0, 360), degrees=True).apply(noisy)
    return trimesh.Trimesh(rotated + rng.normal(0, 50, 3), scan.faces[kept], process=False)
