"""The order of the checks. One failure biases later predictions, so only the first is reported."""

from dataclasses import replace

from anthropometry.core.measurements import MEASUREMENTS
from anthropometry.core.result import Flag, get_worst_status
from anthropometry.core.view import View
from anthropometry.estimators.view_regressions import get_view_type, predict_body, predict_posture
from anthropometry.models import cache_per_view
from anthropometry.quality import clothing, definitions, framing
from anthropometry.quality.image_quality import check_image_quality
from anthropometry.quality.outfit import check_outfit
from anthropometry.quality.outline import check_outline
from anthropometry.quality.stance import (
    check_arm_forward,
    check_legs,
    check_seated,
    check_stance,
)
from anthropometry.quality.status import find_untrusted_views


def check_views(front: View, side: View | None) -> list[Flag]:
    """Flag every way in which one person's photos deviate from the capture guide.

    The estimate compensates for some of these, so the pipeline reports only a subset.

    Parameters
    ----------
    front : View
    side : View or None

    Returns
    -------
    list of Flag
        The message of a flag that applies to one photo names that photo.
    """
    views = _index_by_role(front, side)
    flags_by_role = {role: check_view(view) for role, view in views.items()}
    flags = _merge_flags_by_photo(flags_by_role)
    flags += _check_directions(front, side, find_untrusted_views(flags, "failed"))
    if "front" in find_untrusted_views(flags):
        return flags
    trusted_side = None if "side" in find_untrusted_views(flags) else side
    faults = [flag for flag in flags if flag.code not in definitions.COMPENSATED_CODES]
    front_faults = [flag for flag in faults if "front" in flag.views]
    if all(flag.affects != MEASUREMENTS for flag in front_faults):
        predictions = [predict_body(view) for view in (front, trusted_side) if view]
        flags += clothing.check_clothes(predictions) + clothing.check_scale(front, trusted_side)
    if side is None:
        return [*flags, definitions.FRONT_ONLY.make_flag("review")]
    if "side" in find_untrusted_views(flags, "failed"):
        return flags
    return flags + check_outfit(front, side) + (check_arm_forward(side) if trusted_side else [])


def check_view(view: View) -> list[Flag]:
    """Check one photo's image quality, framing and stance.

    Parameters
    ----------
    view : View
        A front or a side view.

    Returns
    -------
    list of Flag
        In order of priority. Empty if every check passes.
    """
    return check_image_quality(view) + framing.check_second_person(view) + _check_figure(view)


def is_upright_person(view: View) -> bool:
    """Test whether `view` shows one whole, upright person.

    Parameters
    ----------
    view : View

    Returns
    -------
    bool
        False if a framing, stance or shape check has the status `failed`.
    """
    return get_worst_status(_check_figure(view)) != "failed"


@cache_per_view
def _check_figure(view: View) -> list[Flag]:
    posture = predict_posture(view)
    flags = framing.check_figure(view, posture) or check_seated(view, posture)
    if not flags:
        cropping_flags = framing.check_cropping(view, posture)
        flags = cropping_flags or check_stance(view, posture) + check_outline(view)
        # A long skirt resembles cropped legs, so both flags are reported.
        flags += framing.check_person_shape(view) or check_legs(view)
    return flags


def _index_by_role(front: View, side: View | None) -> dict[str, View]:
    return {"front": front, "side": side} if side else {"front": front}


def _check_directions(front: View, side: View | None, failed_views: set[str]) -> list[Flag]:
    """Flag a view that faces the wrong way. One of `failed_views` has no reliable direction."""
    if "front" in failed_views:
        return []
    if get_view_type(front) == "side":
        return [definitions.NO_FRONT.make_flag("failed")]
    is_second_front = side and "side" not in failed_views and get_view_type(side) == "front"
    return definitions.TWO_FRONTS.flag_if(bool(is_second_front), "failed")


def _merge_flags_by_photo(flags_by_role: dict[str, list[Flag]]) -> list[Flag]:
    """Deduplicate the flags, and prefix each message with the photos that it applies to."""
    merged = []
    for flag in dict.fromkeys(flag for flags in flags_by_role.values() for flag in flags):
        roles = [role for role, flags in flags_by_role.items() if flag in flags]
        photos = f"{roles[0].title()} photo" if len(roles) == 1 else "Both photos"
        merged.append(replace(flag, message=f"{photos}: {flag.message}", views=tuple(roles)))
    return merged
