"""Detecting sizes that were edited manually in a results table."""

import logging
from collections.abc import Iterator, Sequence

from anthropometry.core.errors import InputError
from anthropometry.io.tables.quantities import is_blank
from anthropometry.io.tables.results import Row
from anthropometry.io.tables.size_cells import SIZED_AS_COLUMN, parse_size_labels
from anthropometry.sizing.rows import get_sizer_column, size_row
from anthropometry.sizing.sizer import OFF_CHART, Sizer, normalise_size_label

_PROBABILITY_TOLERANCE = 0.025  # allows for two roundings and two sets of samples
_MIN_MATCHING_ROW_FRACTION = 0.75  # in the other rows, a measurement may have been edited
_MAX_LISTED_SIZES = 20

log = logging.getLogger(__name__)


def apply_corrections(rows: list[Row], sizers: Sequence[Sizer]) -> list[Row]:
    """Convert each size that differs from its `sized_as` record into that garment's override.

    Parameters
    ----------
    rows : list of dict
        A previously sized table, or any other.
    sizers : sequence of Sizer
        The sizers of the current run.

    Returns
    -------
    list of dict

    Raises
    ------
    InputError
        If a size was edited, and its new value or its garment is ambiguous.
    """
    if rows and SIZED_AS_COLUMN not in rows[0]:
        _check_contradictory_sizes(rows)
        _check_unrecorded_changes(rows, sizers)
        if not any(f"{get_sizer_column(sizer, sizers)}_probability" in rows[0] for sizer in sizers):
            _warn_of_other_garments(rows)
        return rows
    return [
        row | _build_overrides(row, _get_person_name(row, row_number), sizers)
        for row_number, row in enumerate(rows, 1)
    ]


def _build_overrides(row: Row, person_name: str, sizers: Sequence[Sizer]) -> dict[str, str]:
    recorded_sizes, sizers_by_garment = (
        parse_size_labels(row[SIZED_AS_COLUMN]),
        {sizer.garment: sizer for sizer in sizers},
    )
    overrides = {}
    for garment, size in _find_changed_sizes(row, person_name, recorded_sizes).items():
        if garment not in sizers_by_garment and len(recorded_sizes) == 1:
            raise _build_correction_error(
                person_name, size, f"for {garment}, which this run does not size", sizers
            )
        chart_sizes = (
            sizers_by_garment[garment].get_sizes(row.get("sex"))
            if garment in sizers_by_garment
            else []
        )
        if chart_sizes and normalise_size_label(size) not in map(normalise_size_label, chart_sizes):
            raise _build_correction_error(
                person_name, size, "which is not in the chart", [sizers_by_garment[garment]]
            )
        overrides[f"size_override_{garment}"] = size
    return overrides


def _find_changed_sizes(
    row: Row, person_name: str, recorded_sizes: dict[str, str]
) -> dict[str, str]:
    """Return edited sizes by garment, from its own column or from the list in `size`."""
    size_cell = row.get("size") or ""
    if len(recorded_sizes) <= 1:
        cells = [(garment, size_cell) for garment in recorded_sizes]
    else:
        listed_sizes = parse_size_labels(size_cell)
        if size_cell and (not listed_sizes or listed_sizes.keys() - recorded_sizes.keys()):
            raise _build_correction_error(
                person_name, size_cell, "which does not say for which garment", []
            )
        cells = [
            *listed_sizes.items(),
            *((name, row.get(f"size_{name}") or "") for name in recorded_sizes),
        ]
    return {
        garment: size for garment, size in cells if _is_size_changed(size, recorded_sizes[garment])
    }


def _is_size_changed(current_size: str, recorded_size: str) -> bool:
    """Compare labels, ignoring an emptied cell and the zero that a spreadsheet drops from 08."""
    is_same = normalise_size_label(current_size).lstrip("0") == normalise_size_label(
        recorded_size
    ).lstrip("0") and bool(recorded_size)
    return not (is_same or is_blank(current_size) or current_size == OFF_CHART)


def _check_contradictory_sizes(rows: list[Row]) -> None:
    """Raise InputError for the sizes that another cell of their row contradicts.

    Release 0.1.0 wrote no `sized_as`. But it wrote each size again in the list in `size`, if there
    were several garments, and never as its own runner-up.
    """
    descriptions = [
        f"{_get_person_name(row, row_number)} ({description})"
        for row_number, row in enumerate(rows, 1)
        for description in _describe_contradictions(row)
    ]
    if descriptions:
        raise InputError(
            f"These sizes have been changed by hand: {_join_descriptions(descriptions)}. To order "
            "them, put the right size in each column that is named."
        )


def _describe_contradictions(row: Row) -> Iterator[str]:
    listed_sizes = parse_size_labels(row.get("size"))
    for heading in filter(lambda heading: heading.endswith("_runner_up"), row):
        column = heading.removesuffix("_runner_up")
        size, override_column = row.get(column) or "", column.replace("size", "size_override", 1)
        listed_size = listed_sizes.get(column.removeprefix("size_"), size)
        if _has_override(row, override_column) or is_blank(size) or is_blank(listed_size):
            continue
        if _is_size_changed(size, listed_size) or _is_size_changed(listed_size, size):
            yield f"{size} in {column}, but {listed_size} in size: use {override_column}"
        elif normalise_size_label(size) == normalise_size_label(row[heading] or ""):
            yield f"{size} in {column}: use {override_column}"


def _has_override(row: Row, column: str) -> bool:
    """Return whether `row` has the override `column`, or any if that is the general one."""
    return any(row[name] for name in row if name == "size_override" or name.startswith(column))


def _join_descriptions(descriptions: list[str], separator: str = ", ") -> str:
    unlisted_count = len(descriptions[_MAX_LISTED_SIZES:])
    return separator.join(descriptions[:_MAX_LISTED_SIZES]) + f" and {unlisted_count} more" * bool(
        unlisted_count
    )


def _check_unrecorded_changes(rows: list[Row], sizers: Sequence[Sizer]) -> None:
    """Raise InputError for an edited size in `rows` that have no `sized_as` column.

    A chart that reproduces most stored sizes or probabilities is assumed to be the one that sized
    them. With any other, an edit cannot be told from a new result, so each change is logged.
    """
    for sizer in sizers:
        column = get_sizer_column(sizer, sizers)
        probability_column = f"{column}_probability"
        resized_rows = [
            (_get_person_name(row, row_number), row, size_row(row, sizers))
            for row_number, row in enumerate(rows, 1)
            if row.get(probability_column)
        ]
        changed_rows = [
            (person_name, row, resized)
            for person_name, row, resized in resized_rows
            if _is_size_changed(row.get(column) or "", resized[column] or "")
            and not _has_override(row, f"size_override_{sizer.garment}")
        ]
        same_probability_count = sum(
            _is_same_probability(row[probability_column], resized[probability_column])
            for _, row, resized in resized_rows
        )
        matching_count = max(same_probability_count, len(resized_rows) - len(changed_rows))
        # A later release may turn a borderline size into its runner-up, but into no other size.
        edits = [
            f"The size of {person_name} has been changed to '{row[column]}', where the chart gives "
            f"{resized[column]}"
            for person_name, row, resized in changed_rows
            if resized[column] != row.get(f"{column}_runner_up")
            and not _has_new_tape_value(row, resized, f"{column}_decided_by")
        ]
        if edits and matching_count >= _MIN_MATCHING_ROW_FRACTION * len(resized_rows):
            raise InputError(
                f"{_join_descriptions(edits, '. ')}. To size anew, empty that cell. To order it, "
                f"move it to a column size_override_{sizer.garment}."
            )
        _warn_of_replaced_sizes(
            [f"{person_name} ({row[column]})" for person_name, row, _ in changed_rows],
            sizer.garment,
        )


def _has_new_tape_value(row: Row, resized: Row, decided_by_column: str) -> bool:
    old_text, new_text = (cells.get(decided_by_column) or "" for cells in (row, resized))
    return "(tape)" in new_text and "(tape)" not in old_text


def _warn_of_other_garments(rows: list[Row]) -> None:
    descriptions = [
        f"{_get_person_name(row, row_number)} ({row['size']})"
        for row_number, row in enumerate(rows, 1)
        if row.get("size") and row.get("version")
    ]
    _warn_of_replaced_sizes(descriptions, "<garment>")


def _warn_of_replaced_sizes(descriptions: list[str], garment: str) -> None:
    if descriptions:
        log.warning(
            "This table does not record which sizes were typed by hand. These are replaced: %s. "
            "To keep one, move it to a column size_override_%s.",
            _join_descriptions(descriptions),
            garment,
        )


def _is_same_probability(cell: object, probability: float | None) -> bool:
    try:
        return (
            abs(float(str(cell).replace(",", ".")) - (probability or 0)) <= _PROBABILITY_TOLERANCE
        )
    except ValueError:
        return False


def _get_person_name(row: Row, row_number: int) -> str:
    return row.get("id") or f"person {row_number}"


def _build_correction_error(
    person_name: str, size: str, reason: str, sizers: Sequence[Sizer]
) -> InputError:
    garment = sizers[0].garment if len(sizers) == 1 else "<garment>"
    return InputError(
        f"The size of {person_name} has been changed to '{size}', {reason}. "
        f"To order it, move it to a column size_override_{garment}."
    )
