"""Foreground log-odds on a window, and the person's bounding box."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Mask
from anthropometry.segmentation.morphology import find_largest_regions
from anthropometry.segmentation.window import Window

MAX_LOGIT = 8.0  # log-odds are clipped to +-MAX_LOGIT


def sigmoid(log_odds: Array) -> Array:
    """Convert log-odds to probability."""
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


@dataclass(frozen=True)
class PersonBox:
    """A person's vertical axis, top, height and half-width, in photo pixels."""

    axis_px: float
    top_px: float
    height_px: float
    half_width_px: float  # from the axis to the farthest hand or foot

    @classmethod
    def from_axis(cls, axis_px: float, top_px: float, height_px: float) -> PersonBox:
        """Create a box with the default half-width, for use before the arms are segmented."""
        return cls(axis_px, top_px, height_px, 0.28 * height_px)

    @classmethod
    def from_mask(cls, mask: Mask, window: Window) -> PersonBox:
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        cumulative_area = np.count_nonzero(mask, axis=0).cumsum()
        axis = float(np.searchsorted(cumulative_area, cumulative_area[-1] / 2)) + 0.5
        return cls(
            window.left_px + axis * window.cell_px,
            window.top_px + top * window.cell_px,
            height * window.cell_px,
            max(axis - left, left + width - axis) * window.cell_px,
        )

    def get_window(self, rows: int, margin: float, shape: tuple[int, ...]) -> Window:
        """Return a window of `rows` rows per person height, plus `margin`, clipped to `shape`."""
        cell_px, margin_px = self.height_px / rows, margin * self.height_px
        # The horizontal margin is larger, since a missed arm is longer than a missed foot.
        half_width_px = self.half_width_px + 1.5 * margin_px
        left, top = max(self.axis_px - half_width_px, 0), max(self.top_px - margin_px, 0)
        right = min(self.axis_px + half_width_px, shape[1])
        bottom = min(self.top_px + self.height_px + margin_px, shape[0])
        cells = (max(2, round(length / cell_px)) for length in (right - left, bottom - top))
        return Window(left, top, cell_px, *cells)

    def get_square_window(self, cell_count: int) -> Window:
        """Return a square window that normalises the person's position and scale."""
        side_px = 1.2 * self.height_px
        top_px = self.top_px - 0.1 * self.height_px
        return Window(
            self.axis_px - side_px / 2, top_px, side_px / cell_count, cell_count, cell_count
        )


@dataclass(frozen=True, eq=False)
class LogitMap:
    """log(P(foreground) / P(background)) per cell. Points outside `window` are background."""

    window: Window
    log_odds: Array

    @cached_property
    def probability(self) -> Array:
        return sigmoid(self.log_odds)

    def on(self, window: Window) -> LogitMap:
        """Resample the log-odds onto `window`."""
        padded = cv2.copyMakeBorder(self.log_odds, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        return LogitMap(
            window, window.resample(padded, self.window.pad_cells(1), fill_value=-MAX_LOGIT / 2)
        )

    def find_regions(self, count: int) -> list[Mask]:
        """Return the `count` largest foreground regions, bridging gaps at the neck or knees."""
        foreground = self.log_odds > -0.5
        kernel = np.ones((self.window.rows // 20 * 2 + 1, 1), np.uint8)
        dilated = cv2.dilate(foreground.view(np.uint8), kernel)
        return [foreground & region for region in find_largest_regions(dilated, count)]

    def compute_bounds_px(self) -> Array:
        """Return (left, top, right, bottom) of the foreground cells, in photo pixels."""
        left, top, width, height = cv2.boundingRect((self.log_odds > 0).view(np.uint8))
        corners = np.array([[left, top], [left + width, top + height]])
        return self.window.to_photo(corners - 0.5).ravel()

    def update_box(self, previous: PersonBox) -> PersonBox:
        """Return the largest region's box, or `previous` if that has under 70% of its height."""
        boxes = (PersonBox.from_mask(region, self.window) for region in self.find_regions(1))
        return next((box for box in boxes if box.height_px > 0.7 * previous.height_px), previous)
