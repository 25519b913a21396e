"""Sizing the measurements of an API request, as the `size` command sizes a row of a table."""

from collections.abc import Mapping, Sequence

from anthropometry.core.capture import Person
from anthropometry.core.distribution import MeasurementDistribution
from anthropometry.core.errors import InputError
from anthropometry.core.measurements import get_column_name
from anthropometry.core.result import Flag, Result
from anthropometry.io.tables.results import Row
from anthropometry.orders.table import size_rows
from anthropometry.sizing import Sizer
from anthropometry.web.api_schema import Measurement
from anthropometry.web.form import (
    FieldError,
    Fields,
    attribute_errors_to,
    parse_measurement_name,
    parse_person,
    parse_sex,
    parse_tape_value,
    parse_weight,
)


def size_known_measurements(
    measurements: Mapping[str, Measurement | float | str], fields: Fields, sizers: Sequence[Sizer]
) -> Result:
    """Size `measurements`, with the optional `height`, `weight` and `sex` in `fields`."""
    if not (measurements or fields["height"]):
        raise FieldError("measurements", "Give a measurement, or the height and the weight.")
    person: Person | None = parse_person(fields)[0] if fields["height"] else None
    row: Row = {
        "height_cm": person and person.height_cm,
        "weight_kg": parse_weight(fields, None),
        "sex": parse_sex(fields),
    }
    for label, value in measurements.items():
        with attribute_errors_to(f"measurements.{label}"):
            cells = _build_cells(parse_measurement_name(label, sizers), value)
            if cells.keys() & row.keys():
                raise InputError("The measurement has two values. Keep one.")
        row |= cells
    (sized,) = size_rows([row], sizers)
    marginals = {
        name: marginal
        for name, marginal in sized.sizing_input.marginals.items()
        if name not in ("height", "weight")
    }
    flags = tuple(
        Flag(code, "review", sized.row["message"])
        for code in (sized.row.get("flags") or "").split()
    )
    distribution = MeasurementDistribution(marginals)
    return Result(person, distribution, flags, sized.sizes, sized.row["basis"])


def _build_cells(name: str, value: Measurement | float | str) -> Row:
    if not isinstance(value, Measurement):
        return {get_column_name(name): parse_tape_value(name, str(value), "cm")}
    cells = {get_column_name(name): parse_tape_value(name, f"{value.value_cm:.1f}", "cm")}
    if value.low_cm is None and value.high_cm is None:
        return cells
    low_cm, high_cm = value.low_cm or 0, value.high_cm or 0
    if not 0 < low_cm <= value.value_cm <= high_cm < 10 * value.value_cm:
        raise InputError("low_cm and high_cm must be the ends of an interval around value_cm.")
    return cells | {
        get_column_name(name, "low"): round(low_cm, 1),
        get_column_name(name, "high"): round(high_cm, 1),
    }
