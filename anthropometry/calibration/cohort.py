"""The calibration data: the base method's outputs, paired with tape values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from anthropometry.calibration.base_rows import BaseRows
from anthropometry.calibration.calibrated import compute_fingerprint
from anthropometry.core.arrays import Array
from anthropometry.core.capture import Person
from anthropometry.core.distribution import MeasurementDistribution
from anthropometry.core.estimate import Estimator
from anthropometry.core.result import Flag
from anthropometry.estimators.available_inputs import INPUT_COMBINATIONS, AvailableInputs
from anthropometry.estimators.evidence import PhotoEvidence
from anthropometry.estimators.inference import Inference, run_estimator
from anthropometry.pairing.record import SubjectRecord
from anthropometry.parallel.mapping import map_in_parallel
from anthropometry.pipeline import Options, PreprocessedPair, load_components, preprocess_pair


@dataclass(frozen=True, eq=False)
class Cohort:
    """One row for each pair of photos, under one combination of inputs."""

    base: BaseRows
    tape_cm: Array  # (rows, taped measurements); NaN where not taped
    person_indices: Array  # equal for the photos of one person
    observation_indices: Array  # each row's index among the observations

    def __getitem__(self, rows: Array) -> Cohort:
        return Cohort(
            self.base[rows],
            self.tape_cm[rows],
            self.person_indices[rows],
            self.observation_indices[rows],
        )

    @property
    def person_count(self) -> int:
        return len(np.unique(self.person_indices))


@dataclass(frozen=True, eq=False)
class Observation:
    """One pair of photos, estimated with every subset of its available inputs."""

    flags: tuple[Flag, ...]
    inferences: dict[AvailableInputs, tuple[Inference, Person]]
    fingerprint: np.uint64 | None = None


def build_observation(views: PreprocessedPair, person: Person, estimator: Estimator) -> Observation:
    (front, side), flags = views.trusted_views, views.flags
    if not front:  # an estimate without photos says nothing of the method
        return Observation(flags, {})
    inferences, evidence = {}, PhotoEvidence(front, side, person.height_cm)
    for inputs in INPUT_COMBINATIONS:
        if inputs.is_subset_of(AvailableInputs.from_person(side, person)):
            selected_evidence, selected_person = inputs.select_inputs(
                evidence, _drop_tape_values(person)
            )
            inference = run_estimator(estimator, selected_evidence, selected_person)
            # The correlations are dropped, as thousands of matrices would exhaust the memory.
            marginals = MeasurementDistribution(inference.distribution.marginals)
            inferences[inputs] = replace(inference, distribution=marginals), selected_person
    return Observation(flags, inferences, compute_fingerprint(front.capture))


def observe_records(
    records: Sequence[SubjectRecord], options: Options, jobs: int | None
) -> list[Observation]:
    load_components(options)
    return map_in_parallel(partial(_observe_record, options=options), records, jobs)


def _observe_record(record: SubjectRecord, options: Options) -> Observation:
    if not (record.is_usable and record.front and record.entry.person):
        return Observation(record.flags, {})
    person, components = _drop_tape_values(record.entry.person), load_components(options)
    views = preprocess_pair(record.front, record.side, person, components)
    return build_observation(views, person, components.estimator)


def _drop_tape_values(person: Person) -> Person:
    """Remove the roster's tape values, which may be the targets and would leak into the fit."""
    return replace(person, tape_cm={})


def build_cohorts(
    observations: Sequence[Observation], tape_cm: Array, person_keys: Sequence[object]
) -> dict[AvailableInputs, Cohort]:
    """Build a cohort for each combination of inputs that at least one observation has."""
    person_indices = np.unique(np.array(person_keys), return_inverse=True)[1]
    cohorts = {}
    for inputs in INPUT_COMBINATIONS:
        rows = np.flatnonzero([inputs in observation.inferences for observation in observations])
        if len(rows):
            inferences = zip(
                *(observations[row].inferences[inputs] for row in rows.tolist()), strict=True
            )
            cohorts[inputs] = Cohort(
                BaseRows.from_inferences(*inferences), tape_cm[rows], person_indices[rows], rows
            )
    return cohorts
