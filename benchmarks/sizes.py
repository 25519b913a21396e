"""EN 13402-3 chest sizes on BodyM train, by both sizers, from `benchmarks.bodym`'s results."""

import numpy as np
import pandas as pd

from anthropometry.evaluation.references import fit_offsets, remove_offsets
from anthropometry.sizing import OFF_CHART, load_sizers, size_row
from anthropometry.sizing.standards import EN_13402
from anthropometry.training.bodym import BODYM_COLUMNS
from benchmarks import bodym
from benchmarks.data import WORK_DIRECTORY
from benchmarks.tables import publish_table

TAPE_PATH = WORK_DIRECTORY / "bodym-tape.csv"
TRAIN_SUBJECT_COUNT = 2018
PROBABILITY_BIN_EDGES = [0, 0.5, 0.6, 0.7, 0.8, 0.9, 1]


def read_results(method: str, inputs: str) -> pd.DataFrame:
    return pd.read_csv(WORK_DIRECTORY / f"bodym-{method}-{bodym.INPUTS[inputs].name}.csv")


def assign_sizes(table: pd.DataFrame, chart: str) -> pd.DataFrame:
    """Return each row's size, its probability and its index in the chart."""
    sizers = load_sizers([chart])
    measured = table.dropna(subset="chest_cm")
    rows = measured.astype(object).where(measured.notna(), None).to_dict("records")
    sizes = pd.DataFrame([size_row(row, sizers) for row in rows], measured.index)
    sizes = sizes.reindex(table.index)
    size_indices = {size: index for index, size in enumerate(EN_13402.get_sizes("male"))}
    off_chart_indices = np.where(table.chest_cm > 100, len(size_indices), -1)
    return sizes.assign(
        size_index=sizes["size"]
        .map(size_indices)
        .mask(sizes["size"] == OFF_CHART, off_chart_indices)
    )


def score_sizes(sizes: pd.DataFrame, true_indices: pd.Series) -> dict[str, str]:
    """Score `sizes` against `true_indices`. A pair with no size counts as wrong."""
    distances = (sizes.size_index - true_indices).abs()
    stated = sizes.size_probability.astype(float)
    bins = pd.DataFrame({"stated": stated, "right": distances == 0}).groupby(
        pd.cut(stated, PROBABILITY_BIN_EDGES)
    )
    differences = (bins.right.mean() - bins.stated.mean())[bins.size() >= 100]
    return {
        "Exact, %": f"{100 * (distances == 0).mean():.0f}",
        "Within one, %": f"{100 * (distances <= 1).mean():.1f}",
        "Stated, %": f"{100 * stated.mean():.0f}",
        "Worst band, points": f"{100 * differences[differences.abs().idxmax()]:+.1f}",
    }


def main() -> None:
    if not TAPE_PATH.exists():
        bodym.main()
    truth = pd.read_csv(TAPE_PATH)
    true_indices = assign_sizes(truth, "en13402").size_index
    rows = []
    for inputs in ("height, sex", bodym.ALL_INPUTS):
        raw = read_results("corrected", inputs)
        offsets = fit_offsets(raw, truth[BODYM_COLUMNS], truth.sex)
        cases = {
            "Offsets removed": (remove_offsets(raw, truth.sex, offsets), "en13402"),
            "Calibrated": (read_results("calibrated", inputs), "en13402"),
            "As installed": (raw, "en13402"),
        }
        if inputs != bodym.ALL_INPUTS:
            cases["... by the forest"] = raw, "en13402-forest"
        rows += [
            {"Model": model, "Weight": "Yes" if inputs == bodym.ALL_INPUTS else "No"}
            | score_sizes(assign_sizes(*case), true_indices)
            for model, case in cases.items()
        ]
    publish_table("sizes.bodym", rows, is_full_size=len(truth) == TRAIN_SUBJECT_COUNT)


if __name__ == "__main__":
    main()
