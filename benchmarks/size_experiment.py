"""Nguyen and Nguyen's experiment on ANSUR II: forests with and without selection, and an SVM."""

from collections import Counter
from itertools import product

import pandas as pd

from anthropometry.core.arrays import Array
from anthropometry.sizing.experiment import compare_classifiers
from anthropometry.sizing.five_sizes import five_size_index
from anthropometry.sizing.selection import WrapperSelector
from anthropometry.training.body.surveys import read_ansur
from benchmarks.data import DATA_DIRECTORY
from benchmarks.tables import print_table, publish_table

PAPER_FEATURES = ["height", "chest", "waist", "hip"]
FEATURES = [
    *PAPER_FEATURES,
    *("neck", "thigh", "calf", "bicep", "wrist", "shoulder_breadth", "arm_length", "inside_leg"),
]
SEEDS = range(3)
RECORD_LABELS = {50: "50, as in the paper", "all": "The whole survey"}
PUBLISHED_CLASSIFIERS = ("forest of 100", "SVM")


def load_sized_subjects(sex: str, count: int | None, seed: int) -> tuple[pd.DataFrame, Array]:
    # The survey's waist is at the navel, which is our abdomen.
    bodies = read_ansur(DATA_DIRECTORY / "tables", sex).rename(columns={"abdomen": "waist"})[
        FEATURES
    ]
    bodies = bodies.sample(count or len(bodies), random_state=seed)
    # The order of the columns breaks ties, so it must not favour the paper's four.
    bodies = bodies.sample(frac=1, axis=1, random_state=seed)
    return bodies, five_size_index(sex, bodies)


def format_mean_std(runs: pd.DataFrame, column: str, scale: float, digits: int) -> str:
    by_seed = scale * runs.groupby("seed")[column].mean()
    return f"{by_seed.mean():.{digits}f} ± {by_seed.std():.{digits}f}"


def report_errors(runs: pd.DataFrame) -> None:
    rows, published_rows = [], []
    for (records, classifier), group in runs.groupby(["records", "classifier"], sort=False):
        subsets = {
            "From all 12": group[group.features == "all"],
            "From the 4 selected": group[group.features == "selected"],
        }
        row = {"People": RECORD_LABELS[records], "Classifier": classifier}
        row |= {name: format_mean_std(part, "error", 100, 1) for name, part in subsets.items()}
        if classifier in PUBLISHED_CLASSIFIERS:
            published_rows.append(row)
        seconds = {f"{n}, s": format_mean_std(part, "seconds", 1, 3) for n, part in subsets.items()}
        rows.append(row | seconds)
    print_table("Errors in %, and seconds to fit", rows)
    publish_table("size_experiment.errors", published_rows)


def print_selections(runs: pd.DataFrame) -> None:
    print("\n| Records | Seconds to select | Folds with the paper's four | Times selected |")
    print("|---|---|---|---|")
    selections = runs[(runs.features == "selected") & (runs.classifier == "SVM")]
    for records, group in selections.groupby("records", sort=False):
        exact_count = sum(set(names) == set(PAPER_FEATURES) for names in group.names)
        counts = Counter(name for names in group.names for name in names).most_common(6)
        most_selected = ", ".join(f"{name} {count}" for name, count in counts)
        seconds = format_mean_std(group, "selection_seconds", 1, 1)
        print(f"| {records} | {seconds} | {exact_count} of {len(group)} | {most_selected} |")


def print_unbalanced_selection() -> None:
    match_counts = []
    for sex, seed in product(("female", "male"), SEEDS):
        selector = WrapperSelector(n_deals=1, balanced=False, random_state=seed)
        names = selector.fit(*load_sized_subjects(sex, None, seed)).get_feature_names_out()
        match_counts.append(len(set(names) & set(PAPER_FEATURES)))
    print(f"\nOne free deal a round, as printed, on all records, finds of the four: {match_counts}")


def main() -> None:
    runs = pd.concat(
        compare_classifiers(*load_sized_subjects(sex, count, seed), seed).assign(
            records=count or "all", seed=seed
        )
        for count, sex, seed in product((50, None), ("female", "male"), SEEDS)
    )
    report_errors(runs)
    print_selections(runs)
    print_unbalanced_selection()


if __name__ == "__main__":
    main()
