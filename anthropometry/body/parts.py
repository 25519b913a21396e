"""Splits the template into 17 parts with shared seam vertices, and merges them again.

After Yan and Kämäräinen (2021, section 3.2).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from anthropometry.body.model import load_body_model
from anthropometry.body.skeleton import SEGMENT_PARENTS, SEGMENTS
from anthropometry.core.arrays import Array, Points
from anthropometry.models import cache_per_model_directory

_SMOOTHING_RADIUS_CM = 6.0  # a seam's correction falls to zero at this distance


@dataclass(frozen=True, eq=False)
class MeshPart:
    vertices: Array  # sorted indices into the template
    seam: Array  # the subset shared with the parent: the paper's interface points
    border: Array  # the subset shared with any other part

    def rows(self, vertices: Array) -> Array:
        """Map the template indices `vertices` to row indices within this part."""
        return np.searchsorted(self.vertices, vertices)

    @cached_property
    def smoothing_weights(self) -> Array:
        """(vertices, border): the weight of each border vertex's displacement on each vertex."""
        mean_cm = load_body_model().mean_cm
        distances = cdist(mean_cm[self.vertices], mean_cm[self.border])
        weights = (distances + 1e-6) ** -4
        falloff = np.maximum(1 - distances.min(axis=1, keepdims=True) / _SMOOTHING_RADIUS_CM, 0)
        return falloff * weights / weights.sum(axis=1, keepdims=True)


@cache_per_model_directory
def pieces() -> dict[str, MeshPart]:
    """Split the template into its 17 parts. A face that spans two parts belongs to the child.

    Returns
    -------
    dict of str to MeshPart
        By segment name, parents first. Each has template vertex indices: all its `vertices`, the
        `seam` shared with its parent, and the `border` shared with any other part.
    """
    model = load_body_model()
    face_segments = model.segments[model.faces].max(axis=1)
    vertices = {name: np.unique(model.faces[face_segments == i]) for i, name in enumerate(SEGMENTS)}
    is_shared = np.bincount(np.concatenate(list(vertices.values()))) > 1
    return {
        name: MeshPart(
            indices,
            seam=indices[np.isin(indices, vertices.get(SEGMENT_PARENTS[name], []))],
            border=indices[is_shared[indices]],
        )
        for name, indices in vertices.items()
    }


def solve_procrustes(source: Points, target: Points) -> tuple[Array, Array]:
    """Return the rotation R and translation t that minimise |source @ R + t - target| (eq. 2)."""
    source_centre, target_centre = source.mean(axis=0), target.mean(axis=0)
    left, _, right = np.linalg.svd((source - source_centre).T @ (target - target_centre))
    left[:, -1] *= np.sign(np.linalg.det(left @ right))  # excludes reflections
    rotation = left @ right
    return rotation, target_centre - source_centre @ rotation


def align(shapes: Mapping[str, Points]) -> dict[str, Points]:
    """Rigidly align each part's seam with its parent's, from the pelvis outward.

    Each transform solves the orthogonal Procrustes problem (Yan and Kämäräinen 2021, equation 2).

    Parameters
    ----------
    shapes : mapping of str to (k, 3) array
        Each part's vertices in cm, in the order of ``pieces()[name].vertices``.

    Returns
    -------
    dict of str to (k, 3) array
        The transformed vertices in cm. The pelvis is unchanged.
    """
    aligned = dict(shapes)
    for name, parent in SEGMENT_PARENTS.items():
        if parent:
            seam = pieces()[name].seam
            rotation, translation = solve_procrustes(
                shapes[name][pieces()[name].rows(seam)],
                aligned[parent][pieces()[parent].rows(seam)],
            )
            aligned[name] = shapes[name] @ rotation + translation
    return aligned


def sew(aligned: Mapping[str, Points]) -> Points:
    """Merge aligned parts at the mean of their borders, and blend each correction inward.

    Equations 3 and 4 of Yan and Kämäräinen (2021) displace nearby vertices by the seam's mean
    offset. This uses the offsets of the nearest seam vertices, by inverse distance weighting, which
    also closes a seam that is too wide on one side only.

    Parameters
    ----------
    aligned : mapping of str to (k, 3) array
        Each part's vertices in cm, as `align` returns them.

    Returns
    -------
    (13348, 3) array
        The whole body's vertices in cm, in the template's order.
    """
    merged = _average_shared_vertices(aligned)
    smoothed = {}
    for name, part in pieces().items():
        offsets = merged[part.border] - aligned[name][part.rows(part.border)]
        smoothed[name] = aligned[name] + part.smoothing_weights @ offsets
    return _average_shared_vertices(smoothed)


def _average_shared_vertices(aligned: Mapping[str, Points]) -> Points:
    vertex_count = len(load_body_model().mean_cm)
    total, copy_counts = np.zeros((vertex_count, 3)), np.zeros((vertex_count, 1))
    for name, part in pieces().items():
        total[part.vertices] += aligned[name]
        copy_counts[part.vertices] += 1
    return total / copy_counts
