"""Calibration from a directory of photos and a table of tape values."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from anthropometry.calibration.calibrated import CalibratedEstimator, compute_method_digest
from anthropometry.calibration.cohort import Cohort, Observation, build_cohorts, observe_records
from anthropometry.calibration.fit import MIN_PERSON_COUNT, Calibration, calibrate_cohort
from anthropometry.core.distribution import Marginal, MeasurementDistribution
from anthropometry.core.errors import InputError
from anthropometry.core.measurements import MEASUREMENTS, get_column_name
from anthropometry.core.result import Basis, Result
from anthropometry.estimators.available_inputs import AvailableInputs
from anthropometry.evaluation import ground_truth
from anthropometry.evaluation.cohort import find_unparsed_columns, join
from anthropometry.evaluation.tables import format_suggestion, format_truncated_list
from anthropometry.io.outputs import check_output, write_output
from anthropometry.io.tables.data_frames import TableSource, resolve_table_source
from anthropometry.io.tables.results import Row, build_result_row
from anthropometry.io.tables.roster import resolve_roster
from anthropometry.io.tables.text import normalise_id
from anthropometry.io.tables.truth import GroundTruth, read_truth
from anthropometry.io.tables.writing import check_table_output, write_rows
from anthropometry.pairing.matching import pair_source
from anthropometry.pairing.record import SubjectRecord
from anthropometry.pipeline import Options, load_components
from anthropometry.pipeline.arguments import to_count, to_path, to_text
from anthropometry.quality.status import Findings, assign_status

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class CalibrationRun:
    """A calibrated method, with its cross-validated errors.

    Attributes
    ----------
    estimator : CalibratedEstimator
        It can be passed to `measure` as `method`.
    records : sequence of SubjectRecord
        The roster rows that have tape values.
    observations : sequence of Observation
        The base method's output for each record.
    fits : dict
        The cohort and the calibration for each combination of inputs.
    """

    estimator: CalibratedEstimator
    records: Sequence[SubjectRecord]
    observations: Sequence[Observation]
    fits: dict[AvailableInputs, tuple[Cohort, Calibration]]  # supersets first

    def summary(self) -> list[Row]:
        """Return each measurement's model, and its mean absolute error (mm) before and after."""
        metrics_by_name: dict[str, Row] = {}
        for _, calibration in self.fits.values():
            for name, metrics in calibration.metrics.items():
                metrics_by_name.setdefault(name, asdict(metrics))
        return list(metrics_by_name.values())

    def build_out_of_fold_rows(self, max_inputs: AvailableInputs | None = None) -> list[Row]:
        """Build result rows of the taped measurements, using at most the inputs in `max_inputs`."""
        marginals: dict[int, dict[str, Marginal]] = {}
        bases: dict[int, Basis] = {}
        for inputs, (cohort, calibration) in reversed(self.fits.items()):
            for index, row in enumerate(
                cohort.observation_indices if inputs.is_subset_of(max_inputs or inputs) else ()
            ):
                marginals[row] = calibration.out_of_fold.get_row(index)
                bases[row] = "front+side" if inputs.side else "front"
        return [
            _build_row(
                record,
                observation,
                MeasurementDistribution(marginals.get(row, {})),
                self.estimator.name,
                bases.get(row),
            )
            for row, (record, observation) in enumerate(
                zip(self.records, self.observations, strict=True)
            )
        ]


def calibrate(
    folder: Path | str,
    truth: TableSource,
    output: Path | str | None = None,
    *,
    roster: TableSource | None = None,
    id_column: str | None = None,
    out_of_fold: Path | str | None = None,
    jobs: int | None = None,
    **options: Any,
) -> CalibrationRun:
    """Learn your own tape from a folder of taped people, as ``anthropometry calibrate`` does.

    Each measurement is fitted as tape = ratio * estimate + offset + f(features), where
    cross-validation selects f from zero, a linear ridge and a kernel ridge regression. This is the
    domain transfer of Yan and Kämäräinen (2021).

    Parameters
    ----------
    folder : path
        The photos, in a folder or a zip, as for `measure_folder`.
    truth : path or DataFrame
        A table of tape values: ``id`` or ``person``, and columns such as ``waist_cm``.
    output : path, optional
        Where to write the model, which `measure` then takes as `model`.
    roster : path or DataFrame, optional
        A table of ids and heights. By default the folder's own.
    id_column : str, optional
        The roster's key, if it is not ``id``.
    out_of_fold : path, optional
        Where to write each person's results from a fit that left them out.
    jobs : int, optional
        The number of processes. By default one a core.
    **options
        `method`, `segmenter`, `segmenter_model` and `background`, as for `measure`.

    Returns
    -------
    CalibrationRun
        Its ``summary()`` gives the errors to expect, in millimetres. Its ``estimator`` can be
        passed to `measure` as the `method`.

    Raises
    ------
    InputError
        If fewer than five people can be used, or the photos show that the table's units, columns
        or rows are wrong.
    """
    run_options, truth = Options.from_arguments(**options), resolve_table_source(truth, "truth")
    if run_options.model:
        raise InputError("A calibration adjusts a shipped method, so it takes no model.")
    roster = resolve_roster(roster, to_path("folder", folder))
    output, out_of_fold = (
        None if path is None else to_path(name, path)
        for name, path in {"output": output, "out_of_fold": out_of_fold}.items()
    )
    key = to_text("id_column", id_column)
    with pair_source(
        to_path("folder", folder), roster, key, background=run_options.background
    ) as pairing:
        photos = [photo for record in pairing.records for photo in record.photos]
        inputs = [
            Path(folder),
            pairing.roster,
            truth,
            run_options.background,
            run_options.segmenter_model,
            *photos,
        ]
        check_table_output(out_of_fold, inputs)
        if output:
            check_output(output, inputs)
            if out_of_fold and out_of_fold.resolve() == output.resolve():
                raise InputError("Give the model and the out-of-fold results different names.")
        run = calibrate_records(
            pairing.records, read_truth(truth), run_options, to_count("jobs", jobs)
        )
    if output:
        with write_output(output) as temporary_path:
            run.estimator.save(temporary_path)
    if out_of_fold:
        write_rows(run.build_out_of_fold_rows(), out_of_fold)
    pairing.log_unmatched_photos()
    return run


def calibrate_records(
    records: Sequence[SubjectRecord], truth: GroundTruth, options: Options, jobs: int | None = None
) -> CalibrationRun:
    """Measure the `records` that have tape values in `truth`, and fit a calibration to them."""
    tapes = [truth.find_row({"id": record.entry.id, **record.entry.values}) for record in records]
    taped = [(record, tape) for record, tape in zip(records, tapes, strict=True) if tape]
    if len(taped) < MIN_PERSON_COUNT:
        raise InputError(
            f"Calibrating needs {MIN_PERSON_COUNT} people or more, but the tape table's "
            f"{truth.key} column matches {len(taped)} of the roster."
        )
    _warn_about_unused_values(truth, [tape for _, tape in taped])
    tape_cm = np.array(
        [[tape[get_column_name(name)] for name in truth.names] for _, tape in taped], float
    )
    person_keys = [
        normalise_id(record.entry.values.get("person") or tape.get("person") or record.entry.id)
        for record, tape in taped
    ]
    records = [record for record, _ in taped]
    observations = observe_records(records, options, jobs)
    index_by_id = {record.entry.id: row for row, record in enumerate(records)}
    if outliers := screen_tape(records, observations, truth):
        log.warning(
            "Left out as likely slips; check the tape and the photos: %s.",
            format_truncated_list(outliers),
        )
    for outlier in outliers:
        tape_cm[index_by_id[outlier.id], truth.names.index(outlier.measurement)] = np.nan
    return fit_run(
        records,
        observations,
        build_cohorts(observations, tape_cm, person_keys),
        truth.names,
        options,
    )


def screen_tape(
    records: Sequence[SubjectRecord], observations: Sequence[Observation], truth: GroundTruth
) -> list[ground_truth.Outlier]:
    """Raise `InputError` if the photos contradict the table, or else return its outliers."""
    rows = [
        _build_row(record, observation, next(iter(observation.inferences.values()))[0].distribution)
        for record, observation in zip(records, observations, strict=True)
        if observation.inferences
    ]
    pairs = ((row, truth.find_row(row) or {}) for row in rows)
    if not any(
        row.get(c) and tape.get(c) for row, tape in pairs for c in map(get_column_name, truth.names)
    ):
        return []  # only custom measurements, which have no estimate to compare with
    taped = join(rows, truth)
    ground_truth.validate_ground_truth(taped, truth)
    ground_truth.validate_correlation(taped)
    return ground_truth.find_outliers(taped)


def fit_run(
    records: Sequence[SubjectRecord],
    observations: Sequence[Observation],
    cohorts: dict[AvailableInputs, Cohort],
    names: Sequence[str],
    options: Options,
) -> CalibrationRun:
    """Calibrate each of the `cohorts` that is large enough, and assemble the estimator."""
    full_cohort = cohorts.get(AvailableInputs(side=False, weight=False, sex=False))
    if full_cohort is None or full_cohort.person_count < MIN_PERSON_COUNT:
        raise InputError(
            f"Calibrating needs {MIN_PERSON_COUNT} people or more whose photos can be measured. "
            "Run `anthropometry measure` on the folder to see what to retake."
        )
    # An input that few people have gives a worse fit than the full cohort does without it.
    fits = {
        inputs: (cohort, calibrate_cohort(cohort, names))
        for inputs, cohort in cohorts.items()
        if cohort.person_count >= max(MIN_PERSON_COUNT, full_cohort.person_count / 2)
    }
    calibrated_names = {name for _, calibration in fits.values() for name in calibration.metrics}
    if skipped_names := [name for name in names if name not in calibrated_names]:
        log.warning(
            "Fewer than %d people were taped for: %s.", MIN_PERSON_COUNT, ", ".join(skipped_names)
        )
    if not calibrated_names:
        raise InputError("No measurement has enough tape values to calibrate.")
    if failed_count := len(records) - len(full_cohort.person_indices):
        log.warning(
            "%d of %d rows could not be measured, and were left out.", failed_count, len(records)
        )
    base = load_components(options).estimator
    estimator = CalibratedEstimator(
        base,
        # Where a set of inputs lacks a measurement, a smaller set that has it is used instead.
        {
            inputs: fit.adjustment
            for inputs, (_, fit) in fits.items()
            if fit.metrics.keys() == calibrated_names
        },
        np.array(
            sorted(
                observation.fingerprint for observation in observations if observation.fingerprint
            ),
            np.uint64,
        ),
        compute_method_digest(base.name),
    )
    return CalibrationRun(estimator, records, observations, fits)


def _warn_about_unused_values(truth: GroundTruth, matched: Sequence[Row]) -> None:
    used = {tape[truth.key] for tape in matched}
    if unmatched := [row[truth.key] for row in truth.rows.values() if row[truth.key] not in used]:
        log.warning("Taped, but not in the roster: %s.", format_truncated_list(unmatched))
    for heading in find_unparsed_columns(truth):
        log.warning(
            "The column %s is not used, as it has no unit.%s", heading, format_suggestion(heading)
        )
    for name in truth.names:
        if name not in MEASUREMENTS:
            log.warning(
                "%s is learned as a measurement of your own.%s", name, format_suggestion(name)
            )


def _build_row(
    record: SubjectRecord,
    observation: Observation,
    distribution: MeasurementDistribution,
    method: str = "",
    basis: Basis | None = None,
) -> Row:
    entry, flags = record.entry, assign_status(Findings(observation.flags), distribution)
    result = Result(
        entry.person, distribution, flags, basis=basis, method=method, model="out of fold"
    )
    return build_result_row(entry.id, result, entry.values, *record.labels)
