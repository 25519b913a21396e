"""Reading the table of the sizes that people kept, and checking it against the results."""

import logging
from pathlib import Path

from anthropometry.core.errors import InputError
from anthropometry.io.tables.cell_validation import check_cell, check_size_label
from anthropometry.io.tables.headers import Header
from anthropometry.io.tables.quantities import is_blank
from anthropometry.io.tables.records import Table, read_table
from anthropometry.io.tables.text import normalise_id
from anthropometry.orders.order import Order
from anthropometry.sizing.sizer import normalise_garment_name, normalise_size_label

_MAX_LISTED_IDS = 10

log = logging.getLogger(__name__)


def read_kept_sizes(path: Path, order: Order) -> dict[str, dict[int, str]]:
    """Read each person's kept size.

    Parameters
    ----------
    path : Path
        A table with `id`, and `kept_size` or a `kept_size_<garment>` for each garment.
    order : Order
        Gives the ids and each person's possible sizes.

    Returns
    -------
    dict
        By garment, then by the person's row in the results (from 1): the chart's own label.

    Raises
    ------
    InputError
        If a size is not in the chart, an id is repeated, or no id matches the results.
    """
    table = read_table(path)
    id_header, headers = table.require_header("id"), _find_size_headers(table, order)
    numbers = {normalise_id(p.row.get("id") or ""): n for n, p in enumerate(order.people, 1)}
    kept_sizes: dict[str, dict[int, str]] = {garment: {} for garment in headers}
    unmatched_ids = []
    for record in table.records:
        with table.locate_errors(record):
            identifier = check_cell(record[id_header])
            if not identifier or not (number := numbers.get(normalise_id(identifier))):
                unmatched_ids.append(identifier or "(no id)")
                continue
            for sizer in order.sizers:
                if is_blank(text := check_size_label(record[headers.get(sizer.garment)])):
                    continue
                labels = sizer.get_sizes(order.people[number - 1].sizing_input.sex)
                size = _match_label(text, labels, sizer.garment)
                if kept_sizes[sizer.garment].setdefault(number, size) != size:
                    raise InputError(f"{identifier} is listed with two sizes. Keep one row.")
    if not any(kept_sizes.values()):
        raise InputError(f"{path} gives no kept size for any id of the results.")
    if unmatched_ids:
        listed = ", ".join(unmatched_ids[:_MAX_LISTED_IDS])
        log.warning(
            "%d ids are not in the results, and are not used: %s.", len(unmatched_ids), listed
        )
    return kept_sizes


def _find_size_headers(table: Table, order: Order) -> dict[str, Header]:
    garments = [sizer.garment for sizer in order.sizers]
    headers = {}
    for header in table.headers:
        name = normalise_garment_name(header.text)
        if name == "kept_size" or name.startswith("kept_size_"):
            garment = name.removeprefix("kept_size").lstrip("_")
            garment = garment or (garments[0] if len(garments) == 1 else "")
            if garment not in garments or garment in headers:
                expected = ", ".join(f"kept_size_{name}" for name in garments)
                raise InputError(
                    f"{table.path}: '{header.text}' names no one garment. Use {expected}."
                )
            headers[garment] = header
    if not headers:
        raise InputError(f"{table.path} has no column kept_size or kept_size_<garment>.")
    return headers


def _match_label(text: str, labels: list[str], garment: str) -> str:
    """Return the label that `text` spells. A spreadsheet may have dropped the zero of 08."""
    for label in labels:
        if normalise_size_label(label).lstrip("0") == normalise_size_label(text).lstrip("0"):
            return label
    choices = ", ".join(labels) or "no size for this person's sex"
    raise InputError(f"'{text}' is not in the chart for {garment}, which has {choices}.")
