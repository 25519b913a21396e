"""Whether an order's probabilities, next steps and learned offsets hold, with photos and without.

`python -m benchmarks.ordering` reads the results that `benchmarks.everyday` writes.
"""

import pickle
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from anthropometry.core.capture import Person
from anthropometry.core.result import Result
from anthropometry.estimators.prior import compute_prior_distribution
from anthropometry.estimators.tape import condition_on_tape
from anthropometry.io.tables.results import build_result_row
from anthropometry.orders.exchanges import learn_from_kept_sizes
from anthropometry.orders.next_steps import rank_next_steps
from anthropometry.orders.order import Order
from anthropometry.orders.people import SizedPerson
from anthropometry.sizing import SizingInput, recommend_sizes, size_row
from anthropometry.sizing.actions import GIVE_WEIGHT, estimate_action_gains
from anthropometry.sizing.standards import EN_13402
from anthropometry.synth.everyday import EVERYDAY_COUNT
from anthropometry.training.prior import ASRAN_CODES, read_asran
from benchmarks.data import DATA_DIRECTORY
from benchmarks.everyday import RESULTS_PATH, TRUNK, MeasuredSubject, is_from_photos
from benchmarks.tables import format_numbers, print_table, publish_table

PROBABILITY_BANDS = [0, 0.5, 0.6, 0.7, 0.8, 1]
RISK_BANDS_CM = [0, 1.5, 2, 2.5, 3, np.inf]
TAPE_ERROR = 0.005
TRIAL_COUNT = 40
INPUT_LABELS = {"weight too": "Photos, weight", "height, sex": "Photos", "no photo": "Weight"}
SURVEY_HEADLINE_NAMES = ["chest", "abdomen", "hip"]


def build_order(results: Sequence[Result], sizer=EN_13402) -> Order:
    inputs = [
        SizingInput.from_result(result).select_measurements(["chest", "weight"])
        for result in results
    ]
    people = [
        SizedPerson(
            build_result_row("", result), sizing_input, recommend_sizes(sizing_input, [sizer])
        )
        for result, sizing_input in zip(results, inputs, strict=True)
    ]
    return Order(people, [sizer])


def find_true_sizes(subjects: Sequence[MeasuredSubject], offset_cm: float = 0) -> np.ndarray:
    """Return the size that fits each subject, of a shirt that runs `offset_cm` small."""
    rows = ({"sex": s.person.sex, "chest_cm": s.truth_cm["chest"] + offset_cm} for s in subjects)
    return np.array([size_row(row, [EN_13402])["size"] for row in rows])


def tabulate_order(order: Order, true_sizes: np.ndarray) -> pd.DataFrame:
    """Return a row for each counted person."""
    return pd.DataFrame(
        {
            "stated": item.recommendation.probabilities[item.recommendation.size],
            "right": item.recommendation.size == true_sizes[item.number - 1],
            "index": item.number - 1,
        }
        for item in order.counted
    ).set_index("index")


def summarise_orders(orders: dict[str, Order], true_sizes: np.ndarray) -> list[dict]:
    return [
        {
            "Given": INPUT_LABELS[name],
            "Counted, %": f"{100 * len(table) / len(true_sizes):.1f}",
            "Stated, %": f"{100 * table.stated.mean():.0f}",
            "Right, %": f"{100 * table.right.mean():.0f}",
            "Expected exchanges": round(order.exchanges),
            "True exchanges": (~table.right).sum(),
        }
        for name, order in orders.items()
        for table in [tabulate_order(order, true_sizes)]
    ]


def summarise_probability_bands(orders: dict[str, Order], true_sizes: np.ndarray) -> list[dict]:
    """Return the percentage right less the stated one, and the people, in each band."""
    labels = [f"{100 * low:.0f}-{100 * high:.0f}%" for low, high in pairwise(PROBABILITY_BANDS)]
    return [
        {"Given": INPUT_LABELS[name]}
        | dict.fromkeys(labels, "")
        | {
            band: f"{100 * (group.right.mean() - group.stated.mean()):+.1f} ({len(group)})"
            for band, group in table.groupby(bands, observed=True)
        }
        for name, order in orders.items()
        for table in [tabulate_order(order, true_sizes)]
        for bands in [pd.cut(table.stated, PROBABILITY_BANDS, labels=labels)]
    ]


def summarise_coverage_by_risk(subjects: Sequence[MeasuredSubject]) -> list[dict]:
    """Return the coverage of the results that rest on a photo, in each band of outline risk."""
    subjects = [s for s in subjects if is_from_photos(s.results["height, sex"])]
    bands = np.digitize([subject.risk_cm for subject in subjects], RISK_BANDS_CM)
    rows = []
    for band in np.unique(bands):
        group = [s for s, index in zip(subjects, bands, strict=True) if index == band]
        row = {"Risk from, cm": RISK_BANDS_CM[band - 1], "People": len(group)}
        for name, heading in ("height, sex", "Covered, %"), ("weight too", "With weight, %"):
            covered = [
                [result[n].low_cm <= s.truth_cm[n] <= result[n].high_cm for n in TRUNK]
                for s in group
                if is_from_photos(result := s.results[name])
            ]
            row[heading] = format_numbers(100 * np.mean(covered, axis=0), 0) if covered else ""
        rows.append(row)
    return rows


def summarise_next_steps(
    subjects: Sequence[MeasuredSubject], orders: dict[str, Order], true_sizes: np.ndarray
) -> list[dict]:
    rng, order = np.random.default_rng(0), orders["weight too"]
    taped_results = [
        replace(result, distribution=condition_on_tape(result.distribution, {"chest": chest_cm}))
        for subject in subjects
        for result in [subject.results["weight too"]]
        for chest_cm in [subject.truth_cm["chest"] * rng.normal(1, TAPE_ERROR)]
    ]
    before = tabulate_order(order, true_sizes).right
    after = tabulate_order(build_order(taped_results), true_sizes).right
    gains = after.reindex(before.index, fill_value=False).astype(int) - before
    steps = rank_next_steps(order)[: len(before) // 5]
    unweighed = orders["height, sex"]
    expected = sum(
        estimate_action_gains(
            EN_13402.get_classifier(unweighed.people[item.number - 1].sizing_input)
        ).get(GIVE_WEIGHT, 0)
        for item in unweighed.counted
    )
    exchange_count = (~before).sum()
    unweighed_count = (~tabulate_order(unweighed, true_sizes).right).sum()
    top_gain = gains[[step.number - 1 for step in steps]].sum()
    rows = [
        ("Tape the top fifth", exchange_count, top_gain, round(sum(step.gain for step in steps))),
        ("Tape a random fifth", exchange_count, round(gains.sum() / 5), ""),
        ("Give every weight", unweighed_count, unweighed_count - exchange_count, round(expected)),
    ]
    headings = "Action", "Exchanges before", "Avoided", "Predicted"
    return [dict(zip(headings, row, strict=True)) for row in rows]


def summarise_learning(subjects: Sequence[MeasuredSubject], order: Order) -> list[dict]:
    """Learn from random people's kept sizes, and size all the others by the adjusted chart."""
    rng, rows = np.random.default_rng(0), []
    counted = np.array([item.number - 1 for item in order.counted])
    sexes = np.array([subject.person.sex for subject in subjects])
    chests_cm = np.array(
        [getattr(person.sizing_input.marginals.get("chest"), "value", 0) for person in order.people]
    )

    def compute_hit_rate(sizer, true_sizes: np.ndarray, indices: np.ndarray) -> float:
        sizes = np.empty_like(true_sizes)
        for sex, chart in sizer.charts.items():
            labels = np.array([*chart.sizes, ""])
            sizes[sexes == sex] = labels[chart.look_up_sizes({"chest": chests_cm[sexes == sex]})]
        return 100 * np.mean(sizes[indices] == true_sizes[indices])

    for offset_cm, count in (5, 60), (5, 10), (0, 60), (0, 10):
        true_sizes, rates = find_true_sizes(subjects, offset_cm), []
        for _ in range(TRIAL_COUNT):
            known, others = np.split(rng.permutation(counted), [count])
            kept_sizes = {index + 1: true_sizes[index] for index in known}
            adjusted = learn_from_kept_sizes(order, EN_13402, kept_sizes).adjusted_sizer
            rates.append(
                [compute_hit_rate(sizer, true_sizes, others) for sizer in (EN_13402, adjusted)]
            )
        printed, adjusted_rate = np.mean(rates, axis=0)
        rows.append(
            {
                "Runs small by, cm": offset_cm,
                "Kept sizes": count,
                "Printed chart, %": f"{printed:.1f}",
                "Adjusted chart, %": f"{adjusted_rate:.1f}",
                "Worst trial's change": f"{np.diff(rates).min():+.1f}",
            }
        )
    return rows


def summarise_survey() -> list[dict]:
    """Score ASRAN's people from height, weight and sex, and print each measurement's figures."""
    people, rows = read_asran(DATA_DIRECTORY / "tables"), []
    for sex, group in people.groupby("sex"):
        bodies = [
            compute_prior_distribution(Person(p.height, p.weight, sex)) for p in group.itertuples()
        ]
        values, half_widths = (
            pd.DataFrame(
                [{n: getattr(body[n], field) for n in ASRAN_CODES} for body in bodies], group.index
            )
            for field in ("value", "half_width")
        )
        errors_cm = (group[list(ASRAN_CODES)] - values).abs()
        coverages = 100 * (errors_cm <= half_widths).sum() / errors_cm.count()
        details = pd.DataFrame({"error, mm": 10 * errors_cm.mean(), "covered, %": coverages})
        print_table(f"ASRAN, {sex}", details.round().reset_index(names="").to_dict("records"))
        rows.append(
            {
                "Sex": sex.title(),
                "People": len(group),
                "Error, mm": format_numbers(10 * errors_cm[SURVEY_HEADLINE_NAMES].mean(), 0),
                "Least coverage, %": f"{coverages.min():.0f}",
            }
        )
    return rows


def main(subjects: Sequence[MeasuredSubject]) -> None:
    true_sizes = find_true_sizes(subjects)
    orders = {name: build_order([s.results[name] for s in subjects]) for name in INPUT_LABELS}
    publish = partial(publish_table, is_full_size=len(subjects) == EVERYDAY_COUNT)
    publish("ordering.orders", summarise_orders(orders, true_sizes))
    publish("ordering.bands", summarise_probability_bands(orders, true_sizes))
    publish("ordering.risk", summarise_coverage_by_risk(subjects))
    publish("ordering.next_steps", summarise_next_steps(subjects, orders, true_sizes))
    publish("ordering.exchanges", summarise_learning(subjects, orders["weight too"]))
    publish("ordering.survey", summarise_survey())


if __name__ == "__main__":
    main([MeasuredSubject(*fields) for fields in pickle.loads(RESULTS_PATH.read_bytes())])
