"""Accuracy on BodyM: the shipped methods, then the default method calibrated on train.

It measures one pair for each person of train, and every pair of the other splits.

`python -m benchmarks.bodym DIRECTORY` reads the publisher's download, which holds train, testA and
testB. With no argument it unpacks the copy in `DATA_DIRECTORY`, whose figures are the manual's.
"""

import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from anthropometry.calibration.api import fit_run
from anthropometry.calibration.cohort import Observation, build_cohorts, build_observation
from anthropometry.core.distribution import MeasurementDistribution
from anthropometry.core.indices import compute_bmi
from anthropometry.core.result import Result
from anthropometry.estimators.available_inputs import AvailableInputs
from anthropometry.evaluation.references import fit_offsets, remove_offsets
from anthropometry.io.tables.results import Row, build_result_row
from anthropometry.pairing.record import SubjectRecord
from anthropometry.parallel.mapping import map_in_parallel
from anthropometry.pipeline import (
    Options,
    build_result,
    load_components,
    measure_without_photos,
    preprocess_pair,
)
from anthropometry.training import bodym
from benchmarks.data import DATA_DIRECTORY, WORK_DIRECTORY
from benchmarks.everyday import drop_side_view, is_from_photos
from benchmarks.tables import TRUNK_COLUMNS, format_numbers, print_table, publish_table

INPUTS = {
    "height": AvailableInputs(side=True, weight=False, sex=False),
    "height, sex": AvailableInputs(side=True, weight=False, sex=True),
    "height, weight, sex": AvailableInputs(side=True, weight=True, sex=True),
    "height, front photo only": AvailableInputs(side=False, weight=False, sex=False),
}
ALL_INPUTS = "height, weight, sex"
MODEL_PATH = WORK_DIRECTORY / "bodym-calibration.npz"
DEFAULT_CASES = [("corrected", inputs) for inputs in INPUTS]
COMPARISON_CASES = [
    ("ellipse", "height"),
    ("deep", "height"),
    ("deep", ALL_INPUTS),
    ("ensemble", "height"),
]
NO_PHOTO_CASE = "prior", ALL_INPUTS
SHIPPED_CASES = [NO_PHOTO_CASE, *DEFAULT_CASES, *COMPARISON_CASES]
CALIBRATED_CASES = [("calibrated", inputs) for inputs in INPUTS if INPUTS[inputs].side]

Case = tuple[str, str]  # a method and its inputs
Results = dict[Case, pd.DataFrame]


def unpack_bodym() -> Path:
    directory = WORK_DIRECTORY / "bodym"
    if not (directory / "wild").exists():
        subprocess.run(
            [sys.executable, DATA_DIRECTORY / "bodym" / "unpack.py", directory], check=True
        )
    return directory


def build_photo_row(result: Result) -> Row:
    """Build the row of `result`, with no measurements if it fell back on the roster."""
    if not is_from_photos(result):
        result = replace(result, distribution=MeasurementDistribution())
    return build_result_row("", result)


def measure_cases(
    record: SubjectRecord, cases: list[Case], is_training: bool
) -> tuple[dict[Case, Row], Observation | None]:
    """Preprocess the photos of `record` once, and build a row for each of `cases`."""
    person, components = record.entry.person, load_components(Options())
    pair = preprocess_pair(record.front, record.side, person, components)
    rows = {NO_PHOTO_CASE: build_result_row("", measure_without_photos(person))}
    for method, inputs in cases:
        options = Options(model=MODEL_PATH) if method == "calibrated" else Options(method)
        has_side, has_weight, has_sex = INPUTS[inputs]
        stated = replace(
            person,
            weight_kg=person.weight_kg if has_weight else None,
            sex=person.sex if has_sex else None,
        )
        views = pair if has_side else drop_side_view(pair)
        rows[method, inputs] = build_photo_row(
            build_result(views, stated, load_components(options).estimator)
        )
    return rows, build_observation(pair, person, components.estimator) if is_training else None


def measure_split(
    directory: Path, truth: pd.DataFrame, cases: list[Case]
) -> tuple[Results, list[Observation]]:
    """Return each case's table, indexed like `truth`, and the training split's observations."""
    measure = partial(measure_cases, cases=cases, is_training=directory.name == "train")
    outputs = map_in_parallel(measure, bodym.build_subject_records(truth, directory))
    rows, observations = zip(*outputs, strict=True)
    tables = {case: pd.DataFrame([pair_rows[case] for pair_rows in rows]) for case in rows[0]}
    return tables, list(observations)


def fit_calibration(
    directory: Path, truth: pd.DataFrame, observations: list[Observation]
) -> Results:
    """Write the calibrated model to `MODEL_PATH`, and return its out-of-fold results."""
    cohorts = build_cohorts(observations, truth[bodym.BODYM_COLUMNS].to_numpy(), truth.person)
    run = fit_run(
        bodym.build_subject_records(truth, directory),
        observations,
        cohorts,
        bodym.BODYM_MEASUREMENTS,
        Options(),
    )
    run.estimator.save(MODEL_PATH)
    return {
        case: pd.DataFrame(run.build_out_of_fold_rows(INPUTS[case[1]])) for case in CALIBRATED_CASES
    }


def compute_errors_mm(
    results: pd.DataFrame, truth: pd.DataFrame, columns: list[str] = TRUNK_COLUMNS
) -> pd.DataFrame:
    return (results[columns] - truth[columns]).abs() * 10


def format_errors(results: pd.DataFrame, truth: pd.DataFrame, digits: int = 1) -> str:
    return format_numbers(compute_errors_mm(results, truth).mean(), digits)


def format_coverage(results: pd.DataFrame, truth: pd.DataFrame) -> str:
    """Format the percentage of the measured rows whose intervals hold the true girths."""
    results = results.dropna(subset=TRUNK_COLUMNS)
    low, high = (
        results[[c.replace("_cm", f"_{bound}_cm") for c in TRUNK_COLUMNS]].to_numpy()
        for bound in ("low", "high")
    )
    tape = truth.loc[results.index, TRUNK_COLUMNS]
    return format_numbers(100 * ((low <= tape) & (tape <= high)).mean(), 0)


def summarise_methods(raw: Results, scored: Results, truth: pd.DataFrame) -> list[dict]:
    return [
        {
            "Method": f"`{method}`",
            "Given": inputs.capitalize() + ", no photo" * (method == "prior"),
            "Offsets removed": format_errors(scored[method, inputs], truth),
            "As installed": format_errors(raw[method, inputs], truth, 0),
        }
        if (method, inputs) in SHIPPED_CASES
        else {
            "Method": "Calibrated",
            "Given": inputs.capitalize(),
            "Offsets removed": format_errors(raw[method, inputs], truth),
        }
        for method, inputs in SHIPPED_CASES + CALIBRATED_CASES
        if inputs != "height, sex"
    ]


def summarise_headline(raw: Results, scored: Results, truth: pd.DataFrame) -> list[dict]:
    heading = "Silhouettes of 87 real people (BodyM Test-A)"
    no_photo = format_errors(scored[NO_PHOTO_CASE], truth, 0)
    return [{heading: "No photo, offsets removed", "Without weight": "", "With it": no_photo}] + [
        {
            heading: label,
            "Without weight": format_errors(results[method, "height"], truth, 0),
            "With it": format_errors(results[method, ALL_INPUTS], truth, 0),
        }
        for label, results, method in (
            ("Two views, as installed", raw, "corrected"),
            ("... offsets removed", scored, "corrected"),
            ("... after `calibrate` on 2,018 other people", raw, "calibrated"),
        )
    ]


def summarise_split(name: str, raw: Results, scored: Results, truth: pd.DataFrame) -> dict:
    """Summarise the default method. On train, the people who set the intervals are not covered."""
    default = "corrected", "height"
    is_held_out = ~bodym.select_interval_rows(truth) | (name != "train")
    return {
        "Split": {"testA": "Test-A", "testB": "Test-B"}.get(name, name.title()),
        "Error": format_errors(scored[default], truth, 0),
        "With weight, sex": format_errors(scored["corrected", ALL_INPUTS], truth, 0),
        "From photos, %": f"{100 * raw[default].chest_cm.notna().mean():.1f}",
        "`ok`, %": f"{100 * (raw[default].status == 'ok').mean():.0f}",
        "Covered, %": format_coverage(scored[default][is_held_out], truth),
        "As installed, %": format_coverage(raw[default][is_held_out], truth),
    }


def summarise_large_bodies(scored: Results, truth: pd.DataFrame) -> list[dict]:
    truth = truth[compute_bmi(truth.weight_kg, truth.height_cm) > 35]
    return [
        {
            "Method": "Calibrated" if method == "calibrated" else f"`{method}`",
            "Error": format_errors(results, truth, 0),
            "Bias": format_numbers(10 * (results[TRUNK_COLUMNS] - truth[TRUNK_COLUMNS]).mean(), 0),
        }
        for method in ("corrected", "deep", "calibrated")
        for results in [scored[method, "height"]]
    ]


def report_results(
    raw: dict[str, Results], truths: dict[str, pd.DataFrame], is_full_size: bool
) -> None:
    publish, train = partial(publish_table, is_full_size=is_full_size), truths["train"]
    offsets = {
        c: fit_offsets(raw["train"][c], train[bodym.BODYM_COLUMNS], train.sex)
        for c in SHIPPED_CASES
    }
    scored = {
        split: tables
        | {
            c: remove_offsets(tables[c], truths[split].sex, offsets[c])
            for c in offsets
            if c in tables
        }
        for split, tables in raw.items()
    }
    test_results = raw["testA"], scored["testA"], truths["testA"]
    publish("bodym.headline", summarise_headline(*test_results))
    publish("bodym.methods", summarise_methods(*test_results))
    rows = [summarise_split(name, raw[name], scored[name], truth) for name, truth in truths.items()]
    publish("bodym.splits", rows)
    publish("bodym.large", summarise_large_bodies(scored["train"], train))
    errors_by_case = {
        ", ".join(case): compute_errors_mm(results, truths["testA"], bodym.BODYM_COLUMNS).mean()
        for case, results in scored["testA"].items()
        if case[1] == "height"
    }
    table = pd.DataFrame(errors_by_case).round(1).reset_index(names="")
    print_table("Each measurement on Test-A, mm", table.to_dict("records"))


def main(download_directory: Path | None = None) -> None:
    directory = download_directory or unpack_bodym()
    splits = [name for name in ("train", "testA", "testB", "wild") if (directory / name).is_dir()]
    truths = {split: bodym.read_split(directory / split) for split in splits}
    truths["train"] = truths["train"].drop_duplicates("person", ignore_index=True)
    cases = DEFAULT_CASES + COMPARISON_CASES
    on_train, observations = measure_split(directory / "train", truths["train"], cases)
    raw = {"train": on_train | fit_calibration(directory / "train", truths["train"], observations)}
    truths["train"].to_csv(WORK_DIRECTORY / "bodym-tape.csv", index=False)
    for method, inputs in DEFAULT_CASES + CALIBRATED_CASES:
        path = WORK_DIRECTORY / f"bodym-{method}-{INPUTS[inputs].name}.csv"
        raw["train"][method, inputs].to_csv(path, index=False)
    for split in splits[1:]:
        split_cases = cases + CALIBRATED_CASES if split == "testA" else DEFAULT_CASES
        raw[split] = measure_split(directory / split, truths[split], split_cases)[0]
    report_results(raw, truths, is_full_size=download_directory is None)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
