"""Shared error variance of a subject's repeat photos, and the gain from combining them.

It runs on BodyM train.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from anthropometry.core.measurements import INTERVAL_Z
from anthropometry.core.result import Result
from anthropometry.evaluation.references import fit_offsets, remove_offsets
from anthropometry.pairing.record import SubjectRecord
from anthropometry.parallel.mapping import map_in_parallel
from anthropometry.pipeline import Options, build_result, load_components, preprocess_pair
from anthropometry.pipeline.repeats import Repeat, combine_repeats
from anthropometry.training import bodym
from benchmarks.bodym import build_photo_row, unpack_bodym
from benchmarks.tables import TRUNK_COLUMNS, format_numbers, print_table

INPUTS = ("height, sex", "height, sex, weight")


def measure_record(record: SubjectRecord) -> list[Result]:
    """Return a result for each of `INPUTS`."""
    person, components = record.entry.person, load_components(Options())
    preprocessed = preprocess_pair(record.front, record.side, person, components)
    results = (
        build_result(preprocessed, p, components.estimator)
        for p in (replace(person, weight_kg=None), person)
    )
    return [replace(result, front=None, side=None) for result in results]


def build_result_table(results: pd.Series) -> pd.DataFrame:
    return pd.DataFrame(map(build_photo_row, results), results.index)


def compute_half_widths_cm(table: pd.DataFrame) -> pd.DataFrame:
    return (
        -table[bodym.BODYM_COLUMNS]
        + table[[f"{name}_high_cm" for name in bodym.BODYM_MEASUREMENTS]].to_numpy()
    )


def compute_shared_variance_fractions(pairs: pd.DataFrame, person: pd.Series) -> pd.Series:
    """Compute the fraction of the reported variance that is not within-subject variance."""
    within_variance = pairs[bodym.BODYM_COLUMNS].groupby(person).var()
    reported_variance = ((compute_half_widths_cm(pairs) / INTERVAL_Z) ** 2).groupby(person).mean()
    return 1 - within_variance.mean() / reported_variance[within_variance.notna()].mean()


def combine_results(results: pd.Series) -> Result:
    return combine_repeats([Repeat(str(index), result) for index, result in results.items()])[0]


def score_table(table: pd.DataFrame, truth: pd.DataFrame) -> dict[str, str]:
    """Score `table` against `truth`, with equal weight per subject."""
    truth = truth.loc[table.index]
    errors, half_widths = (
        (table[bodym.BODYM_COLUMNS] - truth[bodym.BODYM_COLUMNS]).abs(),
        compute_half_widths_cm(table),
    )
    error, half_width, covered = (
        values.groupby(truth.person).mean().mean()
        for values in (errors, half_widths, errors <= half_widths)
    )
    return {
        "People": str(truth.person.nunique()),
        "Error, mm": format_numbers(10 * error[TRUNK_COLUMNS], 0),
        "Half-width, mm": format_numbers(10 * half_width[TRUNK_COLUMNS], 0),
        "Covered, %": format_numbers(100 * covered[TRUNK_COLUMNS], 0),
    }


def format_conflict_rate(results: pd.Series, groups: pd.Series) -> str:
    flags = [combine_results(group).flags for _, group in results.groupby(groups) if len(group) > 1]
    conflicts = [any(f.code == "repeats_conflict" for f in group_flags) for group_flags in flags]
    return f"{100 * np.mean(conflicts):.1f}"


def print_report(truth: pd.DataFrame, measured: dict[str, list[Result]]) -> None:
    variance_rows, scores, conflicts = [], {}, []
    for inputs, result_list in measured.items():
        results = pd.Series(result_list, truth.index)
        pairs = build_result_table(results).dropna(subset=TRUNK_COLUMNS)
        offsets = fit_offsets(pairs, truth.loc[pairs.index, bodym.BODYM_COLUMNS], truth.sex)
        fractions = compute_shared_variance_fractions(pairs[pairs.status == "ok"], truth.person)
        variance_rows.append(
            {"given": inputs, "trunk": format_numbers(fractions[TRUNK_COLUMNS], 2)}
        )
        variance_rows[-1]["median of all 13"] = f"{fractions.median():.2f}"

        groups = {group.index[0]: group for _, group in results.groupby(truth.person)}
        people = build_result_table(
            pd.Series({index: combine_results(group) for index, group in groups.items()})
        )
        has_repeats = truth.person.duplicated(keep=False)
        combined_rows = people[has_repeats[people.index] & people.chest_cm.notna()]
        pair_rows = pairs[truth.person[pairs.index].isin(truth.person[combined_rows.index])]
        for name, table in {"One pair": pair_rows, "Combined": combined_rows}.items():
            cells = score_table(remove_offsets(table, truth.sex[table.index], offsets), truth)
            scores.setdefault(inputs, []).append({"From": name, **cells})

        first_indices = truth.drop_duplicates("person").sort_values(["sex", "height_cm"]).index
        mismatched_groups = pd.Series(np.arange(len(first_indices)) // 2, first_indices)
        conflicts.append(
            {"given": inputs, "of one person": format_conflict_rate(results, truth.person)}
        )
        if (
            inputs == INPUTS[0]
        ):  # otherwise the roster's differing weights would reveal the mismatch
            conflicts[-1]["of two people, of one sex and height"] = format_conflict_rate(
                results, mismatched_groups
            )
    print_table(
        "The share of a pair's variance that a person's pairs have in common", variance_rows
    )
    print_table("One pair and combined repeats", scores[INPUTS[0]])
    print_table("The same with the weight", scores[INPUTS[1]])
    print_table("People who fail because their repeats contradict each other, %", conflicts)


def main() -> None:
    directory = unpack_bodym() / "train"
    truth = bodym.read_split(directory)
    results = map_in_parallel(measure_record, bodym.build_subject_records(truth, directory))
    print_report(
        truth,
        {
            inputs: [record_results[index] for record_results in results]
            for index, inputs in enumerate(INPUTS)
        },
    )


if __name__ == "__main__":
    main()
