"""Rectification: the homography that rotates the camera about its centre to zero pitch."""

import cv2
import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.view import apply_homography
from anthropometry.core.viewpoint import Viewpoint
from anthropometry.geometry.rows import is_skewed_left

MARGIN_PX = 4
MAX_RAY_ANGLE_DEG = 68  # rectification stretches a steeper ray without bound


def level(coverage: Array, viewpoint: Viewpoint) -> tuple[Array, Array]:
    """Rectify a silhouette to zero pitch: H = K R K⁻¹ (Hartley and Zisserman, 8.4).

    The scale is then uniform from head to foot. The silhouette is also mirrored if it is skewed
    left, so that a photo and its mirror image give identical results.

    Parameters
    ----------
    coverage : (height, width) uint8 array
    viewpoint : Viewpoint

    Returns
    -------
    levelled : uint8 array
        Cropped to the figure, which keeps its height in pixels.
    to_level : (3, 3) array
        From the photo's pixels to those of `levelled`.
    """
    rows, columns = coverage.shape
    mirror = np.eye(3)
    if is_skewed_left(coverage):
        coverage, mirror[0] = cv2.flip(coverage, 1), (-1, 0, columns - 1)
    left, top, width, height = cv2.boundingRect(coverage)
    box = np.add((left, top), np.multiply([[0, 0], [1, 0], [0, 1], [1, 1]], (width, height)))
    focal, centre_y = viewpoint.focal_px, (rows - 1) / 2
    top_angle_deg, bottom_angle_deg = np.degrees(np.arctan((centre_y - box[[0, -1], 1]) / focal))
    pitch = np.radians(
        np.clip(
            viewpoint.pitch_deg,
            -MAX_RAY_ANGLE_DEG - bottom_angle_deg,
            MAX_RAY_ANGLE_DEG - top_angle_deg,
        )
    )
    to_ray = np.array([[1, 0, -(columns - 1) / 2], [0, 1, -centre_y], [0, 0, focal]])
    cos, sin = np.cos(pitch), np.sin(pitch)
    rotated = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]]) @ to_ray
    corners = apply_homography(rotated, box)
    scale = height / np.ptp(corners[:, 1])
    x, y = MARGIN_PX - scale * corners.min(axis=0)
    to_level = np.array([[scale, 0, x], [0, scale, y], [0, 0, 1]]) @ rotated
    size = np.ceil(scale * np.ptp(corners, axis=0)).astype(int) + 2 * MARGIN_PX
    return cv2.warpPerspective(coverage, to_level, size.tolist()), to_level @ mirror
