"""Silhouettes normalised for roll, position and height, so that any two can be compared."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Points
from anthropometry.geometry.curves import apply, compute_perpendiculars
from anthropometry.geometry.rows import measure_row_widths

GRID_SIZE = 96  # cells from head to foot, and as many across
HEAD_BAND = (0.0, 0.14)
SHIN_BAND = (0.7, 0.86)
UNIT_TO_CELL = np.array([[GRID_SIZE, 0, (GRID_SIZE - 1) / 2], [0, GRID_SIZE, -0.5]])


@dataclass(frozen=True, eq=False)
class NormalisedSilhouette:
    """Unit coordinates run from y = 0 at the top to 1 at the bottom, with x = 0 on the axis."""

    outline_px: list[Points]
    to_px: Array  # 2 x 3, from unit coordinates
    thumbnail: Array  # (GRID, GRID) coverage, 0 to 1
    rows: dict[str, Array] = field(default_factory=dict)  # from `measure_row_widths`

    @cached_property
    def to_unit(self) -> Array:
        return cv2.invertAffineTransform(self.to_px)

    @property
    def to_cell(self) -> Array:
        return UNIT_TO_CELL @ np.vstack([self.to_unit, (0, 0, 1)])

    @cached_property
    def outline(self) -> Points:
        """The points of all rings, in unit coordinates."""
        return apply(self.to_unit, np.vstack(self.outline_px))

    def mirrored(self) -> NormalisedSilhouette:
        rows = self.rows | {"middle": -self.rows["middle"]}
        return NormalisedSilhouette(
            self.outline_px, self.to_px * (-1, 1, 1), self.thumbnail[:, ::-1], rows
        )


def stand_upright(coverage: Array, outline_px: list[Points]) -> NormalisedSilhouette:
    """Normalise a silhouette: remove the camera's roll and scale it to unit height.

    The vertical axis passes through the centroids of the head and of the shins.

    Parameters
    ----------
    coverage : (H, W) uint8 array
    outline_px : list of (n, 2) arrays
        From `trace_outline`.

    Returns
    -------
    NormalisedSilhouette
        In its unit coordinates, y runs from 0 at the top to 1 at the bottom, and x is 0 on the
        axis.
    """
    outer = outline_px[0]
    head, shins = _compute_band_centroid(outer, HEAD_BAND), _compute_band_centroid(outer, SHIN_BAND)
    axis = np.array([(shins[0] - head[0]) / max(shins[1] - head[1], 1), 1])
    axis /= np.linalg.norm(axis)
    projections = (outer - head) @ axis
    height_px = max(np.ptp(projections), 1)
    top = head + projections.min() * axis
    figure = NormalisedSilhouette(
        outline_px,
        np.column_stack([compute_perpendiculars(axis) * height_px, axis * height_px, top]),
        coverage,
    )
    # Supersample by 3 and average, so that each cell holds its foreground fraction.
    supersampled = cv2.warpAffine(
        coverage, 3 * figure.to_cell + (0, 0, 1), (3 * GRID_SIZE, 3 * GRID_SIZE)
    )
    thumbnail = cv2.resize(supersampled, (GRID_SIZE, GRID_SIZE), interpolation=cv2.INTER_AREA)
    return replace(
        figure,
        thumbnail=thumbnail / np.float32(255),
        rows=measure_row_widths(coverage, figure.to_px),
    )


def _compute_band_centroid(ring: Points, band: tuple[float, float]) -> Array:
    """Return the centroid of the area in `ring` between the two height fractions in `band`."""
    top, bottom = ring[:, 1].min() + np.ptp(ring[:, 1]) * np.array(band)
    # With y clipped to the band, the ring encloses exactly the area inside the band.
    clipped = np.column_stack([ring[:, 0], ring[:, 1].clip(top, bottom)])
    moments = cv2.moments(clipped.astype(np.float32))
    return np.array([moments["m10"], moments["m01"]]) / max(moments["m00"], 1e-6)
