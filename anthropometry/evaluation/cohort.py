"""Join result rows to their ground-truth tape measurements."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from anthropometry.core.errors import InputError
from anthropometry.core.measurements import get_column_name
from anthropometry.core.result import NO_PHOTO_BASES
from anthropometry.evaluation.indices import build_true_indices, get_index_name
from anthropometry.io.tables.results import Row
from anthropometry.io.tables.text import normalise_id
from anthropometry.io.tables.truth import GroundTruth

_PERSON_COLUMNS = ("height_cm", "weight_kg", "sex")
_NON_MEASUREMENT_COLUMNS = ("id", "person", "age", "size", *_PERSON_COLUMNS)

_MAX_TAPE_RELATIVE_HALF_WIDTH = 0.01  # only a tape value gives a narrower interval
_COPIED_TAPE_REASON = "the results repeat the roster's tape values"
_COPIED_TAPE_MESSAGE = (
    f"Nothing can be compared: {_COPIED_TAPE_REASON}. Measure again with those columns left out."
)


@dataclass(frozen=True, eq=False)
class TapedResults:
    """Three aligned tables with one row per comparable result, and counts of excluded rows."""

    people: pd.DataFrame  # id, tape_row, person, status, calibrated_on, height_cm, weight_kg, sex
    estimates: pd.DataFrame
    tape: pd.DataFrame  # a `<name>_cm` column per measurement in both tables
    counts: dict[str, int]
    not_compared: dict[str, str]  # excluded numeric tape column -> reason
    true_indices: pd.DataFrame = field(default_factory=pd.DataFrame)  # aligned too

    @property
    def measurements(self) -> list[str]:
        return [heading.rpartition("_")[0] for heading in self.tape.columns]


def join(results: Sequence[Row], truth: GroundTruth) -> TapedResults:
    """Join result rows to tape measurements, on `id` or else on `person`.

    Rows with status ``review`` are kept. Rows that failed or rest on no photo are excluded, and
    counted as failed. An estimate that only copies
    a tape value from the roster is treated as missing.

    Parameters
    ----------
    results : sequence of dict
        Result rows with lengths in cm, as `anthropometry.io.read_rows` returns them.
    truth : Truth
        Tape measurements, as `anthropometry.io.read_truth` returns them.

    Returns
    -------
    TapedResults
        The aligned DataFrames `people`, `estimates` and `tape` (cm, or degrees for an angle),
        with one row per compared result, the row `counts`, and the columns `not_compared`.

    Raises
    ------
    InputError
        If the tables have no subject or no measurement in common.
    """
    pairs = [(row, tape) for row in results if (tape := truth.find_row(row))]
    compared = [(row, tape) for row, tape in pairs if _has_photo_estimate(row)]
    estimates = pd.DataFrame([row for row, _ in compared])
    tape = pd.DataFrame([tape for _, tape in compared])
    names_by_column = {
        get_column_name(n): n for n in truth.names if not n.endswith(("_low", "_high", "_tape"))
    }
    copied_names = [
        name for name in names_by_column.values() if _clear_copied_tape_values(estimates, name)
    ]
    columns = [
        heading
        for heading in estimates.columns.intersection(list(names_by_column))
        if (estimates[heading].notna() & tape[heading].notna()).any()
    ]
    if not columns:
        raise InputError(
            _COPIED_TAPE_MESSAGE
            if copied_names
            else _format_empty_join_error(len(pairs), len(compared))
        )
    people = pd.DataFrame([_build_person_row(row, tape) for row, tape in compared])
    row_indices = {row[truth.key]: index for index, row in enumerate(truth.rows.values())}
    people["tape_row"] = tape[truth.key].map(row_indices)
    people = people.astype({"height_cm": float, "weight_kg": float})
    people["calibrated_on"] = people.groupby("person")["calibrated_on"].transform("any")
    failed_count = sum(not _has_photo_estimate(row) for row in results)
    counts = {
        "results": len(results),
        "compared": len(compared),
        "people": people["person"].nunique(),
        "review": int((people["status"] == "review").sum()),
        "calibrated_on": int(people["calibrated_on"].sum()),
        "failed": failed_count,
        "without_truth": len(results) - len(compared) - failed_count,
        "truth_without_result": len(truth.rows) - len({tape[truth.key] for _, tape in pairs}),
    }
    true_indices = build_true_indices(tape, estimates)
    not_compared = {
        heading: "the results have no such estimate"
        if get_index_name(heading)
        else "it has no unit"
        for heading in find_unparsed_columns(truth)
        if get_index_name(heading) not in true_indices
    } | {
        name: _COPIED_TAPE_REASON
        if name in copied_names
        else "the results have no such value for these people"
        for heading, name in names_by_column.items()
        if heading not in columns and tape[heading].notna().any()
    }
    tape = tape[columns].astype(float)
    return TapedResults(people, estimates, tape, counts, not_compared, true_indices)


def _has_photo_estimate(row: Row) -> bool:
    return row.get("status") != "failed" and row.get("basis") not in NO_PHOTO_BASES


def _clear_copied_tape_values(estimates: pd.DataFrame, name: str) -> bool:
    """Clear the estimates of `name` that copy a roster tape value, and return whether any did."""
    table = estimates.reindex(columns=[get_column_name(name, end) for end in ("", "tape", "high")])
    value, tape, high = table.astype(float).to_numpy().T
    is_copied = (abs(value - tape) < 0.06) & (
        high - value < _MAX_TAPE_RELATIVE_HALF_WIDTH * value + 0.1
    )
    if is_copied.any():
        estimates.loc[is_copied, get_column_name(name)] = None
    return bool(is_copied.any())


def find_unparsed_columns(truth: GroundTruth) -> list[str]:
    """Return the numeric columns of `truth` that were not parsed as measurements."""
    table = pd.DataFrame(truth.rows.values()).drop(
        columns=list(_NON_MEASUREMENT_COLUMNS), errors="ignore"
    )
    table = table.drop(columns=list(map(get_column_name, truth.names)))
    return [
        heading
        for heading, cells in table.items()
        if cells.dropna().astype(str).str.fullmatch(r"\d+([.,]\d+)?").mean() > 0.5
    ]


def _build_person_row(row: Row, tape: Row) -> dict[str, Any]:
    return {
        "id": row.get("id") or row["person"],
        "person": normalise_id(row.get("person") or tape.get("person") or row["id"]),
        "status": row.get("status"),
        "calibrated_on": "calibrated_on" in (row.get("flags") or "").split(),
        **{name: row.get(name) or tape.get(name) or None for name in _PERSON_COLUMNS},
    }


def _format_empty_join_error(matched_count: int, measured_count: int) -> str:
    if not matched_count:
        return "No id or person of the truth table is in the results. Ids are text: 007 is not 7."
    if not measured_count:
        return "Everyone in the truth table failed or has no photo, so there is nothing to compare."
    return "The results and the truth table share no measurement. Name its columns as in chest_cm."
