"""Selects each client's latest visit from a table that repeats ids."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from anthropometry.core.errors import InputError
from anthropometry.io.tables.dates import infer_day_first, parse_date
from anthropometry.io.tables.headers import Header
from anthropometry.io.tables.records import Table
from anthropometry.io.tables.text import normalise_id

_VISIT_HEADER = re.compile(r"(?!.*(birth|born|due|next))(.*_)?(date|visit|measured|taken)(_.*)?")


def is_visit_header(header: Header) -> bool:
    return not header.unit and bool(_VISIT_HEADER.fullmatch(header.name))


def select_latest_visits(table: Table, ids: Sequence[str]) -> list[int]:
    """Return the index of each id's latest record. `ids` has one item for each record."""
    indices_by_id = defaultdict(list)
    for index, person_id in enumerate(ids):
        indices_by_id[normalise_id(person_id) or index].append(index)
    columns = [_parse_visit_keys(table, h) for h in table.headers if is_visit_header(h)]
    latest_indices: list[int] = []
    for indices in indices_by_id.values():
        candidates = set(indices)
        for keys in columns:
            if keys.keys() >= set(indices):
                max_key = max(keys[index] for index in indices)
                candidates &= {index for index in indices if keys[index] == max_key}
        if len(candidates) != 1:
            raise InputError(
                f"{table.path} has the id '{ids[indices[0]]}' more than once, and nothing tells "
                "which visit is the latest. Give each row a date such as 2026-03-31, or keep one."
            )
        latest_indices += candidates
    return latest_indices


def _parse_visit_keys(table: Table, header: Header) -> dict[int, int]:
    """Return the visit number or the ordinal date of each record that has one, by its index."""
    texts = [record[header] for record in table.records]
    if all(text.isdecimal() for text in filter(None, texts)):
        return {index: int(text) for index, text in enumerate(texts) if text}
    keys, day_first = {}, infer_day_first(texts)
    for index, text in enumerate(texts):
        with suppress(InputError):
            keys[index] = parse_date(text, day_first).toordinal()
    return keys
