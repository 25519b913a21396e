"""Reading results tables into each person's visits, in order of date."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from anthropometry.core.capture import Person
from anthropometry.core.distribution import Marginal
from anthropometry.core.errors import InputError
from anthropometry.core.result import NO_PHOTO_BASES
from anthropometry.io.tables.dates import infer_day_first, parse_date
from anthropometry.io.tables.distribution_cells import read_distribution, read_tape_values
from anthropometry.io.tables.quantities import is_blank
from anthropometry.io.tables.records import read_table
from anthropometry.io.tables.results import Row, parse_rows
from anthropometry.io.tables.text import normalise_id


@dataclass(frozen=True, eq=False)
class Visit:
    """One row of a results table, or of a table of tape values."""

    name: str  # the `person`, or else the `id`
    date: date | None
    row: Row
    table_path: Path

    @cached_property
    def marginals(self) -> dict[str, Marginal]:
        """The measurements, by name. Empty if the visit failed."""
        return (
            {} if self.row.get("status") == "failed" else read_distribution(self.row).measurements
        )

    @property
    def person(self) -> Person | None:
        """The stated values, or None if the row has no height."""
        if not (height_cm := self.row.get("height_cm")):
            return None
        weight_kg, sex, age = map(self.row.get, ("weight_kg", "sex", "age"))
        return Person(height_cm, weight_kg, sex, age, read_tape_values(self.row))

    @cached_property
    def has_photos(self) -> bool:
        """Whether the estimates rest on a photo. Tables of release 0.2.0 have no `basis`."""
        return bool(self.row.get("method")) and self.row.get("basis") not in NO_PHOTO_BASES

    @cached_property
    def model_key(self) -> tuple[str | None, ...]:
        """The cells that identify the model behind the estimates."""
        return tuple(map(self.row.get, ("method", "model", "model_digest")))

    @cached_property
    def has_side(self) -> bool:
        basis = self.row.get("basis")
        return basis == "front+side" if basis else bool(self.row.get("side"))

    def is_measured(self, name: str) -> bool:
        """Return whether a photo or a tape gave `name`, rather than the population's prior."""
        return self.has_photos or self.marginals[name].source != "estimate"

    @property
    def has_evidence(self) -> bool:
        """Whether any measurement was measured."""
        return any(map(self.is_measured, self.marginals))


def read_visits(paths: Sequence[Path]) -> list[list[Visit]]:
    """Read each person's visits, by date. Undated ones come last, in the order given.

    A row that several of `paths` hold, as when a growing roster is measured again, counts once.
    """
    by_person: dict[str, dict[tuple, Visit]] = {}
    for path in paths:
        for visit in _iter_table_visits(path):
            key = (visit.row.get("id"), visit.date, *sorted(visit.marginals.items()))
            by_person.setdefault(normalise_id(visit.name), {}).setdefault(key, visit)
    return [_sort_visits(visits.values()) for visits in by_person.values()]


def _sort_visits(visits: Iterable[Visit]) -> list[Visit]:
    return sorted(visits, key=lambda visit: visit.date or date.max)


def _iter_table_visits(path: Path) -> Iterator[Visit]:
    table = read_table(path)
    person_header, date_header = table.find_header("person"), table.find_header("date")
    id_header = table.find_header("id") or table.require_header("person", "Add an id or a person.")
    day_first = infer_day_first(record[date_header] for record in table.records)
    visits = []
    for record, row in zip(table.records, parse_rows(table), strict=True):
        name = record[id_header if is_blank(record[person_header]) else person_header]
        with table.locate_errors(record):
            if not name and row.get("status") != "failed":
                raise InputError("The id is missing.")
            text = record[date_header]
            visit_date = None if is_blank(text) else parse_date(text, day_first)
        visits += [Visit(name, visit_date, row, path)] if name else []
    if not any(visit.marginals or visit.row.get("status") for visit in visits):
        raise InputError(f"{path} holds no measurements. Give the results that `measure` wrote.")
    yield from visits
