"""Calibration on BodyM: samples of ten subjects, data-entry errors and domain shift.

It measures one pair per subject, and caches the observations until the code or the models change.
"""

import pickle
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from anthropometry import InputError, synth
from anthropometry.calibration.adjustment import Adjustment
from anthropometry.calibration.api import screen_tape
from anthropometry.calibration.calibrated import MIN_UNFLAGGED_WEIGHT
from anthropometry.calibration.cohort import (
    Cohort,
    Observation,
    build_cohorts,
    build_observation,
    observe_records,
)
from anthropometry.calibration.fit import calibrate_cohort
from anthropometry.estimators.available_inputs import AvailableInputs
from anthropometry.io.tables.truth import GroundTruth
from anthropometry.models.digests import compute_program_digest
from anthropometry.pairing.record import SubjectRecord
from anthropometry.parallel.mapping import map_in_parallel
from anthropometry.pipeline import Options, load_components, preprocess_pair
from anthropometry.training import bodym
from anthropometry.training.rendered import to_mask_capture
from benchmarks.bodym import unpack_bodym
from benchmarks.data import WORK_DIRECTORY
from benchmarks.tables import TRUNK_COLUMNS, format_numbers, print_table, publish_table

NAMES = ["chest", "waist", "hip"]
INPUTS = {
    "height": AvailableInputs(side=True, weight=False, sex=False),
    "height, sex": AvailableInputs(side=True, weight=False, sex=True),
    "height, weight, sex": AvailableInputs(side=True, weight=True, sex=True),
}
DRAW_COUNT, TRAINING_SUBJECT_COUNT, RENDERED_SUBJECT_COUNT = 200, 10, 100


@dataclass(frozen=True)
class Split:
    table: pd.DataFrame
    records: list[SubjectRecord]
    observations: list[Observation]

    def build_cohorts(self) -> dict[AvailableInputs, Cohort]:
        return build_cohorts(
            self.observations, self.table[TRUNK_COLUMNS].to_numpy(), self.table.person
        )


def load_or_compute(name: str, compute: Callable[[], list]) -> list:
    path = WORK_DIRECTORY / f"calibration-{name}-{compute_program_digest()[:12]}.pickle"
    if not path.exists():
        path.write_bytes(pickle.dumps(compute()))
    return pickle.loads(path.read_bytes())


def load_split(split: str) -> Split:
    directory = unpack_bodym() / split
    table = bodym.read_split(directory)
    if split == "train":  # the other splits are small, so their repeat photos are kept
        table = table.drop_duplicates("person", ignore_index=True)
    records = bodym.build_subject_records(table, directory)
    return Split(
        table, records, load_or_compute(split, lambda: observe_records(records, Options(), None))
    )


def observe_rendered(index: int) -> tuple[Observation, list[float]]:
    scene, components = synth.sample_scene(5, index, follows_guide=True), load_components(Options())
    front, side = map(to_mask_capture, synth.render_silhouettes(scene, 720))
    preprocessed, truth_cm = (
        preprocess_pair(front, side, scene.person, components),
        synth.true_measurements(scene),
    )
    return build_observation(preprocessed, scene.person, components.estimator), [
        truth_cm[name] for name in NAMES
    ]


def compute_scores(adjustment: Adjustment | None, cohort: Cohort) -> np.ndarray:
    """Return rows of MAE (mm), coverage (%) and out-of-distribution rate (%)."""
    estimate = adjustment.apply(cohort.base) if adjustment else cohort.base
    values, half_widths = (
        np.column_stack([cm[n] for n in NAMES]) for cm in (estimate.values_cm, estimate.margins_cm)
    )
    errors = np.abs(values - cohort.tape_cm)
    flagged = np.mean(getattr(estimate, "calibration_weight", 1) < MIN_UNFLAGGED_WEIGHT)
    covered = errors <= half_widths
    return np.array([10 * errors.mean(0), 100 * covered.mean(0), [100 * flagged] * 3])


def summarise_scores(before: np.ndarray, after: np.ndarray) -> dict[str, str]:
    return {
        "Error before, mm": format_numbers(before[0], 0),
        "After, mm": format_numbers(after[0], 0),
        "Covered, %": format_numbers(after[1], 0),
    }


def benchmark_small_samples(cohorts: dict[AvailableInputs, Cohort]) -> None:
    rows = []
    for inputs, available_inputs in INPUTS.items():
        cohort, rng = cohorts[available_inputs], np.random.default_rng(0)
        draw_scores, reported_errors = [], []
        for _ in range(DRAW_COUNT):
            train_indices, test_indices = np.split(
                rng.permutation(len(cohort.person_indices)), [TRAINING_SUBJECT_COUNT]
            )
            calibration = calibrate_cohort(cohort[train_indices], NAMES)
            draw_scores.append(compute_scores(calibration.adjustment, cohort[test_indices]))
            reported_errors.append([metrics.after_mm for metrics in calibration.metrics.values()])
        rows.append(
            {"Given": inputs.capitalize()}
            | summarise_scores(compute_scores(None, cohort), np.mean(draw_scores, axis=0))
            | {"Error printed, mm": format_numbers(np.mean(reported_errors, axis=0), 0)}
        )
    publish_table("calibration.ten", rows)


def benchmark_domain_shift(train: dict[AvailableInputs, Cohort]) -> None:
    observations, truths = zip(
        *load_or_compute(
            "rendered", lambda: map_in_parallel(observe_rendered, range(RENDERED_SUBJECT_COUNT))
        ),
        strict=True,
    )
    inputs, indices = INPUTS["height"], range(RENDERED_SUBJECT_COUNT)
    is_held_out = np.arange(len(train[inputs].person_indices)) % 5 == 0
    adjustment = calibrate_cohort(train[inputs][~is_held_out], NAMES).adjustment
    test_cohorts = {
        "The other fifth": train[inputs][is_held_out],
        "BodyM wild": load_split("wild").build_cohorts()[inputs],
        "Rendered people": build_cohorts(observations, np.array(truths), indices)[inputs],
    }
    rows = [
        {"Scored on": name}
        | summarise_scores(compute_scores(None, cohort), scores)
        | {"Flagged unlike, %": f"{scores[2, 0]:.0f}"}
        for name, cohort in test_cohorts.items()
        for scores in [compute_scores(adjustment, cohort)]
    ]
    publish_table("calibration.shift", rows)


def benchmark_data_entry_errors(train: Split) -> None:
    def inject_typo(tape: pd.DataFrame) -> pd.DataFrame:
        return tape.assign(chest_cm=tape.chest_cm - 24 * (np.arange(TRAINING_SUBJECT_COUNT) == 0))

    corruptions = {
        "none": lambda tape: tape,
        "none, in all 13 columns": lambda tape: train.table.loc[
            tape.index, ["id", *bodym.BODYM_COLUMNS]
        ],
        "waist and hip swapped": lambda t: t.assign(waist_cm=t.hip_cm, hip_cm=t.waist_cm),
        "chest and hip swapped": lambda t: t.assign(chest_cm=t.hip_cm, hip_cm=t.chest_cm),
        "ids shifted by a row": lambda tape: tape.assign(id=tape.id.shift()).dropna(),
        "waist sorted alone": lambda tape: tape.assign(waist_cm=np.sort(tape.waist_cm)),
        "one chest 24 cm too small": inject_typo,
    }
    rows = []
    for error_name, corrupt in corruptions.items():
        rng, rejected_count, outlier_count = np.random.default_rng(0), 0, 0
        for _ in range(DRAW_COUNT):
            indices = rng.choice(len(train.table), TRAINING_SUBJECT_COUNT, replace=False)
            tape = corrupt(train.table.iloc[indices][["id", *TRUNK_COLUMNS]])
            names = tuple(heading.removesuffix("_cm") for heading in tape.columns.drop("id"))
            truth = GroundTruth("id", names, {row["id"]: row for row in tape.to_dict("records")})
            samples = (
                [items[row] for row in indices] for items in (train.records, train.observations)
            )
            try:
                outlier_count += bool(screen_tape(*samples, truth))
            except InputError:
                rejected_count += 1
        counts = {"refused, %": rejected_count, "else a value named, %": outlier_count}
        rows.append(
            {"slip": error_name} | {k: f"{100 * n / DRAW_COUNT:.1f}" for k, n in counts.items()}
        )
    print_table(f"Slips in the tape tables of {DRAW_COUNT} draws of {TRAINING_SUBJECT_COUNT}", rows)


if __name__ == "__main__":
    people = load_split("train")
    benchmark_small_samples(people.build_cohorts())
    benchmark_data_entry_errors(people)
    benchmark_domain_shift(people.build_cohorts())
