"""Tape positions: a chord through each girth's landmark, perpendicular to its limb."""

import numpy as np

from anthropometry.core.anatomy import LANDMARK_PARTS, MIRRORED_PARTS, SIDES, Part
from anthropometry.core.arrays import Array, Points
from anthropometry.core.view import BodyParts
from anthropometry.geometry.chords import compute_chords
from anthropometry.geometry.curves import compute_perpendiculars

HORIZONTAL_GIRTHS = ("head", "neck", "chest", "underbust", "waist", "abdomen", "hip")
# A limb's chord is perpendicular to the line between these two landmarks.
ARM_AXES = {"bicep": ("bicep", "elbow"), "forearm": ("elbow", "wrist"), "wrist": ("elbow", "wrist")}
LEG_AXES = {
    "thigh": ("thigh", "knee"),
    "knee": ("thigh", "ankle"),
    "calf": ("knee", "ankle"),
    "ankle": ("knee", "ankle"),
}
CHORD_SAMPLE_COUNT = 65
MIN_OVERLAP_CELLS = 1.5  # a smaller overlap with another part is the grid's quantisation error


def compute_front_chords(
    outline_px: list[Points], points_px: dict[str, Array], vertical_axis: Array, parts: BodyParts
) -> dict[str, Points]:
    """Compute width chords. `parts` separates an arm from the trunk, or two thighs, that touch."""
    axes = dict.fromkeys(HORIZONTAL_GIRTHS, vertical_axis)
    for side in SIDES:
        axes |= _compute_limb_axes(points_px, ARM_AXES | LEG_AXES, side)
    untrimmed = _intersect_outline(outline_px, points_px, axes)
    return {
        name: _trim_chord_to_part(ends, LANDMARK_PARTS[name], parts)
        for name, ends in untrimmed.items()
    }


def compute_side_chords(
    outline_px: list[Points], points_px: dict[str, Array], vertical_axis: Array, near_side: str
) -> dict[str, Points]:
    """Compute depth chords of the trunk and the nearer leg. The arms lie inside the outline."""
    axes = dict.fromkeys(HORIZONTAL_GIRTHS, vertical_axis) | _compute_limb_axes(
        points_px, LEG_AXES, near_side
    )
    return _intersect_outline(outline_px, points_px, axes)


def _compute_limb_axes(
    points_px: dict[str, Array], axes: dict[str, tuple[str, str]], side: str
) -> dict[str, Array]:
    return {
        f"{name}_{side}": points_px[f"{end}_{side}"] - points_px[f"{start}_{side}"]
        for name, (start, end) in axes.items()
    }


def _intersect_outline(
    outline_px: list[Points], points_px: dict[str, Array], axes: dict[str, Array]
) -> dict[str, Points]:
    centres = np.array([points_px[name] for name in axes])
    ends = compute_chords(
        outline_px, centres, compute_perpendiculars(np.array(list(axes.values())))
    )
    return {name: pair for name, pair in zip(axes, ends, strict=True) if np.isfinite(pair).all()}


def _get_excluded_parts(target_part: Part) -> Array:
    """Return, for each `Part`, whether a chord across `target_part` must exclude it."""
    arms = {Part.ARM_LEFT, Part.ARM_RIGHT}
    excluded = set(Part) if target_part in arms else arms | {MIRRORED_PARTS[target_part]}
    return np.array([part in excluded and part != target_part for part in Part])


_EXCLUDED_PARTS = {part: _get_excluded_parts(part) for part in Part}


def _trim_chord_to_part(ends: Points, target_part: Part, parts: BodyParts) -> Points:
    samples = ends[0] + np.arange(CHORD_SAMPLE_COUNT)[:, None] / (CHORD_SAMPLE_COUNT - 1) * (
        ends[1] - ends[0]
    )
    valid_indices = np.flatnonzero(~_EXCLUDED_PARTS[target_part][parts.at(samples)])
    if len(valid_indices) in (0, 1, CHORD_SAMPLE_COUNT):
        return ends
    trimmed = samples[valid_indices[[0, -1]]]
    overlap_cells = np.linalg.norm(
        (trimmed - ends) @ parts.to_cell[:2, :2].T, axis=1, keepdims=True
    )
    return np.where(overlap_cells > MIN_OVERLAP_CELLS, trimmed, ends)
