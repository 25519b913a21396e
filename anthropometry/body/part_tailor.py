"""Each part's girth, length and seam girth (Yan and Kämäräinen 2021, section 3.3)."""

import numpy as np

from anthropometry.body.model import load_body_model
from anthropometry.body.parts import pieces
from anthropometry.body.skeleton import SEGMENT_PARENTS, SEGMENTS
from anthropometry.core.arrays import Array, Points
from anthropometry.geometry.sections import Surface, compute_planar_hull, perimeter, sample_stations
from anthropometry.models import cache_per_model_directory

_GIRTH_SEARCH_RANGE = (0.35, 0.65)  # fractions of the part's length searched for its largest girth


def get_part_measurement_names(part: str) -> list[str]:
    """Return the names in the vector m of `part`: its girth, length and seam girths."""
    seams = [name for name, parent in SEGMENT_PARENTS.items() if parent and part in (name, parent)]
    return [f"{part}_part_girth", f"{part}_part_length", *(f"{name}_seam_girth" for name in seams)]


def measure_parts(vertices_cm: Points) -> dict[str, float]:
    """Return the 50 part measurements in cm. A seam is named after the child part that it joins."""
    vertices = np.ascontiguousarray(vertices_cm, float)
    values_cm = {}
    for part in SEGMENTS:
        start, end = (vertices[indices].mean(axis=0) for indices in _find_axis_ends(part))
        surface = Surface(vertices, load_body_model().edges(part))
        first, last = (start + fraction * (end - start) for fraction in _GIRTH_SEARCH_RANGE)
        normal = surface.find_min_girth_normal((first + last) / 2, end - start)
        values_cm[f"{part}_part_girth"] = max(
            surface.girth(origin, normal) for origin in sample_stations(first, last)
        )
        values_cm[f"{part}_part_length"] = float(np.linalg.norm(end - start))
        if SEGMENT_PARENTS[part]:
            values_cm[f"{part}_seam_girth"] = perimeter(
                compute_planar_hull(vertices[pieces()[part].seam])
            )
    return values_cm


@cache_per_model_directory
def _find_axis_ends(part: str) -> tuple[Array, Array]:
    """Return the vertex indices at each end of the axis of `part`."""
    seams = {name: mesh_part.seam for name, mesh_part in pieces().items()}
    if part == "pelvis":
        return np.r_[seams["thigh_left"], seams["thigh_right"]], seams["abdomen"]
    for child, parent in SEGMENT_PARENTS.items():
        if parent == part:
            return seams[part], seams[child]  # the chest's first child is the neck
    mean_cm, part_vertices = load_body_model().mean_cm, pieces()[part].vertices
    distances = np.linalg.norm(mean_cm[part_vertices] - mean_cm[seams[part]].mean(axis=0), axis=1)
    return seams[part], part_vertices[[distances.argmax()]]
