"""The next steps that the page offers beside each flag and each uncertain size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from anthropometry.core.result import Flag, Result
from anthropometry.core.size import Recommendation
from anthropometry.io.tables.results import Row
from anthropometry.orders import Order
from anthropometry.orders.next_steps import MIN_AVOIDED_EXCHANGES
from anthropometry.orders.people import SizedPerson
from anthropometry.sizing import Sizer, SizingInput
from anthropometry.sizing.actions import GIVE_WEIGHT, estimate_action_gains
from anthropometry.sizing.sizer import MISSING_SEX_RESULT, format_name
from anthropometry.web.collection import ROLES

MAX_BETWEEN_PROBABILITY = 0.65  # a less likely size with a runner-up is "between" the two


@dataclass(frozen=True)
class Step:
    """A control of the page: a button that takes photos, or a form with fields."""

    kind: Literal["photos", "fields", "tape"]
    names: tuple[str, ...]  # roles, "height" and "weight", or measurements


@dataclass(frozen=True)
class SizeAdvice:
    """One garment's size, as the page presents it."""

    garment: str
    recommendation: Recommendation
    between: list[str]  # the two likely sizes in the chart's order, or else empty
    step: Step | None  # that would settle an uncertain size, or give a missing one
    has_control: bool = False  # whether `step` is set, and is not offered higher on the page


_BOTH_PHOTOS, _WEIGHT = Step("photos", ROLES), Step("fields", ("weight",))
_HEIGHT_AND_WEIGHT, _TAPE_CHEST = Step("fields", ("height", "weight")), Step("tape", ("chest",))
_STEPS_BY_CODE = {
    "no_weight": [_WEIGHT],
    "no_tape": [Step("tape", ("waist",))],
    "front_only": [Step("photos", ("side",))],
    "roster_only": [_TAPE_CHEST, _BOTH_PHOTOS],
    "too_little_input": [_WEIGHT, _TAPE_CHEST, _BOTH_PHOTOS],
    "weight_mismatch": [_HEIGHT_AND_WEIGHT],
    "height_mismatch": [_HEIGHT_AND_WEIGHT],
    "unusual_body": [_HEIGHT_AND_WEIGHT],
    "under_18": [],  # each size asks for its tape values
}


def build_advice(result: Result, sizers: Sequence[Sizer], values: Row) -> dict[str, Any]:
    """Build the template's values for the flags and sizes of `result`, sized with `values`."""
    sizing_input = SizingInput.from_result(result, values)
    needs_sex = [
        garment for garment, size in result.sizes.items() if size.notes == MISSING_SEX_RESULT.notes
    ]
    flag_steps = _assign_flag_steps(result.flags)
    offered, size_advice = [step for _, steps in flag_steps for step in steps], []
    for sizer in sizers:
        if (size := result.sizes[sizer.garment]).quantity and sizer.garment not in needs_sex:
            advice = _build_size_advice(sizer, sizing_input, size)
            size_advice.append(replace(advice, has_control=advice.step not in (None, *offered)))
            offered += filter(None, [advice.step])
    order = Order([SizedPerson({}, sizing_input, result.sizes)], sizers)
    return {
        "flag_steps": flag_steps,
        "size_advice": size_advice,
        "needs_sex": needs_sex,
        "validation_note": order.validation_note,
    }


def _assign_flag_steps(flags: Sequence[Flag]) -> list[tuple[Flag, list[Step]]]:
    """Pair each flag with the steps that its remedy asks for, except those of an earlier flag."""
    offered: list[Step] = []
    pairs = []
    for flag in flags:
        steps = [step for step in _list_flag_steps(flag) if step not in offered]
        if flag.code == "roster_only" and any(step.kind == "photos" for step in offered):
            steps = [step for step in steps if step.kind != "photos"]  # a photo was left out
        offered += steps
        pairs.append((flag, steps))
    return pairs


def _list_flag_steps(flag: Flag) -> list[Step]:
    if flag.code in _STEPS_BY_CODE:
        return _STEPS_BY_CODE[flag.code]
    if flag.code == "tape_conflict":
        return [Step("tape", flag.affects)]
    asks_for_retake = flag.status != "ok" or "Retake" in flag.message
    return [Step("photos", flag.views or ROLES)] if asks_for_retake else []


def _build_size_advice(
    sizer: Sizer, sizing_input: SizingInput, recommendation: Recommendation
) -> SizeAdvice:
    """Find the sizes that a person is between, and the step that would help most."""
    if not recommendation.size:
        missing = [name for name in sizer.list_missing(sizing_input) if name != "height"]
        lengths = tuple(name for name in missing if name != "weight")
        step = Step("tape", lengths) if lengths else _WEIGHT if missing else None
        return SizeAdvice(sizer.garment, recommendation, [], step)
    probability = recommendation.probability
    if probability is None or probability >= MAX_BETWEEN_PROBABILITY:
        return SizeAdvice(sizer.garment, recommendation, [], None)
    likely_sizes = recommendation.size, recommendation.runner_up
    between = [size for size in sizer.get_sizes(sizing_input.sex) if size in likely_sizes]
    step = _find_best_step(sizer, sizing_input)
    return SizeAdvice(sizer.garment, recommendation, between if len(between) == 2 else [], step)


def _find_best_step(sizer: Sizer, sizing_input: SizingInput) -> Step | None:
    classifier = sizer.get_classifier(sizing_input)
    gains = estimate_action_gains(classifier)
    action = max(gains, key=gains.__getitem__, default=None)
    if action is None or gains[action] < MIN_AVOIDED_EXCHANGES:
        return None
    if not action.needs_tape:
        return _WEIGHT if action == GIVE_WEIGHT else _BOTH_PHOTOS
    names = (name for name in classifier.names if action.text.endswith(f"the {format_name(name)}"))
    return Step("tape", tuple(names))
