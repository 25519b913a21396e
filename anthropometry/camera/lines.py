"""The room's vertical edges meet at a vanishing point, whose distance gives the pitch."""

from typing import NamedTuple

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Image

DETECTION_ROW_COUNT = 512
MIN_SEGMENT_LENGTH = 0.05  # of the frame's height
MAX_SEGMENT_SLOPE = 0.45  # the most that a vertical edge slants, even with the camera on the floor
SLOPE_NOISE_STD = 0.007  # radians, from imperfect walls, doors and lenses
MIN_INLIER_LENGTH = 0.6  # summed over the inlier segments, in frame heights
MIN_INLIER_FRACTION = 0.45  # of the summed length of all near-vertical segments
_ROLLS = np.linspace(-0.12, 0.12, 33)[:, None, None]
_KEYSTONES = np.linspace(-1.1, 1.1, 89)[:, None]


class Keystone(NamedTuple):
    """The convergence of vertical lines: the reciprocal of the vanishing point's distance.

    Attributes
    ----------
    value : float
        tan(pitch) / focal length, with the focal length in frame heights.
    std : float
        The standard deviation of `value`.
    """

    value: float
    std: float


def upright_segments(image: Image, coverage: Array) -> Array:
    """Detect long, near-vertical line segments in the background.

    Parameters
    ----------
    image : (H, W, 3) array of RGB uint8
    coverage : (H, W) uint8 array
        The person. Segments whose midpoint is on or near them are dropped.

    Returns
    -------
    (n, 2, 2) array
        Both endpoints of each segment, as (x, y) from the frame's centre, in frame heights.
    """
    size = (max(round(DETECTION_ROW_COUNT * image.shape[1] / len(image)), 8), DETECTION_ROW_COUNT)
    # Area averaging is fast for a factor of exactly 2.
    oversampled = cv2.resize(
        cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (2 * size[0], 2 * DETECTION_ROW_COUNT)
    )
    grey = cv2.resize(oversampled, size, interpolation=cv2.INTER_AREA)
    detected = cv2.ximgproc.createFastLineDetector(
        round(MIN_SEGMENT_LENGTH * DETECTION_ROW_COUNT), 1.4, 25, 45
    ).detect(grey)
    ends = np.empty((0, 2, 2)) if detected is None else detected.reshape(-1, 2, 2)
    person_mask = cv2.dilate(cv2.resize(coverage, size), np.ones((13, 13), np.uint8))
    x, y = ends.mean(axis=1).clip(0, np.subtract(size, 1)).astype(int).T
    dx, dy = np.abs(ends[:, 1] - ends[:, 0]).T
    is_valid = (person_mask[y, x] == 0) & (dx < MAX_SEGMENT_SLOPE * dy)
    return (ends[is_valid] - np.subtract(size, 1) / 2) / DETECTION_ROW_COUNT


def room_keystone(segments: Array) -> Keystone | None:
    """Estimate the vertical vanishing point of `segments`.

    A line x = x₀ + s y through the vanishing point has s = roll + keystone · x₀. A Hough
    transform over roll and keystone selects the inliers, and weighted least squares on them gives
    the estimate and its standard deviation.

    Parameters
    ----------
    segments : (n, 2, 2) array
        From `upright_segments`.

    Returns
    -------
    Keystone or None
        None if the inliers are too few or too short.
    """
    dx, dy = (segments[:, 1] - segments[:, 0]).T
    slopes, lengths = dx / dy, np.abs(dy)
    intercepts = segments[:, 0, 0] - slopes * segments[:, 0, 1]
    stds = np.hypot(SLOPE_NOISE_STD, 1 / DETECTION_ROW_COUNT / lengths)
    residuals = np.subtract(
        (slopes - _ROLLS) / (2 * stds), _KEYSTONES * intercepts / (2 * stds), dtype=np.float32
    )
    # `exp` is vectorised in float32, and slow if it underflows.
    votes = np.exp(-np.minimum(residuals**2 / 2, 50)) @ lengths.astype(np.float32)
    inliers = np.abs(residuals[np.unravel_index(votes.argmax(), votes.shape)]) < 1.5
    if inliers.sum() < 3 or lengths[inliers].sum() < max(
        MIN_INLIER_LENGTH, MIN_INLIER_FRACTION * lengths.sum()
    ):
        return None
    design_matrix = (
        np.column_stack([np.ones(len(slopes)), intercepts])[inliers] / stds[inliers, None]
    )
    covariance = np.linalg.inv(design_matrix.T @ design_matrix + 1e-3 * np.eye(2))
    _, keystone = covariance @ design_matrix.T @ (slopes / stds)[inliers]
    # Segments of one edge have correlated errors, so inflate the standard deviation.
    return Keystone(float(keystone), float(np.hypot(2 * np.sqrt(covariance[1, 1]), 0.02)))
