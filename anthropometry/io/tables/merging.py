"""Merging the tables of one file, whose columns may differ in number, order and unit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from anthropometry.io.tables.headers import Header
from anthropometry.io.tables.quantities import append_unit, is_blank
from anthropometry.io.tables.text import normalise_id

if TYPE_CHECKING:
    from anthropometry.io.tables.records import Record, Table

type ColumnKey = tuple[str, int]  # a name, and the number of earlier columns with that name


def merge_tables(tables: Sequence[Table]) -> Table:
    """Return one table with the columns and records of all `tables`.

    A record whose id is in an earlier table is joined to that record, unless a cell differs.
    """
    columns = [_index_headers(table.headers) for table in tables]
    merged: dict[ColumnKey, Header] = {}
    for key, header in (item for headers in columns for item in headers.items()):
        # A unitless header wins, or its numbers would take the unit of another table's header.
        if key not in merged or (merged[key].unit and not header.unit):
            merged[key] = header
    has_several_sheets = len({table.sheet_title for table in tables}) > 1
    id_header = merged.get(("id", 0))
    records: list[Record] = []
    earlier_records: dict[str, Record] = {}
    for table, headers in zip(tables, columns, strict=True):
        start = len(records)
        for record in table.records:
            cells = dict.fromkeys(merged.values(), "")
            for key, header in headers.items():
                unit = header.unit if header.unit != merged[key].unit else None
                cells[merged[key]] = append_unit(record[header], unit)
            sheet_title = table.sheet_title if has_several_sheets else ""
            record = replace(record, cells=cells, sheet_title=sheet_title)
            earlier = earlier_records.get(normalise_id(record[id_header]))
            if earlier and _can_join(earlier, record, id_header):
                earlier.cells.update(item for item in cells.items() if is_blank(earlier[item[0]]))
            else:
                records.append(record)
        earlier_records |= {
            normalise_id(record[id_header]): record
            for record in records[start:]
            if record[id_header]
        }
    return replace(tables[0], headers=tuple(merged.values()), records=records, sheet_title="")


def _index_headers(headers: Sequence[Header]) -> dict[ColumnKey, Header]:
    name_counts = Counter[str]()
    indexed = {}
    for header in headers:
        indexed[header.name, name_counts[header.name]] = header
        name_counts[header.name] += 1
    return indexed


def _can_join(first: Record, second: Record, id_header: Header | None) -> bool:
    return not second.has_extra_cells and all(
        header == id_header or text == second[header] or is_blank(text) or is_blank(second[header])
        for header, text in first.cells.items()
    )
