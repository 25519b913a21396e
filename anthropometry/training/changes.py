"""Fits the intervals of changes, on rendered people's two visits and on BodyM's repeat photos."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog

from anthropometry import synth
from anthropometry.core.arrays import Array
from anthropometry.core.capture import Person
from anthropometry.core.measurements import MEASUREMENTS
from anthropometry.estimators.corrected import compute_distribution
from anthropometry.estimators.evidence import PhotoEvidence
from anthropometry.history.noise import (
    CHANGES_FILE,
    ChangeModel,
    PhotoEstimate,
    build_gain_features,
    build_noise_features,
)
from anthropometry.io.tables.distribution_cells import round_as_written
from anthropometry.pairing.record import SubjectRecord
from anthropometry.pipeline import Options, PhotoInput, load_components, preprocess_pair
from anthropometry.synth.visits import sample_visits
from anthropometry.training import bodym
from anthropometry.training.job import Job
from anthropometry.training.rendered import SILHOUETTE_HEIGHT_PX, to_mask_capture

# BodyM's repeats vary less than rendered visits do, so the pooled coverage must exceed 90% for the
# rendered ones to approach it.
POOLED_COVERAGE = 0.905
BODYM_PAIRS_PER_PERSON = 3
# (has_side, has_weight) at each of two visits -> the sample weight of that combination.
_INPUT_WEIGHTS = {
    ((True, True), (True, True)): 4,
    ((True, False), (True, False)): 4,
    ((False, True), (False, True)): 1,
    ((False, False), (False, False)): 1,
    ((True, True), (True, False)): 1,
    ((True, True), (False, True)): 0.5,
    ((True, False), (False, False)): 0.5,
}
_WEIGHT_STEP = 1.02
_MIN_ERROR = 0.01  # keeps the logarithm of a rounded error finite


class MeasuredVisit(NamedTuple):
    """One pair of photos. Each list is in the order of `MEASUREMENTS`."""

    estimates: dict[tuple[bool, bool], list[PhotoEstimate]]  # by (has_side, has_weight)
    gains: dict[bool, list[float]]  # d log(estimate) / d log(stated weight), by has_side
    true_values: list[float]  # only differences are used


type VisitPair = tuple[MeasuredVisit, MeasuredVisit]


def train_changes(job: Job) -> None:
    """Fit on four equally weighted groups: guided, everyday and mixed visits, and BodyM's."""
    people = list(
        job.map(partial(_measure_rendered_person, job.seed), job.person_indices, "Visits")
    )
    groups = [
        [(first[0], second[0]) for first, second in people],
        [(first[1], second[1]) for first, second in people],
        [(first[kind], second[1 - kind]) for first, second in people for kind in (0, 1)],
        _measure_bodym_repeats(job),
    ]
    complete = [[(a, b) for a, b in pairs if a and b] for pairs in groups]
    fit_change_model(complete).save(job.output_directory / CHANGES_FILE)


def fit_change_model(groups: Sequence[Sequence[VisitPair]]) -> ChangeModel:
    """Fit each measurement's two regressions on `groups`, which get equal total weights."""
    visits = [first for pairs in groups for first, _ in pairs]
    return ChangeModel(
        {name: _fit_noise(groups, index) for index, name in enumerate(MEASUREMENTS)},
        {name: _fit_gain(visits, index) for index, name in enumerate(MEASUREMENTS)},
    )


def fit_quantile(features: Array, targets: Array, weights: Array, quantile: float) -> Array:
    """Fit a weighted linear quantile regression, through its dual linear programme.

    The dual has one constraint for each feature, not for each row, so it is solved much faster.

    >>> fit_quantile(np.ones((5, 1)), np.array([1, 2, 3, 4, 50]), np.ones(5), 0.7).tolist()
    [4.0]
    """
    bounds = np.outer(weights, [quantile - 1, quantile])
    solution = linprog(-targets, A_eq=features.T, b_eq=np.zeros(features.shape[1]), bounds=bounds)
    return -np.asarray(solution.eqlin.marginals)


def _fit_noise(groups: Sequence[Sequence[VisitPair]], index: int) -> Array:
    features, targets, weights = [], [], []
    for pairs, (inputs, weight) in product(groups, _INPUT_WEIGHTS.items()):
        for visits in pairs:
            first, second = (v.estimates[key][index] for v, key in zip(visits, inputs, strict=True))
            true_change = visits[1].true_values[index] - visits[0].true_values[index]
            error = second.marginal.value - first.marginal.value - true_change
            mean_value = abs(first.marginal.value + second.marginal.value) / 2
            features.append(build_noise_features(first, second))
            targets.append(math.log(max(abs(error), _MIN_ERROR) / mean_value))
            weights.append(weight / len(pairs))
    return fit_quantile(np.array(features), np.array(targets), np.array(weights), POOLED_COVERAGE)


def _fit_gain(visits: Sequence[MeasuredVisit], index: int) -> Array:
    cases = list(product(visits, (True, False)))
    features = [build_gain_features(visit.estimates[side, True][index]) for visit, side in cases]
    gains = [visit.gains[side][index] for visit, side in cases]
    return np.linalg.lstsq(np.array(features), np.array(gains))[0]


def _measure_rendered_person(seed: int, index: int) -> list[list[MeasuredVisit | None]]:
    """Return the guided and the everyday pair of each of two visits."""
    return [
        [
            _measure_visit(
                list(map(to_mask_capture, synth.render_silhouettes(scene, SILHOUETTE_HEIGHT_PX))),
                visit.person,
                [synth.true_measurements(visit.guided)[name] for name in MEASUREMENTS],
            )
            for scene in (visit.guided, visit.everyday)
        ]
        for visit in sample_visits(seed, index)
    ]


def _measure_bodym_repeats(job: Job) -> list[tuple[MeasuredVisit | None, MeasuredVisit | None]]:
    """Return every two of a person's first pairs, for the people who set the interval widths."""
    table = bodym.read_split(job.sources[0])
    table = table[bodym.select_interval_rows(table) & table.person.duplicated(keep=False)]
    table = table.groupby("person").head(BODYM_PAIRS_PER_PERSON).reset_index()
    directory = bodym.unpack_masks(table, job.sources[0], job.cache_directory)
    visits = list(
        job.map(_measure_record, bodym.build_subject_records(table, directory), "Repeats")
    )
    return [
        (visits[first], visits[second])
        for indices in table.groupby("person").indices.values()
        for first, second in combinations(indices, 2)
    ]


def _measure_record(record: SubjectRecord) -> MeasuredVisit | None:
    assert record.entry.person
    return _measure_visit(record.photos, record.entry.person, [0] * len(MEASUREMENTS))


def _measure_visit(
    photos: Sequence[PhotoInput], person: Person, true_values: list[float]
) -> MeasuredVisit | None:
    """Estimate with each combination of inputs. Return None if a view is left out."""
    pair = preprocess_pair(photos[0], photos[1], person, load_components(Options()))
    front, side = pair.trusted_views
    if not (front and side and person.weight_kg):
        return None
    evidence = PhotoEvidence(front, side, person.height_cm)
    visit = MeasuredVisit({}, {}, true_values)
    for has_side, posterior in ((True, evidence.posterior), (False, evidence.front_only.posterior)):
        unweighed, weighed, heavier = (
            compute_distribution(posterior, replace(person, weight_kg=weight_kg))
            for weight_kg in (None, person.weight_kg, _WEIGHT_STEP * person.weight_kg)
        )
        visit.gains[has_side] = [
            math.log(heavier[name].value / weighed[name].value, _WEIGHT_STEP)
            for name in MEASUREMENTS
        ]
        for has_weight, body in ((False, unweighed), (True, weighed)):
            visit.estimates[has_side, has_weight] = [
                PhotoEstimate(round_as_written(body[name]), has_side, has_weight)
                for name in MEASUREMENTS
            ]
    return visit
