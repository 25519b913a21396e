"""The organiser's summary. It is computed from the saved directory, so it reflects manual edits."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from anthropometry.batch.cache import ResultCache
from anthropometry.batch.run import Batch
from anthropometry.core.size import SIZING_NOTES_PREFIX
from anthropometry.io.photos import get_hint_path
from anthropometry.io.tables.text import normalise_id
from anthropometry.orders.order import Order, OrderItem
from anthropometry.orders.order_file import write_order
from anthropometry.pairing.matching import pair_directory
from anthropometry.pairing.record import SubjectRecord
from anthropometry.report.pages import ResultRecord
from anthropometry.sizing import Sizer
from anthropometry.web.collection import Collection
from anthropometry.web.service import MeasurementService
from anthropometry.web.team import Team


@dataclass(frozen=True)
class PersonSummary:
    """One line of the organiser's lists."""

    id: str
    label: str
    message: str = ""
    basis: str | None = None
    items: Sequence[OrderItem] = ()  # each garment that applies to them


def measure_saved_record(service: MeasurementService, record: SubjectRecord) -> ResultRecord:
    """Measure and size one saved row as `measure` does, without writing to its cache."""
    return Batch(service.options, service.sizers, jobs=1).measure([record], ResultCache(None))[0]


@dataclass(eq=False)
class Overview:
    """The results of the saved rows, as of the last `reload_records`."""

    team: Team
    collection: Collection
    sizers: Sequence[Sizer]
    _keys: list[str] = field(default_factory=list)  # of the saved rows, in order
    _results: dict[str, ResultRecord] = field(default_factory=dict)

    def reload_records(self) -> dict[str, SubjectRecord]:
        """Read the roster, and return the records that `add_result` has no result for, by key."""
        roster, records = self.collection.read_roster(), []
        if roster.get_rows():
            records = pair_directory(roster.path.parent, roster.path, roster.id_heading).records
        records = [_rename_record(record, roster.restored_ids) for record in records]
        self._keys = list(map(_get_cache_key, records))
        self._results = {key: self._results[key] for key in self._results.keys() & self._keys}
        keyed_records = zip(self._keys, records, strict=True)
        return {key: record for key, record in keyed_records if key not in self._results}

    def add_result(self, key: str, result: ResultRecord) -> None:
        self._results[key] = result

    def build_summary(self, unmeasured_ids: Sequence[str]) -> dict[str, Any]:
        """Return the order, and who is counted in it, is not counted, or is yet to come."""
        order = self._build_order()
        items: dict[int, list[OrderItem]] = {}
        for item in order.items:
            items.setdefault(item.number, []).append(item)
        members = {normalise_id(member.id): member for member in self.team.members.values()}
        done: list[PersonSummary] = []
        retakes: list[PersonSummary] = []
        unlisted_ids = []
        for number, row in enumerate((person.row for person in order.people), 1):
            member, own_items = members.get(normalise_id(row["id"])), items.get(number, [])
            message = (row["message"] or "").partition(SIZING_NOTES_PREFIX)[0]
            label = member.label if member else row["id"]
            summary = PersonSummary(row["id"], label, message, row["basis"], own_items)
            (retakes if any(item.exclusion for item in own_items) else done).append(summary)
            unlisted_ids += [] if member else [row["id"]]
        saved_ids = [*unmeasured_ids, *(person.row["id"] for person in order.people)]
        saved_keys, pending = set(map(normalise_id, saved_ids)), []
        rejections = self.team.rejections
        for token, member in self.team.members.items():
            if normalise_id(member.id) in saved_keys:
                continue
            if advice := rejections.get(token):
                retakes.append(PersonSummary(member.id, member.label, advice))
            else:
                pending.append(member.label)
        return {
            "total": len(members),
            "done_count": len({normalise_id(person.id) for person in done} & members.keys()),
            "done": done,
            "retakes": retakes,
            "pending": pending,
            "unmeasured_count": len(unmeasured_ids),
            "unlisted": unlisted_ids,
            "order": order,
        }

    def build_workbook(self) -> bytes:
        """Return the order as the XLSX file of `--order`, with each member's name."""
        with tempfile.TemporaryDirectory() as directory:
            write_order(self._build_order(), path := Path(directory, "order.xlsx"), ["name"])
            return path.read_bytes()

    def _build_order(self) -> Order:
        names = {normalise_id(member.id): member.name for member in self.team.members.values()}
        results = [self._results[key] for key in self._keys if key in self._results]
        named_results = [
            replace(result, row=result.row | {"name": names.get(normalise_id(result.row["id"]))})
            for result in results
        ]
        return Batch(sizers=self.sizers).build_order(named_results)


def _rename_record(record: SubjectRecord, new_ids: dict[str, str]) -> SubjectRecord:
    identifier = new_ids.get(record.entry.id, record.entry.id)
    return replace(record, entry=replace(record.entry, id=identifier))


def _get_cache_key(record: SubjectRecord) -> str:
    """Serialise every input of a result. Moving a row, or adding an empty column, changes none."""
    entry = record.entry
    files = [file for photo in record.photos for file in (photo, get_hint_path(photo))]
    mtimes_ns = [file.stat().st_mtime_ns for file in files if file.exists()]
    values = {column: value for column, value in entry.values.items() if value}
    return repr((entry.id, entry.person, values, record.flags, record.photos, mtimes_ns))
