"""One view with its outline, landmarks and tape lines."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Image, Points
from anthropometry.core.view import View

BACKGROUND_COLOUR, BODY_COLOUR = (255, 255, 255), (205, 212, 222)
OUTLINE_COLOUR, LANDMARK_COLOUR, TAPE_COLOUR = (0, 114, 178), (213, 94, 0), (0, 158, 115)
CANVAS_MARGIN = 0.04  # of the figure's height
_SUBPIXEL_BITS = 4


class Canvas:
    """An image cropped to an outline, whose drawing methods take the photo's pixel coordinates."""

    def __init__(self, outline_px: list[Points], height_px: int) -> None:
        low, high = outline_px[0].min(axis=0), outline_px[0].max(axis=0)
        margin_px = CANVAS_MARGIN * (high - low).max()
        self.corner = low - margin_px
        size = high + margin_px - self.corner
        self.scale = height_px / max(size[1], size[0] / 2)
        self.size = (max(round(size[0] * self.scale), 1), height_px)
        self.image = np.full((height_px, self.size[0], 3), BACKGROUND_COLOUR, np.uint8)

    def crop_image(self, image: Array) -> Array:
        """Crop and scale a photo-sized `image` to this canvas."""
        to_canvas = np.column_stack([np.eye(2), -self.corner]) * self.scale
        return cv2.warpAffine(image, to_canvas, self.size)

    def draw_lines(self, paths: Iterable[Points], colour: Sequence[int], width: int = 1) -> None:
        fixed = [self._to_fixed_point(path) for path in paths]
        cv2.polylines(self.image, fixed, True, colour, width, cv2.LINE_AA, _SUBPIXEL_BITS)

    def fill_rings(self, rings: Iterable[Points], colour: Sequence[int]) -> None:
        fixed = [self._to_fixed_point(ring) for ring in rings]
        cv2.fillPoly(self.image, fixed, colour, cv2.LINE_AA, _SUBPIXEL_BITS)

    def draw_points(self, points: Iterable[Array], colour: Sequence[int]) -> None:
        radius = max(2, self.size[1] // 160) << _SUBPIXEL_BITS
        for point in points:
            centre = self._to_fixed_point(point).tolist()
            cv2.circle(self.image, centre, radius, colour, -1, cv2.LINE_AA, _SUBPIXEL_BITS)

    def _to_fixed_point(self, points_px: Points) -> Array:
        return np.rint((points_px - self.corner) * self.scale * 2**_SUBPIXEL_BITS).astype(np.int32)


def draw_view(view: View, photo: bool = False, height_px: int = 480) -> Image:
    """Draw the outline, landmarks and chords of `view`, cropped to the person.

    Parameters
    ----------
    view : View
    photo : bool
        Whether to draw on the photo instead of the filled silhouette.
    height_px : int

    Returns
    -------
    (height_px, width, 3) array of RGB uint8
    """
    outline_px = view.landmarks.outline_px
    canvas = Canvas(outline_px, height_px)
    if photo:
        canvas.image = canvas.crop_image(np.ascontiguousarray(view.capture.image))
    else:
        canvas.fill_rings(outline_px, BODY_COLOUR)
    canvas.draw_lines(outline_px, OUTLINE_COLOUR)
    canvas.draw_lines(view.chords_px.values(), TAPE_COLOUR, width=2)
    canvas.draw_points(view.landmarks.points_px.values(), LANDMARK_COLOUR)
    return canvas.image


def side_by_side(images: Iterable[Array], height_px: int = 480) -> Image:
    """Scale `images` to one height and concatenate them horizontally.

    Parameters
    ----------
    images : iterable of arrays
        Each is (H, W, 3) RGB uint8, (H, W) grey uint8, or an (H, W) bool mask.
    height_px : int

    Returns
    -------
    (height_px, width, 3) array of RGB uint8
    """
    row = []
    for image in images:
        image = image * np.uint8(255) if image.dtype == bool else image
        size = (max(round(image.shape[1] * height_px / len(image)), 1), height_px)
        scaled = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        row.append(scaled if scaled.ndim == 3 else cv2.cvtColor(scaled, cv2.COLOR_GRAY2RGB))
    return np.hstack(row)


def encode_png(image: Image) -> bytes:
    """Encode an RGB `image` as a PNG file."""
    return cv2.imencode(".png", image[..., ::-1])[1].tobytes()
