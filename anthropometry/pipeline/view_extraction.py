"""From one photo to its view, in any of the four orientations."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from anthropometry import quality
from anthropometry.core.arrays import Array
from anthropometry.core.capture import Capture
from anthropometry.core.errors import CaptureError
from anthropometry.core.view import View
from anthropometry.estimators.view_regressions import predict_posture
from anthropometry.landmarks import analyse
from anthropometry.pipeline.options import PipelineComponents
from anthropometry.quality.framing import is_cut_at_top
from anthropometry.segmentation import find_silhouette
from anthropometry.segmentation.orientation import find_likely_rotations
from anthropometry.segmentation.reflection import remove_reflection

SIDEWAYS_TURNS = 1, 3  # anticlockwise, in multiples of 90 degrees
QUARTER_TURNS = 2, *SIDEWAYS_TURNS
MAX_UPRIGHT_RESIDUAL = 0.012  # about 2% of upright outlines exceed it
# Stricter than the check on an unrotated photo, as each of three rotations may match by chance.
MAX_ROTATED_RESIDUAL = 0.014
MAX_UPSIDE_DOWN_SCORE = 0.2  # on a scale from upright (0) to upside down (1)
# The largest false detection in a sideways photo, as a fraction of the frame's height.
MAX_FRAGMENT_HEIGHT = 0.7
MAX_RESIDUAL_RATIO = 0.8  # a rotation must reduce the fit residual to under this fraction


def extract_view(capture: Capture, height_cm: float, components: PipelineComponents) -> View:
    """Segment and landmark a photo. If it has no upright person, retry with each rotation.

    Raises
    ------
    CaptureError
        If no orientation has a person.
    """
    if components.background is not None:
        capture = replace(capture, background=components.background)

    def analyse_capture(capture: Capture) -> View:
        silhouette = find_silhouette(capture, components.segmenter)
        if capture.cutout is None and capture.hints is None:  # a user's mask or strokes are kept
            silhouette = remove_reflection(silhouette, capture.image)
        return analyse(capture, silhouette, height_cm, landmark_finder=components.landmark_finder)

    def find_best_rotation(
        max_residual: float = 1, turns: Sequence[int] = QUARTER_TURNS
    ) -> View | None:
        views = []
        for quarters in turns:
            with suppress(CaptureError):
                views.append(analyse_capture(rotate_capture(capture, quarters)))
        candidates = [
            view
            for view in views
            if view.landmarks.misfit < min(max_residual, MAX_ROTATED_RESIDUAL)
            and predict_posture(view).upside_down < MAX_UPSIDE_DOWN_SCORE
        ]
        upright = filter(quality.is_upright_person, candidates)
        return min(upright, key=lambda view: view.landmarks.misfit, default=None)

    try:
        view = analyse_capture(capture)
    except CaptureError:
        if rotated := find_best_rotation():
            return rotated
        raise
    # Upside down, a figure that ends at the shoulders may fit as one whose feet are at the edge.
    turns: Sequence[int] = SIDEWAYS_TURNS if is_cut_at_top(view) else QUARTER_TURNS
    if not quality.is_upright_person(view):
        return find_best_rotation(view.landmarks.misfit, turns) or view
    if (
        view.landmarks.misfit <= MAX_UPRIGHT_RESIDUAL
        and predict_posture(view).upside_down <= MAX_UPSIDE_DOWN_SCORE
    ):
        return view
    # An upside-down person can fit as an atypical upright one. But a coat gives the same residual,
    # and each rotation is slow to analyse, so only the likely rotations are tried.
    if capture.cutout is None:
        is_fragment = view.height_px < MAX_FRAGMENT_HEIGHT * len(capture.image)
        turns = [turn for turn in turns if is_fragment or turn not in SIDEWAYS_TURNS]
        turns = find_likely_rotations(capture.image, turns) if turns else []
    return find_best_rotation(MAX_RESIDUAL_RATIO * view.landmarks.misfit, turns) or view


def rotate_capture(capture: Capture, quarters: int) -> Capture:
    """Rotate anticlockwise by `quarters`. The pitch is kept, as the optical axis is unchanged."""

    def rotate_pixels(pixels: Array | None) -> Array | None:
        return None if pixels is None else np.rot90(pixels, quarters).copy()

    width, height = capture.original_size_px
    mask_metadata = capture.mask_metadata and replace(
        capture.mask_metadata, doubt=rotate_pixels(capture.mask_metadata.doubt)
    )
    return replace(
        capture,
        image=np.rot90(capture.image, quarters).copy(),
        original_size_px=(height, width) if quarters % 2 else (width, height),
        cutout=rotate_pixels(capture.cutout),
        hints=rotate_pixels(capture.hints),
        background=rotate_pixels(capture.background),
        mask_metadata=mask_metadata,
        quarter_turns=quarters,
    )
