"""Writes a pattern measurement file for each row of a table."""

import logging
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from anthropometry.core.errors import InputError
from anthropometry.core.result import NO_PHOTO_BASES
from anthropometry.export.columns import describe_unused_columns, parse_client_rows
from anthropometry.export.patterns import Client, PatternFormat
from anthropometry.export.visits import select_latest_visits
from anthropometry.io.outputs import check_output, mark_output_outdated, write_output
from anthropometry.io.tables.records import Table, read_table
from anthropometry.io.tables.results import ESTIMATE_NAMES
from anthropometry.io.tables.text import to_safe_filename
from anthropometry.io.tables.writing import compute_row_fingerprint

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ExportSummary:
    pattern_format: PatternFormat
    written: list[Client]
    unmeasured: list[Client]  # no file was written for these

    @property
    def is_complete(self) -> bool:
        return not self.unmeasured and not any(client.warnings for client in self.written)

    def format_lines(self) -> list[str]:
        """Format the warnings, the rows that got no file, and the measurements that files lack."""
        lines = []
        for client in self.written:
            person_id, status = client.row["id"], client.row.get("status")
            if status in ("review", "failed"):
                lines.append(f"{person_id}: {status}. The cause is in the file's notes.")
            lines += [f"{person_id}: {warning}" for warning in client.warnings]
        for client in self.unmeasured:
            cause = " ".join(client.warnings) or client.row.get("message")
            lines.append(f"{client.row['id']}: no file. {cause or 'There are no measurements.'}")
        if count := sum(client.row.get("basis") in NO_PHOTO_BASES for client in self.written):
            lines.append(f"No photo is behind {count} of {len(self.written)} files; see the notes.")
        return lines + self._format_missing_lines()

    def _format_missing_lines(self) -> list[str]:
        """Format one line for each group of names that the same number of files lack."""
        missing_counts, names_by_count = (
            Counter(name for client in self.written for name in client.missing),
            defaultdict(list),
        )
        for name, count in missing_counts.most_common():
            formula = self.pattern_format.vocabulary.required_inputs[name]
            names_by_count[count].append(name if name == formula else f"{name} (our {formula})")
        return [
            f"Missing from {count} of {len(self.written)} files: {', '.join(names)}."
            for count, names in names_by_count.items()
        ]


def export_table(
    path: Path, pattern_format: PatternFormat, output_directory: Path, units: str | None = None
) -> ExportSummary:
    """Write the files to `output_directory`, in `units` (`cm` or `in`) or else the table's unit."""
    table = read_table(path)
    id_column = (
        table.find_header("id") or table.find_header("person") or table.require_header("id")
    ).name
    rows = parse_client_rows(table)
    latest_indices = select_latest_visits(table, [row[id_column] or "" for row, _ in rows])
    if earlier_count := len(rows) - len(latest_indices):
        log.warning("Only each id's latest visit is used. Earlier rows: %d.", earlier_count)
    clients = [
        pattern_format.build_client(row | {"id": row[id_column]}, warnings)
        for row, warnings in (rows[index] for index in latest_indices)
    ]
    summary = ExportSummary(pattern_format, [], [])
    for client in clients:
        (summary.written if client.values.keys() - {"height"} else summary.unmeasured).append(
            client
        )
    if not (
        summary.written or table.find_header("status") or any(client.warnings for client in clients)
    ):
        raise InputError(
            f"{path} holds no measurements that {pattern_format.title} knows. Head them like "
            "chest_cm or chest_in."
        )
    if not all(client.row["id"] for client in summary.written):
        raise InputError(f"{path} has a row with no id, so its file would have no name.")
    used_names = {name for client in clients for name in client.translation.input_names}
    latest_table = replace(table, records=[table.records[index] for index in latest_indices])
    for warning in describe_unused_columns(latest_table, pattern_format, used_names):
        log.warning("%s", warning)

    def get_output_path(client: Client) -> Path:
        return output_directory / (to_safe_filename(client.row["id"]) + pattern_format.suffix)

    outdated_paths = [get_output_path(client) for client in summary.unmeasured if client.row["id"]]
    for output_path in [*outdated_paths, *map(get_output_path, summary.written)]:
        check_output(output_path, [path])
    for output_path in outdated_paths:
        mark_output_outdated(output_path)
    units = units or _infer_units(table)
    for client in summary.written:
        fingerprints = [compute_row_fingerprint(client.row)]
        with write_output(get_output_path(client), fingerprints=fingerprints) as temporary_path:
            temporary_path.write_bytes(pattern_format.write(client, units))
    return summary


def _infer_units(table: Table) -> str:
    units = [header.unit for header in table.headers if header.name in ESTIMATE_NAMES]
    return "in" if units.count("in") > units.count("cm") + units.count("mm") else "cm"
