"""Builds examples from a user's directory of photos and their tape values."""

import logging
from functools import partial
from pathlib import Path

from anthropometry.core.measurements import MEASUREMENTS, get_column_name
from anthropometry.estimators.deep import Frame
from anthropometry.io.tables.results import Row
from anthropometry.io.tables.text import normalise_id
from anthropometry.io.tables.truth import read_truth
from anthropometry.pairing.matching import SubjectRecord, pair_source
from anthropometry.parallel.mapping import map_in_parallel
from anthropometry.pipeline import Options, load_components, preprocess_pair
from anthropometry.training.deep.examples import CropExample

log = logging.getLogger(__name__)


def read_user_examples(
    frame: Frame, directory: Path, roster: Path | None, truth_file: Path, jobs: int | None
) -> list[CropExample]:
    """Return an example for each subject with tape values and photos that pass the checks."""
    truth = read_truth(truth_file)
    with pair_source(directory, roster) as pairing:
        records = pairing.records
        labelled_records = [
            (record, row)
            for record in records
            if (row := truth.find_row({"id": record.entry.id, **record.entry.values}))
        ]
        examples = map_in_parallel(
            partial(_build_example, frame), labelled_records, jobs, "Reading photos"
        )
    usable = [example for example in examples if example]
    if len(usable) < len(records):
        message = "Left out: %d rows with no tape values, and %d that `measure --check` fails."
        log.warning(
            message, len(records) - len(labelled_records), len(labelled_records) - len(usable)
        )
    return usable


def _build_example(frame: Frame, labelled_record: tuple[SubjectRecord, Row]) -> CropExample | None:
    record, row = labelled_record
    entry = record.entry
    if not (record.is_usable and record.front and entry.person):
        return None
    views = preprocess_pair(record.front, record.side, entry.person, load_components(Options()))
    if views.failed or not views.front:
        return None
    return CropExample(
        frame.crop_views(views.front, views.side, entry.person.height_cm),
        entry.person,
        {
            name: row[get_column_name(name)]
            for name in MEASUREMENTS
            if row.get(get_column_name(name))
        },
        normalise_id(entry.values.get("person") or entry.id),
    )
