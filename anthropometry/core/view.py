"""An analysed silhouette: its outline, body parts, landmarks and scale."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from anthropometry.core.arrays import Array, Mask, Points
from anthropometry.core.capture import Capture
from anthropometry.core.drawable import Drawable
from anthropometry.core.silhouette import Silhouette
from anthropometry.core.viewpoint import Viewpoint

type Facing = Literal["front", "left", "right"]  # a side view faces the image's left or right


def apply_homography(homography: Array, points: Points) -> Points:
    """Transform `points` (..., 2) by a 3 x 3 `homography`."""
    homogeneous = points @ homography[:, :2].T + homography[:, 2]
    return homogeneous[..., :2] / homogeneous[..., 2:]


@dataclass(frozen=True, eq=False)
class BodyParts(Drawable):
    """A `Part` for each cell of a coarse square grid laid over the figure."""

    labels: Array  # uint8; a cell outside the figure has the label of the nearest part
    inside: Mask
    to_cell: Array  # 3 x 3 homography from a pixel's (x, y) to the grid's (column, row)

    def at(self, points_px: Points) -> Array:
        """Return the `Part` at each of `points_px`, or the nearest part for a background point."""
        cells = np.rint(apply_homography(self.to_cell, points_px)).astype(int)
        cells = cells.clip(0, len(self.labels) - 1)
        return self.labels[cells[..., 1], cells[..., 0]]


@dataclass(frozen=True, eq=False)
class Landmarks(Drawable):
    """Every point named in `anatomy.LANDMARKS`, with the outline that they were found on."""

    points_px: dict[str, Array]
    outline_px: list[Points]  # closed rings: the outer one, then any gaps that it encloses
    facing: Facing
    misfit: float  # mean outline-to-template distance, as a fraction of the height

    def __getitem__(self, name: str) -> Array:
        return self.points_px[name]


@dataclass(frozen=True, eq=False)
class Profile:
    """A figure's shape in units of its height: upright, y down, and a side view facing right.

    The lines of `landmarks.profile` are `trunk` and, from the front, each arm and leg.
    """

    landmarks: Points  # in the order of `anatomy.LANDMARKS`
    widths: dict[str, Array]  # for each line, the width of the body at each band along it
    centre_offsets: dict[str, Array]  # the offset of each band's centre from the line
    rows: dict[str, Array]  # sampled at equal steps from the top of the silhouette to its bottom

    def to_vector(self) -> Array:
        line_features = [*self.widths.values(), *self.centre_offsets.values()]
        return np.concatenate(
            [*line_features, self.landmarks.ravel(), self.rows["area"], self.rows["span"] / 2]
        )


@dataclass(frozen=True, eq=False)
class View(Drawable):
    """One analysed photo. Points are (x, y) in pixels of `capture.image`.

    Attributes
    ----------
    capture : Capture
    silhouette : Silhouette
    parts : BodyParts
        The body part labels.
    landmarks : Landmarks
    cm_per_px : float
        This view's scale, which applies to points transformed by `to_level`.
    chords_px : dict of str to (2, 2) array
        The endpoints of the body's width or depth at each girth, by landmark name.
    profile : Profile
        Shape features in units of the height.
    height_px : float
        The stature, from skull to soles.
    viewpoint : Viewpoint
    to_level : (3, 3) array
        The homography to the pixels of a camera with zero pitch.
    """

    capture: Capture
    silhouette: Silhouette
    parts: BodyParts
    landmarks: Landmarks
    cm_per_px: float
    chords_px: dict[str, Points]  # the two ends of each tape line, by the landmark that it crosses
    profile: Profile
    height_px: float  # from skull to soles
    viewpoint: Viewpoint
    to_level: Array  # 3 x 3 homography to the pixels of a level camera

    def level_points(self, points_px: Points) -> Points:
        return apply_homography(self.to_level, points_px)

    def chord_cm(self, girth: str) -> float | None:
        """Return the width or depth at `girth`, averaged over visible limbs, or None if absent."""
        names = (girth, f"{girth}_left", f"{girth}_right")
        lengths_px = [self._chord_lengths_px[name] for name in names if name in self.chords_px]
        return sum(lengths_px) / len(lengths_px) * self.cm_per_px if lengths_px else None

    @cached_property
    def _chord_lengths_px(self) -> dict[str, float]:
        ends = self.level_points(np.reshape([*self.chords_px.values()], (-1, 2, 2)))
        return {
            name: math.dist(*pair) for name, pair in zip(self.chords_px, ends.tolist(), strict=True)
        }
