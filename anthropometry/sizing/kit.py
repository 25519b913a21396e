"""Garment quantities by role and sex."""

from collections.abc import Collection
from pathlib import Path

from anthropometry.core.errors import InputError
from anthropometry.core.size import Recommendation
from anthropometry.io.tables.quantities import is_blank, parse_number, parse_sex
from anthropometry.io.tables.records import Record, Table, read_table
from anthropometry.sizing.inputs import SizingInput
from anthropometry.sizing.sizer import (
    MISSING_SEX_RESULT,
    KitLine,
    Sizer,
    build_not_applicable_result,
    normalise_garment_name,
)

MAX_QUANTITY = 999
WILDCARD_WORDS = ("unisex", "both", "all", "any", "everyone")


def read_kit(path: Path, garments: Collection[str]) -> dict[str, tuple[KitLine, ...]]:
    """Read a table with the column `garment`, and any of `role`, `sex` and `quantity`.

    Parameters
    ----------
    path : Path
    garments : collection of str
        Those that have a chart. The kit may name no other.

    Returns
    -------
    dict of str to tuple of KitLine
        By garment.
    """
    table = read_table(path)
    column = table.require_header(
        "garment", "A kit has the columns garment, role, sex and quantity."
    )
    kit: dict[str, tuple[KitLine, ...]] = {}
    for record in table.records:
        with table.locate_errors(record):
            garment = normalise_garment_name(record[column])
            if garment not in garments:
                raise InputError(f"No chart is for '{record[column]}', only {', '.join(garments)}.")
            line = _parse_kit_line(table, record)
            if any(
                (line.role, line.sex) == (existing.role, existing.sex)
                for existing in kit.get(garment, ())
            ):
                raise InputError(f"The {garment} already has a row for these people. Keep one.")
            kit[garment] = (*kit.get(garment, ()), line)
    return kit


def _parse_kit_line(table: Table, record: Record) -> KitLine:
    role, sex, quantity = (record[table.find_header(name)] for name in ("role", "sex", "quantity"))
    role, sex = (
        "" if is_blank(text) or text.casefold() in WILDCARD_WORDS else text for text in (role, sex)
    )
    if sex and not parse_sex(sex):
        raise InputError(f"The sex must be female, male or empty, not '{sex}'.")
    return KitLine(role.casefold() or None, parse_sex(sex), _parse_quantity(quantity or "1"))


def resolve_quantity(
    sizing_input: SizingInput, sizer: Sizer, roles: Collection[str]
) -> int | Recommendation:
    """Return a person's quantity of a garment, or a Recommendation that says why there is none.

    `quantity_<garment>` in `row` overrides the kit. `quantity` replaces the kit's number for the
    garments that the kit assigns to them. `roles` are those that the kit names for any garment.
    """
    try:
        quantity, default_quantity = (
            _read_quantity_cell(sizing_input, name)
            for name in (f"quantity_{sizer.garment}", "quantity")
        )
    except InputError as error:
        return Recommendation(notes=(f"No size: {error}",))
    if quantity is None:
        kit_quantity = _look_up_kit_quantity(sizing_input, sizer.kit, roles)
        if isinstance(kit_quantity, Recommendation):
            return kit_quantity
        quantity = (
            default_quantity if kit_quantity and default_quantity is not None else kit_quantity
        )
    return quantity or build_not_applicable_result("the quantity is 0")


def _look_up_kit_quantity(
    sizing_input: SizingInput, kit: tuple[KitLine, ...], roles: Collection[str]
) -> int | Recommendation:
    if not kit:
        return 1
    typed_role = sizing_input.preferences.get("role") or ""
    role, sex = typed_role.casefold(), sizing_input.sex
    if not role and any(line.role for line in kit):
        return Recommendation(notes=("No size: the kit needs a role, and none was given.",))
    if not sex and any(line.sex for line in kit):
        return MISSING_SEX_RESULT
    if lines := [line for line in kit if line.role in (role, None) and line.sex in (sex, None)]:
        return max(lines, key=lambda line: (bool(line.role), bool(line.sex))).quantity
    if role not in roles and any(line.role for line in kit):  # it may be mistyped
        return Recommendation(notes=(f"No size: the kit does not name the role '{typed_role}'.",))
    return build_not_applicable_result("the kit does not include it")


def _read_quantity_cell(sizing_input: SizingInput, column: str) -> int | None:
    cell = sizing_input.preferences.get(column)
    return None if is_blank(str(cell)) else _parse_quantity(str(cell))


def _parse_quantity(text: str) -> int:
    try:
        number = parse_number(text)
    except InputError:
        number = -1
    if number % 1 or not 0 <= number <= MAX_QUANTITY:
        raise InputError(f"The quantity '{text}' is not a whole number from 0 to {MAX_QUANTITY}.")
    return int(number)
