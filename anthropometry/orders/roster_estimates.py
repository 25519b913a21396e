"""Estimating, from height, weight and tape values, what a table's row lacks for its sizes."""

from collections.abc import Sequence
from dataclasses import replace

from anthropometry.core.capture import Person
from anthropometry.core.measurements import MEASUREMENTS, PRIMARY_MEASUREMENTS
from anthropometry.core.result import CONTRADICTION_CODES
from anthropometry.io.tables.distribution_cells import round_as_written
from anthropometry.io.tables.results import Row, build_measurement_cells
from anthropometry.pipeline.no_photos import measure_without_photos
from anthropometry.sizing.inputs import SizingInput
from anthropometry.sizing.sizer import Sizer


def complete_row(row: Row, sizers: Sequence[Sizer]) -> tuple[Row, SizingInput]:
    """Add the `basis` to `row`, and an estimate of each measurement that its sizes lack.

    A row that photos were measured for, or that failed, gains no estimate.

    Returns
    -------
    row : dict
        With any new estimates and their intervals, the main measurements among them.
    sizing_input : SizingInput
    """
    sizing_input = SizingInput.from_row(row)
    marginals = sizing_input.marginals
    tape_cm = {name: marginals[name].value for name in MEASUREMENTS if name in marginals}
    if sizing_input.failed:
        return row, sizing_input
    if any(marginal.source == "estimate" for marginal in marginals.values()):
        photo_basis = "front+side" if row.get("side") else "front" if row.get("front") else None
        return row | {"basis": row.get("basis") or photo_basis}, sizing_input
    row = row | {"basis": "tape" if tape_cm else None}
    missing = [name for sizer in sizers for name in sizer.list_missing(sizing_input)]
    if not row.get("height_cm") or not set(missing) & set(MEASUREMENTS):
        return row, sizing_input
    person = Person(row["height_cm"], row.get("weight_kg"), row.get("sex"), row.get("age"), tape_cm)
    result = measure_without_photos(person)
    if result.status == "failed":
        return row, sizing_input
    names = [n for n in MEASUREMENTS if n in (*missing, *PRIMARY_MEASUREMENTS) and n not in tape_cm]
    row |= {"basis": result.basis, **build_measurement_cells(result, names)}
    if conflicts := [flag for flag in result.flags if flag.code in CONTRADICTION_CODES]:
        codes, messages = zip(*((flag.code, flag.message) for flag in conflicts), strict=True)
        row |= {"status": "review", "flags": " ".join(codes), "message": " ".join(messages)}
    estimates = {name: round_as_written(result.distribution[name]) for name in names}
    distribution = replace(result.distribution, marginals=estimates | marginals)
    return row, replace(sizing_input, distribution=distribution, basis=result.basis)
