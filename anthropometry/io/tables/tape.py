"""Tape values that are given with one person's photos."""

from collections.abc import Iterable

from anthropometry.core.errors import InputError
from anthropometry.core.measurements import MEASUREMENTS
from anthropometry.io.tables import quantities
from anthropometry.io.tables.headers import parse_header
from anthropometry.io.tables.results import check_unit, read_length_cm


def parse_tape_cm(pairs: Iterable[tuple[str, str]], unit: str | None = "cm") -> dict[str, float]:
    """Parse (name, value) `pairs` like headers and cells. `unit` applies to unitless values.

    >>> parse_tape_cm([("Waist", "84"), ("bust", "40 in"), ("hip", "n/a")])
    {'waist': 84.0, 'chest': 101.6}
    """
    tape_cm = {}
    for label, text in pairs:
        header = parse_header(label)
        name = header.name.removesuffix("_tape")
        if name not in MEASUREMENTS:
            raise InputError(f"'{label}' is no measurement. Choose from {', '.join(MEASUREMENTS)}.")
        if name in tape_cm:
            raise InputError(f"The {name} has two tape values. Keep one.")
        if not quantities.is_blank(text):
            tape_cm[name] = read_length_cm(text, header, unit)
            check_unit(header, text, tape_cm[name])
    return tape_cm
