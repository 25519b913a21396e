"""How often a wrong input is `ok`, on real silhouettes with no weight.

The check's limits were set on every second person of BodyM train. These are the others.
"""

from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from anthropometry.core.capture import Person
from anthropometry.core.result import CONTRADICTION_CODES
from anthropometry.parallel.mapping import map_in_parallel
from anthropometry.pipeline import Options, measure_pair
from anthropometry.training import bodym
from anthropometry.training.input_errors import add_pregnancy_bump, stretch_image
from benchmarks.bodym import unpack_bodym
from benchmarks.tables import publish_table

SUBJECT_COUNT = 200
WIDTH_FACTORS = 0.75, 1.33
HEIGHT_ERROR_CM = 25
MIN_CHEST_DIFFERENCE_CM = 8  # one size
BUMP_PROTRUSION = 0.06  # of the height: about 10 cm


def select_subjects(directory: Path) -> pd.DataFrame:
    """Select one pair for each person, and add the side view of a person of another size."""
    table = bodym.read_split(directory).drop_duplicates("person").sort_values("person")
    table = table[~bodym.select_interval_rows(table)].head(SUBJECT_COUNT)
    rng = np.random.default_rng(0)
    other_sides = [
        rng.choice(table.side[(table.chest_cm - chest_cm).abs() >= MIN_CHEST_DIFFERENCE_CM])
        for chest_cm in table.chest_cm
    ]
    return table.assign(other_side=other_sides)


def evaluate_subject(directory: Path, subject: dict) -> list[dict]:
    front, side, other_side = (
        cv2.imread(directory / subject[column], cv2.IMREAD_GRAYSCALE)
        for column in ("front", "side", "other_side")
    )
    measure, person = partial(measure_pair, options=Options()), Person(subject["height_cm"])
    clean = measure(front, side, person)
    results = {"correct": clean}
    for factor in WIDTH_FACTORS:
        masks = stretch_image(front, factor), stretch_image(side, factor)
        results[f"width times {factor}"] = measure(*masks, person)
    too_short = Person(person.height_cm - HEIGHT_ERROR_CM)
    results[f"height {HEIGHT_ERROR_CM} cm too small"] = measure(front, side, too_short)
    results["two people"] = measure(front, other_side, person)
    if subject["sex"] == "female" and clean.side:
        pregnant = add_pregnancy_bump(
            clean.side.silhouette.coverage, clean.side.landmarks, BUMP_PROTRUSION
        )
        results["pregnant"] = measure(front, pregnant, person)
    return [
        {
            "input": name,
            "ok": result.status == "ok",
            "contradictory": any(flag.code in CONTRADICTION_CODES for flag in result.flags),
        }
        for name, result in results.items()
    ]


def main() -> None:
    directory = unpack_bodym() / "train"
    subjects = select_subjects(directory).to_dict("records")
    outcomes = map_in_parallel(partial(evaluate_subject, directory), subjects)
    table = pd.DataFrame([row for rows in outcomes for row in rows])
    rows = [
        {
            "Input": name.capitalize(),
            "Pairs": len(group),
            "`ok`, %": f"{100 * group.ok.mean():.1f}",
            "Contradiction found, %": f"{100 * group.contradictory.mean():.1f}",
        }
        for name, group in table.groupby("input", sort=False)
    ]
    publish_table("wrong_inputs.bodym", rows)


if __name__ == "__main__":
    main()
