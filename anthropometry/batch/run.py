"""Measuring every record of a pairing, skipping those with a valid cache entry."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

from anthropometry import pipeline
from anthropometry.batch.cache import (
    CacheEntry,
    ResultCache,
    compute_cache_key,
    compute_options_digest,
)
from anthropometry.batch.repeats import group_indices_by_person, merge_records, reconcile_repeats
from anthropometry.core.distribution import MeasurementDistribution
from anthropometry.core.errors import InputError
from anthropometry.core.result import Flag, Result
from anthropometry.io.photos import read_capture_time
from anthropometry.io.tables.health_cells import build_health_cells
from anthropometry.io.tables.results import build_result_row, parse_measurement_names
from anthropometry.orders.order import Order
from anthropometry.orders.people import SizedPerson, collect_input_names
from anthropometry.pairing.record import SubjectRecord
from anthropometry.parallel.mapping import map_unordered
from anthropometry.parallel.progress import track_progress
from anthropometry.pipeline.conclusion import prepend_flags
from anthropometry.pipeline.no_photos import measure_without_photos
from anthropometry.pipeline.repeats import Repeat, combine_repeats
from anthropometry.report.gallery import Gallery
from anthropometry.report.pages import ResultRecord
from anthropometry.sizing import Sizer, SizingInput, load_sizers, recommend_sizes

type EncodedImages = dict[str, bytes]

# These may be caused by the machine, so they are not cached and a rerun retries them.
TRANSIENT_ERROR_CODES = {"unreadable_photo", "photo_too_large", "crashed"}
_READER_THREAD_COUNT = 4


@dataclass(frozen=True)
class Batch:
    """The configuration for measuring and sizing a group of people."""

    options: pipeline.Options = field(default_factory=pipeline.Options)
    sizers: Sequence[Sizer] = field(default_factory=load_sizers)
    gallery: Gallery | None = None
    jobs: int | None = None
    scheduler: str | None = None
    combine: bool = False  # whether a person's repeats are merged into one result
    health: bool = False  # whether the rows get the health columns

    def measure(self, records: Sequence[SubjectRecord], cache: ResultCache) -> list[ResultRecord]:
        """Return one result for each record, or each person if `combine` is set, in order."""
        records = list(map(_add_photo_date, records))
        if self.combine:
            return self._measure_people(reconcile_repeats(records), cache)
        results = {
            index: self._build_result_record(records[index], cache_entry)
            for index, cache_entry in self._load_or_measure(records, cache)
        }
        return [results[index] for index in range(len(records))]

    def _measure_people(
        self, records: Sequence[SubjectRecord], cache: ResultCache
    ) -> list[ResultRecord]:
        """Merge each person's repeats as soon as all are done, to free their large covariances."""
        groups_by_index = {
            index: indices for indices in group_indices_by_person(records) for index in indices
        }
        pending: dict[int, CacheEntry] = {}
        results: dict[int, ResultRecord] = {}
        for index, cache_entry in self._load_or_measure(records, cache):
            pending[index], indices = cache_entry, groups_by_index[index]
            if all(member_index in pending for member_index in indices):
                group = [
                    (records[member_index], pending.pop(member_index)) for member_index in indices
                ]
                results[indices[0]] = self._build_result_record(*_combine_entries(group))
        return [results[index] for index in sorted(results)]

    def _load_or_measure(
        self, records: Sequence[SubjectRecord], cache: ResultCache
    ) -> Iterator[tuple[int, CacheEntry]]:
        """Yield each record's index and entry, in any order. New entries are cached immediately."""
        indices = [index for index, record in enumerate(records) if _has_photos(record)]
        if indices:
            pipeline.load_components(self.options)
        for index, record in enumerate(records):
            if not _has_photos(record):  # this takes less time than reading a cache entry
                person, flags = record.entry.person, record.flags
                result = (
                    measure_without_photos(person, flags) if person else Result(None, flags=flags)
                )
                yield index, CacheEntry("", result)
        pending: list[tuple[int, str]] = []
        keys = self._compute_cache_keys([records[index] for index in indices])
        for index, key in zip(indices, keys, strict=True):
            if (cached := cache.load_entry(records[index], key)) and self._has_images(cached):
                yield index, _add_record_flags(cached, records[index])
            else:
                pending.append((index, key))
        uncached = [records[index] for index, _ in pending]
        for pending_index, (result, images) in self._measure_uncached(uncached):
            index, key = pending[pending_index]
            cache_entry = CacheEntry(key, result)
            if self.gallery:
                cache_entry = CacheEntry(
                    key, result, self.gallery.image_kinds, self.gallery.save_images(key, images)
                )
            if not TRANSIENT_ERROR_CODES.intersection(flag.code for flag in result.flags):
                cache.save_entry(records[index], cache_entry)
            yield index, _add_record_flags(cache_entry, records[index])
        cache.prune_entries(records[index] for index in indices)

    def _compute_cache_keys(self, records: Sequence[SubjectRecord]) -> list[str]:
        compute_key = partial(
            compute_cache_key, options_digest=compute_options_digest(self.options)
        )
        with ThreadPoolExecutor(_READER_THREAD_COUNT) as readers:
            return list(track_progress(readers.map(compute_key, records), len(records), "Reading"))

    def _has_images(self, cache_entry: CacheEntry) -> bool:
        gallery = self.gallery
        return not gallery or (
            cache_entry.image_kinds == gallery.image_kinds
            and gallery.has_images(cache_entry.image_filenames)
        )

    def _measure_uncached(
        self, records: list[SubjectRecord]
    ) -> Iterator[tuple[int, tuple[Result, EncodedImages]]]:
        measure = partial(measure_record, options=self.options, gallery=self.gallery)
        on_worker_death = partial(
            _build_crash_result, cause="its process died, perhaps for lack of memory"
        )
        results = map_unordered(
            measure, records, self.jobs, self.scheduler, on_worker_death=on_worker_death
        )
        return track_progress(results, len(records), "Measuring")

    def _build_result_record(self, record: SubjectRecord, cache_entry: CacheEntry) -> ResultRecord:
        values = record.entry.values
        sizing_input = SizingInput.from_result(
            cache_entry.result, values, collect_input_names(self.sizers)
        )
        result = replace(cache_entry.result, sizes=recommend_sizes(sizing_input, self.sizers))
        labels = record.labels if self.combine else _get_view_labels(record, result)
        health_cells = build_health_cells(result.health) if self.health else {}
        values = {f"roster_{key}" if key in health_cells else key: v for key, v in values.items()}
        row = build_result_row(record.entry.id, result, values, *labels) | health_cells
        marginals = MeasurementDistribution(result.distribution.marginals)
        return ResultRecord(
            row,
            replace(result, distribution=marginals),
            cache_entry.image_filenames,
            tuple(values),
            cache_entry.is_resumed,
            sizing_input,
        )

    def parse_measurement_names(self, texts: Sequence[str]) -> list[str]:
        """Parse the names for `select_measurement_columns`. A calibration may add its own."""
        has_model = texts and self.options.model
        estimator = pipeline.load_components(self.options).estimator if has_model else None
        return parse_measurement_names(texts, getattr(estimator, "calibrated_names", ()))

    def build_order(self, results: Sequence[ResultRecord], min_probability: float = 0) -> Order:
        """Build the order for `results`, which `measure` returned."""
        people = [SizedPerson(r.row, r.sizing_input, r.result.sizes) for r in results]
        return Order(people, self.sizers, min_probability)


def _add_photo_date(record: SubjectRecord) -> SubjectRecord:
    """Date `record` by its photos' EXIF, unless its roster row has a date."""
    entry, times = record.entry, filter(None, map(read_capture_time, record.photos))
    if entry.values.get("date") or not (time := next(times, None)):
        return record
    values = entry.values | {"date": time.date().isoformat()}
    return replace(record, entry=replace(entry, values=values))


def _has_photos(record: SubjectRecord) -> bool:
    return record.is_usable and record.front is not None


def _add_record_flags(cache_entry: CacheEntry, record: SubjectRecord) -> CacheEntry:
    return replace(cache_entry, result=prepend_flags(cache_entry.result, record.flags))


def _get_view_labels(record: SubjectRecord, result: Result) -> tuple[str, str]:
    """Return the (front, side) labels, exchanged if the pipeline swapped the views."""
    is_swapped = any(flag.code == "views_swapped" for flag in result.flags)
    return record.labels[::-1] if is_swapped else record.labels


def _combine_entries(
    pairs: Sequence[tuple[SubjectRecord, CacheEntry]],
) -> tuple[SubjectRecord, CacheEntry]:
    """Merge one person's records and cache entries, keeping the images of all of them."""
    result, used_indices = combine_repeats(
        [Repeat(record.entry.id, cache_entry.result) for record, cache_entry in pairs]
    )
    records = [
        replace(record, labels=_get_view_labels(record, cache_entry.result))
        for record, cache_entry in pairs
    ]
    filenames = tuple(
        filename for _, cache_entry in pairs for filename in cache_entry.image_filenames
    )
    resumed_states = {
        cache_entry.is_resumed for record, cache_entry in pairs if _has_photos(record)
    }
    is_resumed = resumed_states == {True}
    return merge_records(records, used_indices), CacheEntry("", result, None, filenames, is_resumed)


def measure_record(
    record: SubjectRecord, options: pipeline.Options, gallery: Gallery | None
) -> tuple[Result, EncodedImages]:
    """Measure one record, in any process. It writes no file and returns no input photo."""
    assert record.front and record.entry.person
    try:
        result = pipeline.measure_pair(record.front, record.side, record.entry.person, options)
        images = gallery.render_images(result) if gallery else {}
        return replace(result, front=None, side=None), images
    except InputError:
        raise  # a model error, which affects every record
    except Exception as error:
        return _build_crash_result(record, f"{type(error).__name__}: {error}")


def _build_crash_result(record: SubjectRecord, cause: str) -> tuple[Result, EncodedImages]:
    message = f"Measuring broke off ({cause}). Run again, and retake the photos if it recurs."
    return Result(record.entry.person, flags=(Flag("crashed", "failed", message),)), {}
