"""High-resolution edge refinement in a narrow band that is unrolled along the outline.

In the unrolled image every edge is vertical and centred, with the foreground on its left,
whatever its orientation in the photo. A few trees therefore suffice to localise it.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Mask, Points
from anthropometry.geometry.curves import compute_ring_normals, resample_ring
from anthropometry.segmentation.colour import brightness_and_tints
from anthropometry.segmentation.features import compute_colour_distance, compute_contrast, to_bytes
from anthropometry.segmentation.logit_map import LogitMap, sigmoid
from anthropometry.segmentation.window import Pyramid, Window

STEPS_PER_HEIGHT = 700
POINT_SPACING = 3  # in steps
OFFSETS = np.arange(-11.5, 12, dtype=np.float32)  # of the band's columns, in steps outward
SEARCH_COLUMNS = np.abs(OFFSETS) < 5  # the columns that are searched for the edge
PRIOR_LOGITS = -0.9 * OFFSETS  # per column, before the trees' correction
SMOOTHING_ROW_COUNT = 11  # about 8 cm of outline; its neighbours compensate for one uncertain row


def extract_rings(mask: Mask, window: Window) -> list[Points]:
    """Return the outer and hole contours of `mask` in photo pixels, with the mask on their left."""
    # A contour joins the centres of boundary cells, so upsampling moves it closer to the edge.
    upsampled = cv2.resize(mask * np.uint8(255), None, fx=2, fy=2) > 127
    contours, _ = cv2.findContours(upsampled.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return [window.to_photo(ring[:, 0] / 2 - 0.25) for ring in contours if len(ring) > 24]


@dataclass(frozen=True, eq=False)
class Band:
    """An image with one row per ring point, sampled along that point's outward normal."""

    rings: list[Points]
    step_px: float

    @classmethod
    def from_rings(cls, rings: list[Points], height_px: float) -> Band:
        step_px = height_px / STEPS_PER_HEIGHT
        lengths = [cv2.arcLength(ring.astype(np.float32), closed=True) for ring in rings]
        counts = [max(8, int(length / step_px / POINT_SPACING)) for length in lengths]
        resampled = [
            resample_ring(ring, 2 * count) for ring, count in zip(rings, counts, strict=True)
        ]
        return cls([_smooth_ring(_smooth_ring(ring))[::2] for ring in resampled], step_px)

    def unroll_values(self, values: Array, window: Window) -> Array:
        """Sample `values`, which lie on the grid of `window`, at each cell of the band."""
        points = window.from_photo(np.vstack(self.rings)).astype(np.float32)
        steps = (self._outward_normals * self.step_px / window.cell_px).astype(np.float32)
        x, y = (points[:, axis, None] + steps[:, axis, None] * OFFSETS for axis in (0, 1))
        return cv2.remap(values, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def get_search_cells(self) -> Array:
        return np.flatnonzero(np.tile(SEARCH_COLUMNS, sum(map(len, self.rings))))

    def compute_feature_planes(self, photo: Pyramid, logit_map: LogitMap) -> list[Array]:
        """Compute the uint8 feature planes of the unrolled band."""
        colours = brightness_and_tints(self.unroll_values(*photo.select_level(self.step_px)))
        blurred = cv2.blur(colours, (1, 5))
        points = np.vstack(self.rings)
        relative_y = (points[:, 1] - points[:, 1].min()) / self.step_px / STEPS_PER_HEIGHT
        row_features = [
            to_bytes(relative_y[:, None], 250, 0),
            to_bytes(self._outward_normals[:, 1:], 125),
        ]
        return [
            *cv2.split(colours),
            *cv2.split(blurred),
            *_compute_edge_planes(colours),
            *_compute_edge_planes(blurred),
            to_bytes(self.unroll_values(logit_map.log_odds, logit_map.window), 15),
            np.tile(np.arange(len(OFFSETS), dtype=np.uint8), (len(points), 1)),
            *(np.repeat(plane, len(OFFSETS), axis=1) for plane in row_features),
        ]

    def refine_rings(self, logits: Array) -> list[Points]:
        """Move each ring point to the expected edge offset: the sum of its row's probabilities."""
        displacements = (
            (_compute_foreground_probability(logits) - 0.5).sum(axis=1, keepdims=True)
            * self.step_px
            * self._outward_normals
        )
        ends = np.cumsum([len(ring) for ring in self.rings])
        return np.split(np.vstack(self.rings) + displacements, ends[:-1])

    def compute_edge_uncertainty(self, logits: Array) -> Array:
        """Return the edge's width in steps, sum of p (1 - p), smoothed over neighbouring rows."""
        inside = _compute_foreground_probability(logits)
        return cv2.blur(
            (inside * (1 - inside)).sum(axis=1, keepdims=True), (1, SMOOTHING_ROW_COUNT)
        )[:, 0]

    @cached_property
    def _outward_normals(self) -> Points:
        return np.vstack([compute_ring_normals(_smooth_ring(ring)) for ring in self.rings])


def _compute_foreground_probability(logits: Array) -> Array:
    """Return the foreground probability of each search cell: (rows, search columns)."""
    return sigmoid(PRIOR_LOGITS[SEARCH_COLUMNS] + logits.reshape(-1, SEARCH_COLUMNS.sum()))


def _compute_edge_planes(colours: Array) -> list[Array]:
    """Compute the colour gradient, and each cell's position from the inner to the outer colour."""
    padded = cv2.copyMakeBorder(colours, 0, 0, 1, 1, cv2.BORDER_REPLICATE)
    gradient = compute_colour_distance(padded[:, 2:], padded[:, :-2])
    max_gradient = gradient[:, SEARCH_COLUMNS].max(axis=1, keepdims=True) + np.float32(3)
    cumulative_gradient = np.cumsum(gradient * SEARCH_COLUMNS * (gradient / max_gradient), axis=1)
    blurred = cv2.blur(colours, (3, 1))
    inner, outer = (
        cv2.resize(blurred[:, [column]], blurred.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        for column in (6, -7)
    )
    to_inner, to_outer = (
        compute_colour_distance(colours, inner),
        compute_colour_distance(colours, outer),
    )
    return [
        gradient,
        to_bytes(gradient / max_gradient, 200, 0),
        to_bytes(cumulative_gradient / (cumulative_gradient[:, -1:] + 1), 255, 0),
        to_outer,
        to_bytes(to_outer / (to_inner + np.float32(3) + to_outer), 255, 0),
        compute_contrast(
            *(cv2.extractChannel(side, 0) for side in (padded[:, 2:], padded[:, :-2]))
        ),
    ]


def _smooth_ring(ring: Points) -> Points:
    return (np.roll(ring, 1, axis=0) + 2 * ring + np.roll(ring, -1, axis=0)) / 4
