"""Perspective cameras. The world is in centimetres with y up; pixel centres are whole numbers."""

from dataclasses import dataclass, replace

import numpy as np

from anthropometry.core.arrays import Array, Points

# The frame must include the floor this far in front of a person, for the toes or the near foot.
FOOT_EXTENT_CM = 28.0
HEADROOM_CM = 5.0


@dataclass(frozen=True, eq=False)
class Pinhole:
    """An ideal camera with a grid of pixels."""

    position_cm: Array
    axes: Array  # rows: the image's x axis, the image's y axis, the optical axis
    focal_px: float
    centre_px: Array  # the principal point, (x, y)
    size_px: tuple[int, int]  # (width, height)

    def project_homogeneous(self, points_cm: Points) -> Array:
        """Return (x d, y d, d) for each point, where (x, y) is its pixel and d its depth."""
        (x, y), focal = self.centre_px, self.focal_px
        matrix = np.array([[focal, 0, x], [0, focal, y], [0, 0, 1]]) @ self.axes
        return points_cm @ matrix.T - matrix @ self.position_cm

    def project(self, points_cm: Points) -> Points:
        homogeneous = self.project_homogeneous(points_cm)
        return homogeneous[..., :2] / homogeneous[..., 2:]

    def compute_rays(self) -> Array:
        """Return each pixel's ray direction at unit depth: (height, width, 3)."""
        width, height = self.size_px
        x = (np.arange(width) - self.centre_px[0]) / self.focal_px
        y = (np.arange(height) - self.centre_px[1]) / self.focal_px
        right, down, forward = self.axes
        return x[None, :, None] * right + y[:, None, None] * down + forward

    def crop_image(self, rows: slice, columns: slice) -> Pinhole:
        corner = np.array([columns.start, rows.start])
        size = (columns.stop - columns.start, rows.stop - rows.start)
        return replace(self, centre_px=self.centre_px - corner, size_px=size)

    def subdivide_pixels(self, factor: int) -> Pinhole:
        """Return the same camera with each pixel split into `factor` by `factor` pixels."""
        return replace(
            self,
            focal_px=self.focal_px * factor,
            centre_px=(self.centre_px + 0.5) * factor - 0.5,
            size_px=(self.size_px[0] * factor, self.size_px[1] * factor),
        )


def look_at(
    position_cm: Array,
    target_cm: Array,
    fov_deg: float,
    size_px: tuple[int, int],
    roll_deg: float = 0.0,
) -> Pinhole:
    """Create a pinhole camera that faces `target_cm`. `fov_deg` spans the image's height."""
    forward = (target_cm - position_cm) / np.linalg.norm(target_cm - position_cm)
    right = np.array([-forward[2], 0, forward[0]]) / np.hypot(forward[0], forward[2])
    down = np.cross(forward, right)
    cos, sin = np.cos(np.radians(roll_deg)), np.sin(np.radians(roll_deg))
    axes = np.array([cos * right + sin * down, cos * down - sin * right, forward])
    focal_px = size_px[1] / 2 / np.tan(np.radians(fov_deg) / 2)
    return Pinhole(position_cm, axes, float(focal_px), (np.array(size_px) - 1) / 2, size_px)


@dataclass(frozen=True)
class Camera:
    """A camera's pose and lens. It is on the +z side, facing a person who stands at the origin."""

    distance_cm: float
    height_cm: float
    fov_deg: float  # over the frame's height
    tilt_deg: float = 0.0  # downward
    roll_deg: float = 0.0
    aspect: float = 0.75  # the frame's width over its height

    def to_pinhole(self, height_px: int) -> Pinhole:
        position = np.array([0, self.height_cm, self.distance_cm], dtype=float)
        tilt = np.radians(self.tilt_deg)
        target = position - np.array([0, np.sin(tilt), np.cos(tilt)])
        size_px = (round(height_px * self.aspect), height_px)
        return look_at(position, target, self.fov_deg, size_px, self.roll_deg)


def aim(
    stature_cm: float,
    distance_cm: float,
    height_cm: float,
    fill: float = 0.85,
    top_margin_fraction: float = 0.5,
) -> Camera:
    """Solve for the field of view and the tilt that frame a standing person.

    Parameters
    ----------
    stature_cm : float
        The person's height.
    distance_cm, height_cm : float
        The camera's horizontal distance from the person, and its height above the floor.
    fill : float
        The fraction of the frame's height that the person spans, including `HEADROOM_CM` above
        the head and `FOOT_EXTENT_CM` in front of the feet.
    top_margin_fraction : float
        The fraction of the remaining height that lies above the head.

    Returns
    -------
    Camera
    """
    head_angle = np.arctan2(stature_cm + HEADROOM_CM - height_cm, distance_cm)
    feet_angle = np.arctan2(-height_cm, distance_cm - FOOT_EXTENT_CM)
    head_y = 1 - 2 * (1 - fill) * top_margin_fraction  # the frame spans y from -1 to 1
    feet_y = head_y - 2 * fill
    # atan(head_y / f) - atan(feet_y / f) equals the angle that the person spans: a quadratic in f.
    span = np.tan(head_angle - feet_angle)
    focal = (fill + np.sqrt(max(fill**2 - span**2 * head_y * feet_y, 0))) / span
    fov_deg = np.degrees(2 * np.arctan(1 / focal))
    tilt_deg = np.degrees(np.arctan(head_y / focal) - head_angle)
    return Camera(distance_cm, height_cm, float(fov_deg), float(tilt_deg))
