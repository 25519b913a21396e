"""Checks that a view contains exactly one whole, upright person."""

import numpy as np

from anthropometry.core.result import Flag
from anthropometry.core.view import View
from anthropometry.estimators.view_regressions import DECISION_THRESHOLD, Posture, get_view_type
from anthropometry.quality import definitions

MAX_ASPECT_RATIO = 1.3  # width over height; outstretched arms make about 1.05
MAX_PERSON_FIT_RESIDUAL = 0.022  # 0.3% of ground-truth outlines exceed 0.017
MAX_SECOND_PERSON_RATIO = 0.2  # of the main person's area
# (review, failed) fractions of the height. Below the first, the landmarks recover the scale.
HEAD_MISSING_THRESHOLDS = 0.02, 0.08
FEET_MISSING_THRESHOLDS = {
    "front": (0.025, 0.15),
    "side": (0.06, 0.35),
}  # a side view needs only one foot
EDGE_TOLERANCE = 0.02  # from the frame's edge, in person heights
MIN_OCCLUDED_FRACTION = 0.05  # away from the edge, less than this is perspective or short legs
# Contact with the frame's top, in person heights: the most of an uncut crown, and of any head.
MAX_CROWN_CONTACT, MAX_HEAD_CONTACT = 0.09, 0.15
MAX_SIDE_CONTACT = 0.1  # with the frame's side, in person heights; a tight crop has less


def check_figure(view: View, posture: Posture) -> list[Flag]:
    """Flag a sideways, headless or upside-down figure, or else two people merged into one."""
    width_px, height_px = np.ptp(view.landmarks.outline_px[0], axis=0)
    sideways = width_px > MAX_ASPECT_RATIO * height_px
    is_misread = max(posture.upside_down, posture.two_people) > DECISION_THRESHOLD
    max_contact = MAX_CROWN_CONTACT if is_misread else MAX_HEAD_CONTACT
    if not sideways and compute_top_contact(view) > max_contact:
        return [definitions.HEAD_CUT_OFF.make_flag("failed")]
    if sideways or posture.upside_down > DECISION_THRESHOLD:
        return [definitions.SIDEWAYS.make_flag("failed")]
    return definitions.SEVERAL_PEOPLE.flag_if(posture.two_people > DECISION_THRESHOLD, "failed")


def check_person_shape(view: View) -> list[Flag]:
    return definitions.NOT_A_PERSON.flag_if(
        view.landmarks.misfit > MAX_PERSON_FIT_RESIDUAL, "failed"
    )


def check_second_person(view: View) -> list[Flag]:
    return definitions.SEVERAL_PEOPLE.flag_if_above(
        view.silhouette.second_person, MAX_SECOND_PERSON_RATIO
    )


def check_cropping(view: View, posture: Posture) -> list[Flag]:
    """Flag a missing head, feet or side, from proportions: contact with the frame is inconclusive.

    A part that is missing away from the frame's edge is a segmentation error or an occlusion.
    """
    if is_cut_at_top(view) and posture.head_missing > HEAD_MISSING_THRESHOLDS[0]:
        return definitions.HEAD_CUT_OFF.flag_if_above(
            posture.head_missing, *HEAD_MISSING_THRESHOLDS
        )
    feet_missing = max(posture.feet_missing, compute_sole_overhang(view))
    rows_px, last_px = view.landmarks.outline_px[0][:, 1], len(view.silhouette.coverage) - 1
    tolerance_px = EDGE_TOLERANCE * view.height_px
    ends = (
        (
            definitions.FEET_CUT_OFF,
            feet_missing,
            FEET_MISSING_THRESHOLDS[get_view_type(view)],
            last_px - rows_px.max(),
        ),
        (definitions.HEAD_CUT_OFF, posture.head_missing, HEAD_MISSING_THRESHOLDS, rows_px.min()),
    )
    for definition, missing, (review_threshold, failure_threshold), clearance_px in ends:
        if clearance_px > tolerance_px:
            definition, review_threshold = (
                definitions.UNCERTAIN_OUTLINE,
                max(review_threshold, MIN_OCCLUDED_FRACTION),
            )
        if flags := definition.flag_if_above(missing, review_threshold, failure_threshold):
            return flags
    return definitions.SIDE_CUT_OFF.flag_if_above(compute_side_contact(view), MAX_SIDE_CONTACT)


def compute_sole_overhang(view: View) -> float:
    """Return how far the sole landmarks lie below the outline, in person heights."""
    soles_px = (view.landmarks["sole_left"][1] + view.landmarks["sole_right"][1]) / 2
    return (soles_px - view.landmarks.outline_px[0][:, 1].max()) / view.height_px


def is_cut_at_top(view: View) -> bool:
    """Test whether the frame's top edge cuts through the figure, as opposed to touching it."""
    return compute_top_contact(view) > MAX_CROWN_CONTACT


def compute_top_contact(view: View) -> float:
    """Return the length of the contact with the frame's top edge, in person heights."""
    return float((view.silhouette.coverage[0] > 127).sum() / view.height_px)


def compute_side_contact(view: View) -> float:
    """Return the longest contact with the frame's left or right edge, in person heights."""
    edges = view.silhouette.coverage[:, [0, -1]] > 127
    return edges.sum(axis=0).max() / view.height_px
