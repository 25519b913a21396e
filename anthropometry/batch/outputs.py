"""The outputs of a batch: results table, order, report, meshes and summary."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from anthropometry.batch.cache import ResultCache, open_cache
from anthropometry.batch.run import Batch
from anthropometry.export.meshes import write_meshes
from anthropometry.io.outputs import check_output, check_output_directory
from anthropometry.io.state import record_outputs
from anthropometry.io.tables.headers import parse_header
from anthropometry.io.tables.results import select_measurement_columns
from anthropometry.io.tables.writing import write_rows
from anthropometry.orders.order_file import check_outputs, format_summary, write_order
from anthropometry.pairing.matching import Pairing
from anthropometry.parallel.mapping import map_in_parallel
from anthropometry.report.pages import PAGE_FILENAMES, ResultRecord, write_report
from anthropometry.report.terminal import print_or_write_row
from anthropometry.sizing import get_sizer_column
lazy from anthropometry.report.sheet import write_sheet

_MAX_LISTED_PROBLEMS = 20

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OutputConfig:
    """Output paths of a batch. The report is written to `batch.gallery`'s directory, if any."""

    batch: Batch
    table_path: Path | None = None  # None for standard output
    units: str = "cm"
    mesh_directory: Path | None = None
    order_path: Path | None = None
    batch_name: str = ""  # shown in the report
    keep: Sequence[str] = ()  # roster columns that identify a person in the lists
    min_probability: float = 0  # of a size that the order counts
    measurements: Sequence[str] = ()  # as typed for --measurements; empty for all

    def write_outputs(
        self, pairing: Pairing, other_inputs: Sequence[Path | None] = ()
    ) -> list[ResultRecord]:
        """Validate the output paths, run the batch, and write every output."""
        gallery = self.batch.gallery
        report_directory = gallery.report_directory if gallery else None
        photos = [photo for record in pairing.records for photo in record.photos]
        inputs = [pairing.roster, *other_inputs, *photos]
        check_outputs(self.table_path, self.order_path, inputs)
        if report_directory:
            for filename in PAGE_FILENAMES:
                check_output(report_directory / filename, inputs)
        if self.mesh_directory:
            check_output_directory(self.mesh_directory)

        names = self.batch.parse_measurement_names(self.measurements)

        cache = ResultCache(None)
        if photos or not all(record.is_usable for record in pairing.records):
            cache = open_cache(
                pairing, [self.table_path and self.table_path.parent, report_directory]
            )
        results = self.batch.measure(pairing.records, cache)

        origin = str(pairing.roster.resolve()) if pairing.roster else ""
        if cache.directory:
            report_page = report_directory and report_directory / PAGE_FILENAMES[0]
            paths = (self.table_path, self.order_path, report_page, self.mesh_directory)
            record_outputs(cache.directory.parent, paths)
        rows = [select_measurement_columns(record.row, names) for record in results]
        sizers = self.batch.sizers
        garments = {get_sizer_column(sizer, sizers): sizer.garment for sizer in sizers}
        if pairing.roster:
            write_rows(rows, self.table_path, self.units, origin=origin)
        else:
            print_or_write_row(rows[0], self.table_path, self.units, garments)
        order = self.batch.build_order(results, self.min_probability)
        if note := order.validation_note:
            log.warning(note)
        kept_columns = _get_kept_columns(results[0], self.keep)
        if self.order_path:
            write_order(order, self.order_path, kept_columns)
            log.warning(format_summary(order))
        if gallery and not pairing.roster:
            write_sheet(gallery, results[0], garments, self.units)
        elif gallery:
            write_report(
                gallery,
                results,
                order,
                self.batch_name,
                self.units,
                pairing.unmatched_messages,
                kept_columns,
                origin,
            )
        if self.mesh_directory:
            subjects = [(record.row["id"], record.result) for record in results]
            map_in_parallel(
                partial(write_meshes, self.mesh_directory),
                subjects,
                self.batch.jobs,
                "Building bodies",
            )
        return results


def _get_kept_columns(record: ResultRecord, keep: Sequence[str]) -> list[str]:
    """Return the result columns that correspond to the `--keep` columns."""
    names = {parse_header(text).name for text in keep}
    return [
        heading
        for heading in record.roster_columns
        if parse_header(heading.removeprefix("roster_")).name in names
    ]


def format_summary_lines(results: Sequence[ResultRecord]) -> list[str]:
    """Format the reasons of the results that are not `ok`, followed by the status counts."""
    problems = [record for record in results if record.row["status"] != "ok"]
    problems.sort(key=lambda record: record.row["status"] != "failed")
    lines = [
        f"{record.row['id']} ({record.row['status']}): {' '.join(record.get_reasons())}"
        for record in problems[:_MAX_LISTED_PROBLEMS]
    ]
    if unlisted_count := len(problems[_MAX_LISTED_PROBLEMS:]):
        lines.append(f"The results give the reasons for {unlisted_count} more.")
    if partial_count := sum(
        any(flag.code == "repeat_left_out" for flag in record.result.flags) for record in results
    ):
        lines.append(
            f"People with a repeat that was left out, as their message says: {partial_count}."
        )
    counts = Counter(record.row["status"] for record in results)
    resumed_count = sum(record.is_resumed for record in results)
    total = f"{counts['ok']} ok, {counts['review']} to review, {counts['failed']} failed"
    return [
        *lines,
        total + (f"; {resumed_count} unchanged since an earlier run." if resumed_count else "."),
    ]
