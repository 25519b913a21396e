"""Accuracy of garment sizes, and calibration of their reported probabilities.

The subjects are those of the rendered test set who follow the guide. They are measured from
silhouettes, with their weight and sex.
"""

from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from anthropometry import synth
from anthropometry.core.arrays import Array
from anthropometry.core.capture import STATED_HEIGHT_ERROR
from anthropometry.core.measurements import CM_PER_INCH
from anthropometry.core.result import Result
from anthropometry.estimators.evidence import TAPE_ALLOWANCE
from anthropometry.parallel.mapping import map_in_parallel
from anthropometry.pipeline import Options, measure_pair
from anthropometry.sizing import OFF_CHART, add_sizes
from anthropometry.sizing.chart import Chart
from anthropometry.sizing.lookup import ChartSizer
from anthropometry.sizing.sizer import is_girth
from anthropometry.synth.dataset import Series
from anthropometry.synth.scene import HELD_OUT_COUNT, make_held_out_scene
from anthropometry.training.rendered import build_mask_capture
from benchmarks.tables import print_table, publish_table

# The intervals include the error of a self-reported height and the offset between tape protocols.
# Rendered subjects have neither, so both are simulated before the probabilities are checked.
TAPE_OFFSET = TAPE_ALLOWANCE
TAPE_SAMPLE_COUNT = 40  # simulated tape measurements per subject, each with its own offset
PROBABILITY_BIN_COUNT = 4  # equal-frequency bins of the reported probability
TUNING_SERIES, TUNING_SUBJECT_COUNT = Series(seed=19, follows_guide=True, silhouettes=True), 150
LENGTHS = ["inside_leg", "sleeve_length", "arm_length"]


def build_inch_chart(name: str, first: float, last: float, step: float) -> Chart:
    inches = np.arange(first, last + step / 2, step)
    return Chart({f"{size:g}": {name: (size * CM_PER_INCH,) * 2} for size in inches})


def build_three_girth_chart() -> Chart:
    starts = {"chest": 62, "waist": 50, "hip": 68}
    return Chart(
        {
            str(size): {name: (cm + 8 * size, cm + 8 * size + 8) for name, cm in starts.items()}
            for size in range(15)
        }
    )


CHARTS = {
    "jacket": build_inch_chart("chest", 26, 66, 2),
    "collar": build_inch_chart("neck", 10, 24, 0.5),
    "trouser waist": build_inch_chart("trouser_waist", 22, 70, 2),
    "overall": build_three_girth_chart(),
}
SIZERS = [ChartSizer(garment, {None: chart}) for garment, chart in CHARTS.items()]


@dataclass(frozen=True)
class Trial:
    truth_cm: dict[str, float]
    exact: Result  # from the true height and weight
    stated: Result  # from a self-reported height
    without_weight: Result  # the same, without the weight


def run_trial(series: Series, index: int) -> Trial:
    scene = series.make_scene(index)
    captures = [build_mask_capture(view.coverage) for view in synth.render_silhouettes(scene)]
    height_cm = scene.person.height_cm * np.random.default_rng(index).normal(1, STATED_HEIGHT_ERROR)
    stated = replace(scene.person, height_cm=height_cm)
    results = (
        add_sizes(measure_pair(*captures, person, Options()), SIZERS)
        for person in (scene.person, stated, replace(stated, weight_kg=None))
    )
    without_views = (replace(result, front=None, side=None) for result in results)
    return Trial(dict(synth.true_measurements(scene)), *without_views)


def compute_size_distance(result: Result, garment: str, truth_cm: dict[str, Array]) -> Array:
    """Compute the index distance from each true size. It is infinite if there is no size."""
    chart, size = CHARTS[garment], result.sizes[garment].size
    size_index = np.inf if size in (None, OFF_CHART) else chart.sizes.index(size)
    return np.abs(chart.look_up_sizes(truth_cm) - size_index)


def summarise_accuracy(trials: list[Trial], garment: str) -> dict[str, str]:
    distances = np.array(
        [compute_size_distance(trial.exact, garment, trial.truth_cm) for trial in trials]
    )
    return {
        "Exact, %": format_percent(distances == 0),
        "Within one, %": format_percent(distances <= 1),
    }


def summarise_reliability(trials: list[Trial]) -> dict[object, dict[str, str]]:
    """Compare stated and observed probabilities, by garment and by bin of stated probability."""
    rng, scores = np.random.default_rng(0), []
    for truth, result in ((item.truth_cm, item.stated) for item in trials):
        taped = {
            name: cm * rng.normal(1, TAPE_OFFSET, TAPE_SAMPLE_COUNT) for name, cm in truth.items()
        }
        scores += [
            (garment, item.probability, np.mean(compute_size_distance(result, garment, taped) == 0))
            for garment, item in result.sizes.items()
            if item.probability is not None
        ]
    table = pd.DataFrame(scores, columns=["garment", "stated", "right"])
    bins = pd.qcut(table.stated, PROBABILITY_BIN_COUNT, precision=2, duplicates="drop")
    groups = [*table.groupby("garment", sort=False), *table.groupby(bins, observed=True)]
    return {
        name: {"Stated, %": format_percent(group.stated), "Right, %": format_percent(group.right)}
        for name, group in groups
    }


def compute_error_correlations(trials: list[Trial], case: str) -> dict[str, str]:
    """Compute the mean error correlation over pairs of chart measurements, by pair type.

    The sizing package's default error correlations come from these values.
    """
    names = dict.fromkeys([*(n for chart in CHARTS.values() for n in chart.measurements), *LENGTHS])
    errors = pd.DataFrame(
        {name: result[name].value_cm - truth[name] for name in names if name in result.measurements}
        for truth, result in ((trial.truth_cm, getattr(trial, case)) for trial in trials)
    )
    matrix, pairs = errors.corr(), list(combinations(errors.columns, 2))
    kinds = [sum(map(is_girth, pair)) for pair in pairs]
    means = pd.Series([matrix.loc[pair] for pair in pairs]).groupby(kinds).mean()
    headings = ("two lengths", "a girth and a length", "two girths")
    return {headings[kind]: f"{correlation:.2f}" for kind, correlation in means.items()}


def format_percent(fractions: object) -> str:
    return f"{100 * np.mean(fractions):.0f}"


def main() -> None:
    compliant_indices = [
        index for index in range(HELD_OUT_COUNT) if make_held_out_scene(index).follows_guide
    ]
    trials = map_in_parallel(partial(run_trial, Series(held_out=True)), compliant_indices)
    reliability = summarise_reliability(trials)
    rows = [
        {"Garment": name.capitalize()} | summarise_accuracy(trials, name) | reliability.pop(name)
        for name in CHARTS
    ]
    publish_table("garments.rendered", rows)
    rows = [{"Bin": probability_bin} | cells for probability_bin, cells in reliability.items()]
    print_table("All garments, by stated probability", rows)
    # These set constants of the product, so they are not taken from the test set.
    tuning_trials = map_in_parallel(partial(run_trial, TUNING_SERIES), range(TUNING_SUBJECT_COUNT))
    rows = [
        {"weight": label, **compute_error_correlations(tuning_trials, case)}
        for label, case in (("given", "stated"), ("not given", "without_weight"))
    ]
    print_table("Correlations of the errors, with a self-reported height", rows)


if __name__ == "__main__":
    main()
