"""Grouping and merging the roster rows that have the same `person` value."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from anthropometry.core.capture import Person
from anthropometry.core.errors import InputError
from anthropometry.core.result import Flag, get_worst_status
from anthropometry.io.tables.headers import parse_header
from anthropometry.io.tables.quantities import is_blank
from anthropometry.io.tables.results import COMBINED_IDS, LIST_SEPARATOR, Row, is_custom_length
from anthropometry.io.tables.roster import RosterEntry
from anthropometry.io.tables.size_cells import match_sizing_column
from anthropometry.io.tables.text import normalise_id
from anthropometry.pairing.record import SubjectRecord

# Maximum relative difference between one person's rows: about 2 cm, and one year.
_RELATIVE_TOLERANCES = {"height": 0.012, "age": 0.06}
_DEFAULT_RELATIVE_TOLERANCE = 0.03  # weight and tape values: about 2 kg, or 2.5 cm of a waist


def group_indices_by_person(records: Sequence[SubjectRecord]) -> list[list[int]]:
    """Group the indices of `records` by `person`, or by `id` if blank, in first-row order."""
    if "person" not in records[0].entry.values:
        raise InputError("To combine repeats, the roster needs a column headed person.")
    indices: dict[str | int, list[int]] = {}
    for index, record in enumerate(records):
        indices.setdefault(normalise_id(_get_person_name(record.entry)) or index, []).append(index)
    return list(indices.values())


def reconcile_repeats(records: Sequence[SubjectRecord]) -> list[SubjectRecord]:
    """Give each person's records their merged `Person`, or fail them all if they conflict."""
    reconciled = list(records)
    for indices in group_indices_by_person(records):
        valid_indices = [index for index in indices if records[index].entry.person]
        entries = [records[index].entry for index in valid_indices]
        if len(entries) < 2:
            continue
        person: Person | None = None
        flags: tuple[Flag, ...] = ()
        if conflicts := _describe_conflicts(entries):
            ids = ", ".join(entry.id for entry in entries)
            message = (
                f"The rows {ids} are of one person, but differ in {conflicts}. Correct them. If "
                "they are separate visits, leave out --combine and compare them with `history`."
            )
            flags = (Flag("repeats_differ", "failed", message),)
        else:
            person = _merge_people(entries)
        for index, entry in zip(valid_indices, entries, strict=True):
            existing_flags = records[index].flags
            reconciled[index] = replace(
                records[index], entry=replace(entry, person=person), flags=existing_flags + flags
            )
    return reconciled


def merge_records(records: Sequence[SubjectRecord], used_indices: Sequence[int]) -> SubjectRecord:
    """Merge one person's records under their name, with the photo labels of `used_indices`."""
    entries = [record.entry for record in records]
    valid_entries = [
        entry for entry in entries if get_worst_status(entry.flags) != "failed"
    ] or entries
    values: Row = {}
    for heading in valid_entries[0].values:
        cells = _deduplicate_cells(entry.values.get(heading) for entry in valid_entries)
        if heading.endswith(("_tape_cm", "_tape_deg")):
            values[heading] = None  # the result's `Person` has the merged value
        else:
            values[heading] = "" if cells[1:] and _affects_sizing(heading) else _join_cells(cells)
    if latest_date := max(entry.values.get("date", "") for entry in valid_entries):
        values["date"] = latest_date
    values[COMBINED_IDS] = _join_cells(entry.id for entry in entries)
    front, side = (
        _join_cells(records[index].labels[view] for index in used_indices) for view in (0, 1)
    )
    return SubjectRecord(
        RosterEntry(_get_person_name(entries[0]), values=values), labels=(front, side)
    )


def _get_person_name(entry: RosterEntry) -> str:
    return entry.id if is_blank(entry.values["person"]) else entry.values["person"]


def _join_cells(texts: Iterable[str]) -> str:
    return LIST_SEPARATOR.join(filter(None, texts))


def _deduplicate_cells(cells: Iterable[Any]) -> list[Any]:
    """Return the non-blank cells, deduplicated case-insensitively."""
    cells_by_key: dict[str, Any] = {}
    for cell in cells:
        if not is_blank(str(cell)):
            cells_by_key.setdefault(normalise_id(str(cell)), cell)
    return list(cells_by_key.values())


def _affects_sizing(heading: str) -> bool:
    return bool(match_sizing_column(heading)) or is_custom_length(parse_header(heading))


def _collect_numeric_values(entries: Sequence[RosterEntry]) -> dict[str, list[float]]:
    """Collect all values of height, weight, age and each tape measurement, by name."""
    numbers: dict[str, list[float]] = {}
    for person in filter(None, (entry.person for entry in entries)):
        metadata = {"height": person.height_cm, "weight": person.weight_kg, "age": person.age}
        for name, number in (metadata | person.tape_cm).items():
            if number is not None:
                numbers.setdefault(name, []).append(number)
    return numbers


def _describe_conflicts(entries: Sequence[RosterEntry]) -> str:
    """List the fields on which `entries` conflict. A blank cell conflicts with nothing."""
    names = [
        name
        for name, numbers in _collect_numeric_values(entries).items()
        if max(numbers)
        > min(numbers) * (1 + _RELATIVE_TOLERANCES.get(name, _DEFAULT_RELATIVE_TOLERANCE))
    ]
    texts = {"sex": [entry.person and entry.person.sex for entry in entries]}
    for heading in filter(_affects_sizing, entries[0].values):
        texts[heading] = [entry.values[heading] for entry in entries]
    return " and ".join(
        names + [name for name, cells in texts.items() if _deduplicate_cells(cells)[1:]]
    )


def _merge_people(entries: Sequence[RosterEntry]) -> Person:
    means = {
        name: round(fmean(numbers), 2) for name, numbers in _collect_numeric_values(entries).items()
    }
    sex = next((entry.person.sex for entry in entries if entry.person and entry.person.sex), None)
    height_cm, weight_kg, age = (
        means.pop("height"),
        means.pop("weight", None),
        means.pop("age", None),
    )
    return Person(height_cm, weight_kg, sex, age, tape_cm=means)
