"""From a person's measurements to their sizes. Every command calls `recommend_sizes`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from anthropometry.core.result import NO_PHOTO_BASES, Result
from anthropometry.core.size import Recommendation
from anthropometry.io.tables import size_cells
from anthropometry.io.tables.quantities import is_blank
from anthropometry.io.tables.results import Row
from anthropometry.sizing.inputs import SizingInput
from anthropometry.sizing.kit import resolve_quantity
from anthropometry.sizing.sizer import (
    Sizer,
    format_list,
    normalise_size_label,
    resolve_fit,
)


def add_sizes(
    result: Result, sizers: Sequence[Sizer], values: Mapping[str, Any] | None = None
) -> Result:
    """Add size recommendations to a result.

    Parameters
    ----------
    result : Result
    sizers : sequence of Sizer
        One for each garment, from `load_sizers`.
    values : mapping, optional
        The roster's further columns, such as `chest_tape_cm` or `size_override`.

    Returns
    -------
    Result
        A copy with `sizes` set. They are computed from the values as a results table rounds
        them, so that sizing that table again gives the same sizes.
    """
    names = {name for sizer in sizers for name in sizer.measurements}
    sizing_input = SizingInput.from_result(result, values, names)
    return replace(result, sizes=recommend_sizes(sizing_input, sizers))


def size_row(row: Row, sizers: Sequence[Sizer]) -> dict[str, Any]:
    """Size one row of a table.

    Parameters
    ----------
    row : dict
        `sex`, and `<name>_cm` for each measurement, with `<name>_low_cm` and `<name>_high_cm` if
        it has a 90% interval. `<name>_tape_cm` takes precedence over it, and `size_override` over
        both. `fit`, `role` and `quantity` are read too.
    sizers : sequence of Sizer

    Returns
    -------
    dict
        The size columns, and the row's `message` with any notes on sizing at the end.

    Examples
    --------
    >>> from anthropometry.sizing import load_sizers
    >>> row = {"sex": "male", "chest_cm": 101, "chest_low_cm": 98, "chest_high_cm": 104}
    >>> sized = size_row(row, load_sizers())
    >>> sized["size"], sized["size_probability"], sized["size_runner_up"]
    ('M', 0.73, 'L')
    """
    return size_cells.build_resized_cells(row, recommend_sizes(SizingInput.from_row(row), sizers))


def recommend_sizes(
    sizing_input: SizingInput, sizers: Sequence[Sizer]
) -> dict[str, Recommendation]:
    """Recommend a size for each garment.

    Parameters
    ----------
    sizing_input : SizingInput
        From a result, or from a row of a table.
    sizers : sequence of Sizer

    Returns
    -------
    dict of str to Recommendation
        By garment.
    """
    roles = {line.role for sizer in sizers for line in sizer.kit if line.role}
    sizes = {}
    for sizer in sizers:
        quantity = resolve_quantity(sizing_input, sizer, roles)
        recommendation = _recommend_garment_size(sizing_input, sizer)
        if recommendation.quantity and isinstance(quantity, Recommendation):
            recommendation = quantity
        if override := _resolve_override(
            sizing_input, sizer, sizers, applies=recommendation.quantity > 0
        ):
            recommendation = override
        if recommendation.quantity and isinstance(quantity, int):
            recommendation = replace(recommendation, quantity=quantity)
        sizes[sizer.garment] = recommendation
    return sizes


def get_sizer_column(sizer: Sizer, sizers: Sequence[Sizer]) -> str:
    """Return the name of the column that holds a garment's size.

    Parameters
    ----------
    sizer : Sizer
        The garment's sizer.
    sizers : sequence of Sizer
        All sizers of the run.

    Returns
    -------
    str
        `size` if there is one sizer, and otherwise `size_<garment>`.
    """
    return size_cells.get_size_column(sizer.garment, [other.garment for other in sizers])


def _resolve_override(
    sizing_input: SizingInput, sizer: Sizer, sizers: Sequence[Sizer], applies: bool
) -> Recommendation | None:
    """Return the user's size override for a garment, if there is one.

    A general `size_override` applies to the garments that come in that size, or if none does, to
    all. It has no effect on a garment for which `applies` is False.
    """

    def find_chart_size(size: str, sizer: Sizer) -> str | None:
        labels, key = sizer.get_sizes(sizing_input.sex), normalise_size_label(size)
        return next((label for label in labels if normalise_size_label(label) == key), None)

    override, general_override = (
        "" if is_blank(str(cell := sizing_input.preferences.get(column))) else str(cell)
        for column in (f"size_override_{sizer.garment}", "size_override")
    )
    if general_override and applies and not override:
        is_for_other_garment = not find_chart_size(general_override, sizer) and any(
            find_chart_size(general_override, other) for other in sizers
        )
        override = "" if is_for_other_garment else general_override
    if not override:
        return None
    is_unlisted = sizer.get_sizes(sizing_input.sex) and not find_chart_size(override, sizer)
    notes = (f"The size override {override} is not in the chart.",) if is_unlisted else ()
    return Recommendation(
        find_chart_size(override, sizer) or override, decided_by=("override",), notes=notes
    )


def _recommend_garment_size(sizing_input: SizingInput, sizer: Sizer) -> Recommendation:
    recommendation = sizer.recommend(sizing_input)
    if sizing_input.rejected_tape_cm:
        tape_recommendation = sizer.recommend(sizing_input.accept_all_tapes())
        if tape_recommendation.size != recommendation.size:
            return _build_conflict_result(sizing_input, tape_recommendation, recommendation)
    if sizing_input.failed and not recommendation.decided_by:
        return Recommendation()  # the row's message explains the missing measurements
    sources = {name: marginal.source for name, marginal in sizing_input.marginals.items()}
    warnings = []
    if (
        recommendation.size
        and not is_blank(sizing_input.fit or "")
        and not resolve_fit(sizing_input, "")
    ):
        warnings.append(
            f"The fit '{sizing_input.fit}' was not used: it is not slim, regular or relaxed."
        )
    return replace(
        recommendation,
        decided_by=tuple(
            name + " (tape)" * (sources.get(name) == "tape") for name in recommendation.decided_by
        ),
        notes=(*recommendation.notes, *warnings),
    )


def _build_conflict_result(
    sizing_input: SizingInput,
    tape_recommendation: Recommendation,
    estimate_recommendation: Recommendation,
) -> Recommendation:
    names = sizing_input.rejected_tape_cm
    evidence = "other values" if sizing_input.basis in NO_PHOTO_BASES else "photos"
    estimate_text = (
        f", and the {evidence} {estimate_recommendation.size}"
        if estimate_recommendation.size
        else ""
    )
    note = (
        f"No size: the tape and the {evidence} disagree on the {format_list(names)}. The tape "
        f"gives {tape_recommendation.size}{estimate_text}. "
        "Correct the wrong one, or choose in size_override."
    )
    return Recommendation(notes=(note,))
