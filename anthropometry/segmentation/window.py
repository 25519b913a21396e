"""Resampling a region of a photo at a chosen resolution."""

from dataclasses import dataclass

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Points


@dataclass(frozen=True)
class Window:
    """A grid of square cells over a photo.

    Attributes
    ----------
    left_px, top_px : float
        The offset of the grid's top-left corner from the photo's.
    cell_px : float
        The side of a cell, in photo pixels.
    columns, rows : int
        The grid's size, in cells.
    """

    left_px: float
    top_px: float
    cell_px: float
    columns: int
    rows: int

    @classmethod
    def whole(cls, shape: tuple[int, ...], rows: int) -> Window:
        """Cover a photo of `shape` with `rows` rows, or fewer if its aspect ratio exceeds 3."""
        cell_px = max(shape[0], shape[1] / 3) / rows
        return cls(0, 0, cell_px, *(max(2, round(side / cell_px)) for side in shape[1::-1]))

    @classmethod
    def from_image_shape(cls, shape: tuple[int, ...]) -> Window:
        """Create a window with one cell per pixel of an image of `shape`."""
        return cls(0, 0, 1, shape[1], shape[0])

    def pad_cells(self, cell_count: int) -> Window:
        left_px, top_px = (
            corner - cell_count * self.cell_px for corner in (self.left_px, self.top_px)
        )
        return Window(
            left_px, top_px, self.cell_px, self.columns + 2 * cell_count, self.rows + 2 * cell_count
        )

    def from_photo(self, points_px: Points) -> Points:
        return (points_px - (self.left_px - 0.5, self.top_px - 0.5)) / self.cell_px - 0.5

    def to_photo(self, points: Points) -> Points:
        """Convert (column, row) to the photo's (x, y). In both, integers are cell centres."""
        return (points + 0.5) * self.cell_px + (self.left_px - 0.5, self.top_px - 0.5)

    def resample(self, values: Array, source: Window, fill_value: float | None = None) -> Array:
        """Resample `values` from `source`. With no `fill_value`, the border is replicated."""
        scale = self.cell_px / source.cell_px
        x, y = source.from_photo(self.to_photo(np.zeros(2)))
        return cv2.warpAffine(
            values,
            np.array([[scale, 0, x], [0, scale, y]]),
            (self.columns, self.rows),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE if fill_value is None else cv2.BORDER_CONSTANT,
            borderValue=(fill_value or 0,) * 3,
        )


class Pyramid:
    """An image pyramid, which makes coarse resampling fast and anti-aliased.

    Parameters
    ----------
    image : (H, W) or (H, W, channels) array

    Attributes
    ----------
    shape : tuple of int
        The shape of `image`.
    levels : list of arrays
        `image`, then successive 2 x 2 averages until the shorter side is below 64 pixels.
    """

    def __init__(self, image: Array) -> None:
        self.shape = image.shape
        self.levels = [image]
        while min(image.shape[:2]) >= 64:
            image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            self.levels.append(image)

    def select_level(self, cell_px: float) -> tuple[Array, Window]:
        """Return the coarsest level whose pixel size is at most about `cell_px`, and its grid."""
        level_index = int(np.clip(np.log2(cell_px) + 0.4, 0, len(self.levels) - 1))
        image = self.levels[level_index]
        return image, Window(0, 0, 2**level_index, image.shape[1], image.shape[0])

    def view(self, window: Window, fill_value: float | None = None) -> Array:
        return window.resample(*self.select_level(window.cell_px), fill_value)
