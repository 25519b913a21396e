"""Iterative closest point in the plane (Nguyen and Nguyen 2016, section 3)."""

import math
from dataclasses import dataclass

import numpy as np

from anthropometry.core.arrays import Array, Points
from anthropometry.core.compiled import jit_compile
from anthropometry.geometry.curves import apply


@dataclass(frozen=True, eq=False)
class Alignment:
    """An ICP fit. It keeps every iteration's 2 x 3 transform, from the identity on."""

    steps: list[Array]
    distances: Array  # from each moved source point to its closest target point

    @property
    def transform(self) -> Array:
        return self.steps[-1]


def icp(source: Points, target: Points, max_distance: float, iterations: int = 50) -> Alignment:
    """Rigidly align `source` to `target` by iterative closest point (Nguyen and Nguyen 2016).

    Each iteration pairs every source point p with its closest target point q, rejects the distant
    pairs, and finds the rotation R and translation t that minimise Σ |R p + t - q|².

    Parameters
    ----------
    source : (n, 2) array
    target : (m, 2) array
    max_distance : float
        The rejection threshold, in the points' unit. A small value leaves no correspondences, and
        a large one lets outliers bias the fit.
    iterations : int
        The maximum count. It stops earlier once the correspondences are unchanged.

    Returns
    -------
    Alignment
        The final (2, 3) `transform`, all `steps` from the identity on, and the (n,) `distances`.
    """
    steps = [np.eye(2, 3)]
    closest, distances = closest_points(source, target)
    for _ in range(iterations):
        matched = distances < max_distance
        if np.count_nonzero(matched) < 2:
            break
        steps.append(fit_rigid_transform(source[matched], target[closest[matched]]))
        previous = closest
        closest, distances = closest_points(apply(steps[-1], source), target)
        if (closest == previous).all():
            break
    return Alignment(steps, distances)


@jit_compile
def closest_points(source: Points, target: Points) -> tuple[Array, Array]:
    """Find the nearest target point to each source point, by exhaustive search.

    Parameters
    ----------
    source : (n, 2) float array
    target : (m, 2) float array

    Returns
    -------
    indices : (n,) int64 array
        Into `target`.
    distances : (n,) array
        Euclidean, in the points' unit.
    """
    closest = np.zeros(len(source), np.int64)
    min_squared_distances = np.full(len(source), np.inf)
    for i in range(len(source)):
        for j in range(len(target)):
            squared_distance = (source[i, 0] - target[j, 0]) ** 2 + (
                source[i, 1] - target[j, 1]
            ) ** 2
            if squared_distance < min_squared_distances[i]:
                closest[i], min_squared_distances[i] = j, squared_distance
    return closest, np.sqrt(min_squared_distances)


@jit_compile
def fit_rigid_transform(source: Points, target: Points) -> Array:
    """Find the rotation R and translation t that minimise Σ |R p + t - q|² over pairs (p, q).

    With centred points as complex numbers, the rotation angle is arg Σ conj(p) q.
    """
    p, q = source[:, 0] + 1j * source[:, 1], target[:, 0] + 1j * target[:, 1]
    angle = np.angle(np.sum(np.conj(p - p.mean()) * (q - q.mean())))
    cos, sin = math.cos(angle), math.sin(angle)
    translation = q.mean() - complex(cos, sin) * p.mean()
    return np.array([[cos, -sin, translation.real], [sin, cos, translation.imag]])
