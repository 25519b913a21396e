"""Data augmentation for the segmentation network: random crops and colour jitter."""

import cv2
import numpy as np
from numpy.random import Generator

from anthropometry.core.arrays import Array, Image
from anthropometry.segmentation.network import PADDING_LEVEL, get_crop_window, get_full_frame_window
from anthropometry.segmentation.window import Window
from anthropometry.training.segmenter.example import LabelledPhoto

FULL_FRAME_PROBABILITY = 0.2  # the full-frame pass only has to locate the person


def sample_crop(rng: Generator, example: LabelledPhoto) -> tuple[Image, Array]:
    """Return an augmented crop of `example`, and its true coverage at half resolution."""
    photo, coverage = example.decode_photo(), example.decode_coverage()
    left, top, width, height = cv2.boundingRect(coverage.levels[0])
    window = get_full_frame_window(photo.shape)
    if height and rng.random() > FULL_FRAME_PROBABILITY:
        box_noise = rng.normal(0, 0.03 * height, 4)  # error of the full-frame pass's box
        window = get_crop_window(*np.add((left, top, left + width, top + height), box_noise))
    centre = ((window.columns - 1) / 2, (window.rows - 1) / 2)
    jitter = np.vstack([cv2.getRotationMatrix2D(centre, rng.normal(0, 3), 1), (0, 0, 1)])
    stretch = rng.choice([-1, 1]) * np.exp(rng.normal(0.02, 0.08))
    jitter[0] = stretch * jitter[0] + (0, 0, (1 - stretch) * centre[0])

    def warp_to_window(values: Array, source: Window, border_value: int) -> Array:
        zoom, (x, y) = (
            window.cell_px / source.cell_px,
            source.from_photo(window.to_photo(np.zeros(2))),
        )
        transform = np.array([[zoom, 0, x], [0, zoom, y]]) @ jitter
        flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (window.columns, window.rows)
        return cv2.warpAffine(values, transform, size, flags=flags, borderValue=(border_value,) * 3)

    pixels, grid = photo.select_level(window.cell_px)
    image = warp_to_window(_jitter_colours(rng, pixels), grid, PADDING_LEVEL)
    truth = warp_to_window(*coverage.select_level(window.cell_px), 0)
    return image, cv2.resize(truth, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _jitter_colours(rng: Generator, image: Image) -> Image:
    """Jitter the colours. A tenth of images get permuted channels, to force reliance on shape."""
    saturation = rng.uniform(0.6, 1.35)
    mixing = (saturation * np.eye(3) + (1 - saturation) / 3) * rng.normal(1, 0.05, (3, 1))
    mixing = rng.permutation(mixing) if rng.random() < 0.1 else mixing
    gain, offset = rng.uniform(0.65, 1.3), np.full(3, rng.normal(0, 10))
    return cv2.transform(image, np.column_stack([gain * mixing, offset]))
