"""Writing an order as a table, or as a workbook for a supplier."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from anthropometry.core.errors import InputError
from anthropometry.io.outputs import write_output
from anthropometry.io.tables.results import Row
from anthropometry.io.tables.size_cells import match_sizing_column
from anthropometry.io.tables.writing import check_table_output, write_rows, write_workbook
from anthropometry.orders.next_steps import NextStep, rank_next_steps
from anthropometry.orders.order import ORDER_COLUMNS, Order, OrderItem

_COLUMN_WIDTHS = {
    "id": 22,
    "garment": 22,
    "size": 16,
    "why": 120,
    "action": 24,
    "without_a_tape": 20,
}


def check_outputs(table: Path | None, order: Path | None, inputs: Sequence[Path | None]) -> None:
    """Raise InputError, before any work is done, if `table` or `order` must not be written."""
    for path in (table, order):
        check_table_output(path, inputs)
    if table and order and table.resolve() == order.resolve():
        raise InputError("The sizes and the order need a file each.")


def write_order(order: Order, path: Path, extra_columns: Sequence[str] = ()) -> None:
    """Write an order in the format of its path's suffix.

    Parameters
    ----------
    order : Order
    path : Path
        CSV and JSON hold the totals. XLSX has a sheet each for the order with its spares, the
        packing list, the excluded items with their reasons, and the ranked next steps.
    extra_columns : sequence of str
        Columns that identify a person in the last three sheets, in addition to `id`.
    """
    if path.suffix.lower() != ".xlsx":
        write_rows(order.compute_totals(), path)
        return
    person_columns = list(dict.fromkeys(["id", *extra_columns]))
    lines = order.lines
    sheets: dict[str, Iterable[Sequence[Any]]] = {
        "Order": [
            (*ORDER_COLUMNS, "spare"),
            *((line.garment, line.cut, line.size, line.quantity, line.spare) for line in lines),
            ("Total", None, None, order.total, sum(line.spare for line in lines)),
        ],
        "Packing list": [
            (*person_columns, *ORDER_COLUMNS, "probability", "runner_up"),
            *(
                (
                    *_get_item_cells(item, person_columns),
                    item.recommendation.probability,
                    item.recommendation.runner_up,
                )
                for item in order.counted
            ),
        ],
        "Not counted": [
            (*person_columns, *ORDER_COLUMNS, "status", "why"),
            *(
                (*_get_item_cells(item, person_columns), item.exclusion, item.reason)
                for item in order.excluded
            ),
        ],
        "Next steps": [
            (*person_columns, "action", "exchanges_avoided", "without_a_tape", "that_avoids"),
            *(
                (
                    *_get_person_cells(step, person_columns),
                    step.action,
                    round(step.gain, 2),
                    step.alternative,
                    step.alternative_gain and round(step.alternative_gain, 2),
                )
                for step in rank_next_steps(order)
            ),
        ],
    }
    with write_output(path) as temporary_path, temporary_path.open("wb") as file:
        write_workbook(file, sheets, _COLUMN_WIDTHS)


def get_identifying_columns(row: Row) -> list[str]:
    """Return the columns of `row` that identify a person, such as `Name` and `Team`."""
    reserved_columns = (
        "sex",
        "age",
        "status",
        "message",
        "flags",
        "basis",
        "front",
        "side",
        "method",
        "model",
        "model_digest",
        "version",
    )
    return [
        column
        for column in row
        if column == "role"
        or not (
            column in reserved_columns
            or column.endswith(("_cm", "_kg", "_deg"))
            or column.startswith(("size", "error_"))
            or match_sizing_column(column)
        )
    ]


def format_summary(order: Order) -> str:
    """Format the order's total and the number of people with excluded items."""
    excluded_rows = {item.number for item in order.excluded}
    exclusion_text = (
        f" People not counted, for one or more garments: {len(excluded_rows)}."
        if excluded_rows
        else ""
    )
    exchange_text = f" Likely exchanges: {order.exchanges:.0f}." if order.exchanges >= 0.5 else ""
    return f"Garments ordered: {order.total}.{exclusion_text}{exchange_text}"


def _get_person_cells(item: OrderItem | NextStep, person_columns: Sequence[str]) -> list[Any]:
    return [*map(({"id": f"person {item.number}"} | item.row).get, person_columns)]


def _get_item_cells(item: OrderItem, person_columns: Sequence[str]) -> tuple[Any, ...]:
    return (
        *_get_person_cells(item, person_columns),
        item.garment,
        item.cut,
        item.recommendation.size,
        item.recommendation.quantity,
    )
