"""One training example of the segmenter."""

from dataclasses import dataclass

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Image
from anthropometry.segmentation.logit_map import PersonBox
from anthropometry.segmentation.window import Pyramid, Window


@dataclass(frozen=True, eq=False)
class LabelledPhoto:
    """A photo and its true coverage, kept compressed so that thousands fit in memory."""

    jpeg: Array
    png: Array
    person_box: PersonBox | None  # None for an empty room
    is_exact: bool  # whether the coverage has subpixel accuracy

    @classmethod
    def from_image(cls, image: Image, coverage: Array, is_exact: bool) -> LabelledPhoto:
        jpeg = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 93])[1]
        mask = coverage > 127
        person_box = (
            PersonBox.from_mask(mask, Window.from_image_shape(mask.shape)) if mask.any() else None
        )
        return cls(jpeg, cv2.imencode(".png", coverage)[1], person_box, is_exact)

    def decode_photo(self) -> Pyramid:
        return Pyramid(np.asarray(cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR_RGB)))

    def decode_coverage(self) -> Pyramid:
        return Pyramid(np.asarray(cv2.imdecode(self.png, cv2.IMREAD_GRAYSCALE)))
