"""The roster of a collection directory. The organiser may edit it at any time."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path

from anthropometry.core.errors import InputError
from anthropometry.io.atomic import replace_atomically
from anthropometry.io.outputs import check_spreadsheet_lock
from anthropometry.io.tables.headers import parse_header
from anthropometry.io.tables.records import Record, Table
from anthropometry.io.tables.roster import RosterEntry, parse_entries
from anthropometry.io.tables.sheets import read_sheets
from anthropometry.io.tables.size_cells import match_sizing_column
from anthropometry.io.tables.text import normalise_id
from anthropometry.io.tables.writing import write_csv

COLUMNS = ("id", "height_cm", "weight_kg", "sex", "front", "side")
Cells = dict[str, str]  # by heading


def get_column_key(heading: str) -> str:
    """Return a key that is equal for the headings that `measure` reads as the same column.

    >>> [get_column_key(heading) for heading in ("Bust (in)", "chest_tape_cm", "Gender")]
    ['chest', 'chest', 'sex']
    """
    name = parse_header(heading).name
    return match_sizing_column(name) or name.removesuffix("_tape") or heading


#: The keys of `COLUMNS`.
FORM_COLUMN_KEYS = frozenset(map(get_column_key, COLUMNS))


def parse_cells(cells: Cells, path: Path = Path("roster.csv"), row_number: int = 2) -> RosterEntry:
    """Parse one row as `measure` does. `path` and `row_number` locate any error."""
    by_header = {parse_header(heading): text for heading, text in cells.items() if heading}
    record = Record(row_number, by_header, False)
    return parse_entries(Table(path, tuple(by_header), [record]))[0]


class SavedRoster:
    """The roster as a grid of strings, so that unknown cells are written back unchanged.

    Columns are found as `measure` finds them, so their headings may be reworded or change unit.

    Parameters
    ----------
    path : Path
    known_ids : iterable of str
        A team's ids, from which the leading zeros that a spreadsheet dropped are restored.

    Attributes
    ----------
    id_heading : str
        If no heading means `id`, that of the first column.
    restored_ids : dict of str to str
        The ids that have regained their zeros, by their text in the file.
    """

    def __init__(self, path: Path, known_ids: Iterable[str] = ()) -> None:
        self.path = path
        self._grid = read_sheets(path)[0].rows if path.exists() else [list(COLUMNS)]
        header_index = _find_header_index(self._grid, path)
        self._header, self._first_row_index = self._grid[header_index], header_index + 1
        self.id_heading = _find_heading("id", self._header) or self._header[0]
        self.restored_ids = self._find_dropped_zeros(known_ids)
        for stripped_id, identifier in self.restored_ids.items():
            self.upsert_row({"id": identifier}, stripped_id)

    def get_rows(self) -> list[Cells]:
        """Return the rows that have an id. `id`, `front` and `side` always have those headings."""
        renamed = {_find_heading(name, self._header): name for name in ("front", "side")}
        renamed[self.id_heading] = "id"
        header = [renamed.get(heading, heading) for heading in self._header]
        rows = (
            zip_longest(header, row, fillvalue="") for row in self._grid[self._first_row_index :]
        )
        return [cells for cells in map(dict, rows) if cells["id"]]

    def find_row(self, identifier: str) -> Cells | None:
        key = normalise_id(identifier)
        return next((cells for cells in self.get_rows() if normalise_id(cells["id"]) == key), None)

    def upsert_row(self, cells: Cells, existing_id: str | None = None) -> None:
        """Append a row, or update `cells` in the row whose id is `existing_id`."""
        candidates = [heading for heading in self._header if heading not in cells]
        headings = {
            heading: heading if heading in self._header else _find_heading(heading, candidates)
            for heading in cells
        } | {"id": self.id_heading}
        if added := [heading for heading in cells if not headings[heading]]:
            self._header += [""] * (max(map(len, self._grid)) - len(self._header)) + added
        if existing_id is None:
            self._grid.append(row := [])
        else:
            index = self._header.index(self.id_heading)
            row = next(
                row
                for row in self._grid[self._first_row_index :]
                if row[index : index + 1] == [existing_id]
            )
        row += [""] * (len(self._header) - len(row))
        for heading, text in cells.items():
            target = headings[heading] or heading
            row[self._header.index(target)] = _append_unit(text, heading, target)

    def _find_dropped_zeros(self, known_ids: Iterable[str]) -> dict[str, str]:
        """Find each id such as 007 that a spreadsheet saved as 7, by its photo or `known_ids`."""
        known_ids, rows = set(known_ids), self.get_rows()
        padded_ids = {_strip_zeros(identifier): identifier for identifier in known_ids}
        taken_ids, restored_ids = {cells["id"] for cells in rows}, {}
        for cells in rows:
            match, text = re.match(r"(\d+)_front", cells["front"]), cells["id"]
            identifier = match[1] if match else text if text in known_ids else padded_ids.get(text)
            if identifier and _strip_zeros(identifier) == text and identifier not in taken_ids:
                restored_ids[text] = identifier
                taken_ids.add(identifier)
        return restored_ids

    def write(self) -> None:
        """Replace the file atomically, or raise `OSError` and leave it unchanged."""
        check_spreadsheet_lock(self.path)
        with (
            replace_atomically(self.path, private=True) as temporary_path,
            temporary_path.open("wb") as file,
        ):
            write_csv(file, iter(self._grid))


def _find_header_index(grid: list[list[str]], path: Path) -> int:
    required_keys = FORM_COLUMN_KEYS - {"id"}
    missing_keys = required_keys
    for index, row in enumerate(grid):
        if not (missing := required_keys - set(map(get_column_key, row))):
            return index
        missing_keys = min(missing_keys, missing, key=len)
    raise InputError(
        f"{path} has no column for the {' or '.join(sorted(missing_keys))}. Restore its heading, "
        "or if this page did not make the file, save to another folder."
    )


def _find_heading(heading: str, headings: Sequence[str]) -> str | None:
    """Find the column that `measure` reads for `heading`. A `_tape` column takes precedence."""
    matches = [other for other in headings if get_column_key(other) == get_column_key(heading)]
    return max(matches, key=lambda other: parse_header(other).name.endswith("_tape"), default=None)


def _append_unit(text: str, source_heading: str, target_heading: str) -> str:
    """Give a bare number the unit of `source_heading`, unless `target_heading` has the same."""
    unit = parse_header(source_heading).unit
    is_bare = re.fullmatch(r"[\d\s.,/¼½¾]+", text)
    return (
        f"{text} {unit}" if is_bare and unit and unit != parse_header(target_heading).unit else text
    )


def _strip_zeros(identifier: str) -> str:
    return re.sub(r"^0+(?=\d+$)", "", identifier)
