"""Accuracy in the arm poses that people choose, and on a glossy floor.

`python -m benchmarks.poses [SUBJECT_COUNT]` measures photos of the fixed test set of poses.
"""

import sys
from dataclasses import replace
from itertools import product

import cv2
import pandas as pd

from anthropometry import synth
from anthropometry.core.view import View
from anthropometry.parallel.mapping import map_in_parallel
from anthropometry.pipeline import Options, build_result, load_components, preprocess_pair
from anthropometry.synth.poses import ARM_POSES, POSE_COUNT
from benchmarks.everyday import TRUNK, drop_side_view, score_result
from benchmarks.tables import format_numbers, print_table, publish_table

HEIGHT_PX = 640
FLOOR_GLOSS = 0.6
MAX_OVERRUN = 0.03  # of the figure's height


def has_overrun(view: View | None, truth: synth.Rendering) -> bool:
    """Test whether the outline of `view` extends below the true soles."""
    if view is None:
        return False
    _, true_top, _, true_height = cv2.boundingRect(truth.coverage)
    _, top, _, height = view.silhouette.box_px
    return top + height > true_top + (1 + MAX_OVERRUN) * true_height


def evaluate_subject(job: tuple[str, int]) -> list[dict]:
    """Score one subject from the pair and from the front photo, given the height and sex."""
    case, index = job
    if case == "glossy_floor":
        scene = replace(synth.held_out_everyday_scene(index), floor_gloss=FLOOR_GLOSS)
    else:
        scene = synth.make_held_out_posed_scene(case, index)
    person, components = replace(synth.as_stated(scene), weight_kg=None), load_components(Options())
    truths = synth.render_photos(scene, HEIGHT_PX)
    pair = preprocess_pair(*(truth.image for truth in truths), person, components)
    overrun_count = sum(map(has_overrun, (pair.front, pair.side), truths, strict=True))
    return [
        {"case": case, "photos": name, "overrun_count": overrun_count}
        | score_result(
            build_result(views, person, components.estimator), synth.true_measurements(scene)
        )
        for name, views in {"pair": pair, "front": drop_side_view(pair)}.items()
    ]


def summarise_rows(rows: pd.DataFrame) -> dict[str, str]:
    covered = rows[[f"{name} covered" for name in TRUNK]].mean()
    return {
        "measured, %": f"{100 * rows.chest.notna().mean():.0f}",
        "error": format_numbers(rows[TRUNK].abs().mean(), 0),
        "bias": format_numbers(rows[TRUNK].mean(), 0),
        "covered, %": format_numbers(100 * covered, 0),
    }


def main(subject_count: int = POSE_COUNT) -> None:
    jobs = list(product((*ARM_POSES, "glossy_floor"), range(subject_count)))
    table = pd.DataFrame(row for rows in map_in_parallel(evaluate_subject, jobs) for row in rows)
    publish_table(
        "poses.accuracy",
        [
            {"case": case, "photos": photos} | summarise_rows(rows)
            for (case, photos), rows in table.groupby(["case", "photos"], sort=False)
        ],
        is_full_size=subject_count == POSE_COUNT,
    )
    pairs = table[table.photos == "pair"]
    print_table(
        "Pairs with an outline that extends below the soles",
        [
            {"case": case, "pairs": len(rows), "outlines": rows.overrun_count.sum()}
            | summarise_rows(rows)
            for case, rows in pairs[pairs.overrun_count > 0].groupby("case")
        ],
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
