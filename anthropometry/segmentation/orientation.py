"""Candidate rotations of a photo, scored by the detector alone for speed."""

from collections.abc import Sequence

import numpy as np

from anthropometry.core.arrays import Image
from anthropometry.models import cache_per_model_directory
from anthropometry.segmentation.detector import HEIGHT_FRACTIONS, detect
from anthropometry.segmentation.model import SegmenterModel
from anthropometry.segmentation.trees import ProbeTrees
from anthropometry.segmentation.window import Pyramid

MAX_SIDE_PX = 350  # the detector uses no higher resolution
ROTATION_LOGIT_MARGIN = 1.0  # none of 100 upright photos scored this much higher when rotated


def find_likely_rotations(image: Image, rotations: Sequence[int] = (1, 2, 3)) -> list[int]:
    """Return the `rotations` (anticlockwise quarter turns) that may score above the input image."""
    downscaled, _ = Pyramid(image).select_level(max(image.shape) / MAX_SIDE_PX)
    rotated = (Pyramid(np.rot90(downscaled, rotation).copy()) for rotation in (0, *rotations))
    current_score, *scores = (
        detect(photo, _load_detector(), 1, height_fractions=HEIGHT_FRACTIONS[2:])[0][1]
        for photo in rotated
    )
    return [
        rotation
        for rotation, score in zip(rotations, scores, strict=True)
        if score > current_score - ROTATION_LOGIT_MARGIN
    ]


@cache_per_model_directory
def _load_detector() -> ProbeTrees:
    return SegmenterModel.load().detector
