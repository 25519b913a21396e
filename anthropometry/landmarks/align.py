"""Transfer of a template's landmarks to a silhouette, by ICP on each body part."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from anthropometry.core.anatomy import LANDMARK_PARTS, Part
from anthropometry.core.arrays import Array, Points
from anthropometry.core.view import BodyParts
from anthropometry.geometry.curves import apply
from anthropometry.geometry.icp import closest_points, icp
from anthropometry.landmarks.normalise import NormalisedSilhouette
from anthropometry.landmarks.templates import Template

MAX_DISTANCE = 0.06  # of the figure's height
ICP_ITERATION_COUNT = 8
MIN_POINT_COUNT = 12  # parts with fewer outline points, such as a side-view arm, are not moved
_PART_BY_LANDMARK = np.array(list(LANDMARK_PARTS.values()))

#: Maps source points (n, 2) and target points (m, 2) to the (2, 3) transform of the source.
type Registration = Callable[[Points, Points], Array]


@dataclass(frozen=True, eq=False)
class TemplateFit:
    """The template after per-part alignment, in the figure's unit coordinates."""

    landmarks: Points
    outline: Points
    fit_residual: float


def register_by_icp(source: Points, target: Points) -> Array:
    """Return the (2, 3) rigid transform that ICP finds, for points in figure heights."""
    return icp(source, target, MAX_DISTANCE, ICP_ITERATION_COUNT).transform


def fit_template(
    template: Template,
    figure: NormalisedSilhouette,
    parts: BodyParts,
    register: Registration = register_by_icp,
) -> TemplateFit:
    """Align `template` to `figure` by a separate ICP for each part, so limb angles may differ.

    Parameters
    ----------
    template : Template
    figure : NormalisedSilhouette
    parts : BodyParts
        From `label_parts`.
    register : callable
        Takes one part's template points (n, 2) and outline points (m, 2), in figure heights, and
        returns the (2, 3) transform of the template points.

    Returns
    -------
    TemplateFit
        The aligned `landmarks` (32, 2) and `outline` (n, 2) in unit coordinates, and
        `fit_residual`: the symmetric mean closest-point distance, in heights.
    """
    figure_parts = parts.at(np.vstack(figure.outline_px))
    landmarks, outline = template.landmarks.copy(), template.outline.copy()
    for part in Part:
        in_part = template.outline_parts == part
        source, target = outline[in_part], figure.outline[figure_parts == part]
        if min(len(source), len(target)) < MIN_POINT_COUNT:
            continue
        transform = register(source, target)
        landmark_in_part = np.equal(_PART_BY_LANDMARK, part)
        outline[in_part] = apply(transform, source)
        landmarks[landmark_in_part] = apply(transform, landmarks[landmark_in_part])
    # Symmetric, so that both a missing limb and an extra limb increase the residual.
    figure_to_template = closest_points(figure.outline[::3].copy(), outline)[1].mean()
    template_to_figure = closest_points(outline, figure.outline)[1].mean()
    return TemplateFit(landmarks, outline, float(figure_to_template + template_to_figure) / 2)
