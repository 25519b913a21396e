"""Accuracy on photos that do not follow the photo guide, against a no-photo baseline.

`python -m benchmarks.everyday [SUBJECT_COUNT]`. Files carry no EXIF, and heights and weights have
self-reporting errors.
"""

import math
import pickle
import sys
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from anthropometry import synth
from anthropometry.core.capture import Person
from anthropometry.core.result import NO_PHOTO_BASES, Result
from anthropometry.estimators.outline_risk import predict_girth_error_cm
from anthropometry.evaluation.references import predict_no_photo_baseline
from anthropometry.geometry.camera import aim
from anthropometry.parallel.mapping import map_in_parallel
from anthropometry.pipeline import (
    Options,
    PreprocessedPair,
    build_result,
    load_components,
    measure_pair,
    measure_without_photos,
    preprocess_pair,
)
from anthropometry.quality import check_views
from anthropometry.segmentation.morphology import iou
from anthropometry.synth.bmi import compute_body_bmi
from anthropometry.synth.everyday import EVERYDAY_COUNT, compute_resting_arm_deg
from anthropometry.training.rendered import build_mask_capture
from anthropometry.training.samples import compute_capture_conditions
from benchmarks.data import DATA_DIRECTORY, ROOT, WORK_DIRECTORY
from benchmarks.everyday_picture import draw_figure
from benchmarks.tables import format_numbers, print_table, publish_table, should_publish

TRUNK = ["chest", "waist", "hip"]
HEIGHT_PX = 800
MIN_OUTLINE_IOU = 0.95  # with the true mask; a lower IoU in either view is "poor"
T_SHIRT_SUBJECT_COUNT = 150
RESULTS_PATH = WORK_DIRECTORY / "everyday-results.pickle"


class MeasuredSubject(NamedTuple):
    """What `benchmarks.ordering` reads of one subject. `results` are by the inputs' name."""

    person: Person
    truth_cm: dict[str, float]
    risk_cm: float
    results: dict[str, Result]


def measure_subject(
    pair: PreprocessedPair, person: Person, truth_cm: dict[str, float]
) -> MeasuredSubject:
    estimator = load_components(Options()).estimator
    people = {"weight too": person, "height, sex": replace(person, weight_kg=None)}
    results = {
        name: replace(build_result(pair, stated, estimator), front=None, side=None)
        for name, stated in people.items()
    }
    risk_cm = math.hypot(
        *(predict_girth_error_cm(view) for view in (pair.front, pair.side) if view)
    )
    return MeasuredSubject(
        person, truth_cm, risk_cm, results | {"no photo": measure_without_photos(person)}
    )


def is_from_photos(result: Result) -> bool:
    return result.basis not in (None, *NO_PHOTO_BASES)


def score_result(result: Result, truth_cm: dict[str, float]) -> dict:
    """Score `result` if it rests on a photo. The errors are in mm."""
    row = {"status": result.status, "codes": [f.code for f in result.flags if f.status != "ok"]}
    row["from photos"] = is_from_photos(result)
    for name in TRUNK if is_from_photos(result) else ():
        measurement = result[name]
        row[name] = 10 * (measurement.value_cm - truth_cm[name])
        row[f"{name} covered"] = float(measurement.low_cm <= truth_cm[name] <= measurement.high_cm)
    return row


def classify_conditions(
    scene: synth.Scene, preprocessed: PreprocessedPair, truths: tuple[synth.Rendering, ...]
) -> dict:
    stance, camera_cm = scene.front.stance, scene.front.camera.height_cm
    arms = "resting" if compute_capture_conditions(scene)["arms_against_body"] else "clear"
    view_pairs = zip((preprocessed.front, preprocessed.side), truths, strict=True)
    ious = [
        view
        and view.silhouette.mask.shape == truth.mask.shape
        and iou(view.silhouette.mask, truth.mask)
        for view, truth in view_pairs
    ]
    return {
        "camera": "on the floor" if camera_cm < 40 else "low" if camera_cm < 110 else "high",
        "arms": "bowed or in pockets" if stance.elbows_in[0] > 8 else arms,
        "clothes": scene.outfit.fit,
        "feet": "shod" if scene.outfit.shoes in ("shoes", "slippers") else "bare or in socks",
        "BMI": ["under 20", "20 to 25", "25 to 30", "over 30"][
            np.digitize(compute_body_bmi(scene.body), [20, 25, 30])
        ],
        "outline": "good"
        if all(view_iou and view_iou > MIN_OUTLINE_IOU for view_iou in ious)
        else "poor",
    }


def evaluate_subject(index: int) -> tuple[list[dict], tuple]:
    """Preprocess one subject's photos once, and score a result for each set of inputs."""
    scene, components = synth.held_out_everyday_scene(index), load_components(Options())
    truths, person = synth.render_photos(scene, HEIGHT_PX), synth.as_stated(scene)
    preprocessed = preprocess_pair(*(truth.image for truth in truths), person, components)
    rng = np.random.default_rng(index)
    corrupted = [
        build_mask_capture(synth.spoil(truth.coverage, truth.parts, rng)) for truth in truths
    ]
    cases = {
        "both photos": preprocessed,
        "front only": drop_side_view(preprocessed),
        "spoiled masks": preprocess_pair(*corrupted, person, components),
    }
    truth_cm = synth.true_measurements(scene)
    attributes = (
        classify_conditions(scene, preprocessed, truths)
        | vars(person)
        | {f"true {n}": truth_cm[n] for n in TRUNK}
    )
    people_by_inputs = {
        "height, sex": replace(person, weight_kg=None),
        "weight too": person,
        "waist by tape": replace(person, weight_kg=None, tape_cm={"waist": truth_cm["waist"]}),
    }
    rows = [
        {"index": index, "case": case, "given": name, **attributes}
        | score_result(build_result(case_pair, input_person, components.estimator), truth_cm)
        for case, case_pair in cases.items()
        for name, input_person in people_by_inputs.items()
    ]
    return rows, tuple(measure_subject(preprocessed, person, truth_cm))


def drop_side_view(preprocessed: PreprocessedPair) -> PreprocessedPair:
    return (
        PreprocessedPair(preprocessed.front, None, tuple(check_views(preprocessed.front, None)))
        if preprocessed.front
        else preprocessed
    )


def add_baseline_errors(table: pd.DataFrame) -> pd.DataFrame:
    """Add the errors of a leave-one-subject-out regression on the roster columns alone."""
    table = table.reset_index(drop=True)
    covariates = table[["height_cm", "sex", *["weight_kg"] * (table.given[0] == "weight too")]]
    for name in TRUNK:
        baseline = predict_no_photo_baseline(covariates, table[f"true {name}"], table["index"])
        table[f"{name} guess"] = 10 * (baseline - table[f"true {name}"])
    return table


def split_slices(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Split one set of inputs' rows by case, and those of both photos by each condition too."""
    slices = {case: add_baseline_errors(rows) for case, rows in table.groupby("case", sort=False)}
    for condition in ("camera", "arms", "clothes", "feet", "BMI", "outline", "status"):
        groups = slices["both photos"].groupby(condition)
        slices |= {f"{condition}: {value}": group for value, group in groups}
    return {name: rows for name, rows in slices.items() if rows["from photos"].any()}


def format_errors(rows: pd.DataFrame, suffix: str = "") -> str:
    """Format the mean absolute errors of the rows that rest on a photo."""
    errors_mm = rows.loc[rows["from photos"], [name + suffix for name in TRUNK]]
    return format_numbers(errors_mm.abs().mean(), 0)


def summarise_slice(rows: pd.DataFrame) -> dict[str, str]:
    return {
        "From photos, %": f"{100 * rows['from photos'].mean():.1f}",
        "Error, mm": format_errors(rows),
        "Covered, %": format_numbers(100 * rows[[f"{n} covered" for n in TRUNK]].mean(), 0),
        "`ok`, %": f"{100 * (rows.status == 'ok').mean():.0f}",
    }


def summarise_inputs(slices: dict[str, dict[str, pd.DataFrame]]) -> list[dict]:
    rows = []
    for inputs, label in ("height, sex", "Height and sex"), ("weight too", "Height, sex, weight"):
        two_view_rows = slices[inputs]["both photos"]
        rows += [
            {"Given": f"{label}, no photo", "From photos, %": ""}
            | {"Error, mm": format_errors(two_view_rows, " guess")},
            {"Given": "... front photo"} | summarise_slice(slices[inputs]["front only"]),
            {"Given": "... both photos"} | summarise_slice(two_view_rows),
        ]
    taped = summarise_slice(slices["waist by tape"]["both photos"])
    return [*rows, {"Given": "Height, sex, both photos, taped waist"} | taped]


def summarise_headline(slices: dict[str, dict[str, pd.DataFrame]]) -> list[dict]:
    return [
        {"Rendered people in everyday clothes and poses": label}
        | {
            heading: format_errors(slices[inputs]["both photos"], suffix)
            for heading, inputs in (("Without weight", "height, sex"), ("With it", "weight too"))
        }
        for label, suffix in (("No photo", " guess"), ("Two photos", ""))
    ]


def evaluate_t_shirt_subject(index: int) -> dict:
    """Score a subject in the guide's pose before a plain wall, but in a T-shirt and trainers."""
    scene = synth.held_out_everyday_scene(index)
    guided = synth.sample_scene(index, follows_guide=True)
    arms_deg = np.maximum(guided.front.stance.arms_out, compute_resting_arm_deg(scene.body) + 10)
    stance = replace(guided.front.stance, arms_out=tuple(arms_deg))
    camera = replace(aim(scene.body.height_cm, 250, 110), roll_deg=guided.front.camera.roll_deg)
    front = replace(scene.front, stance=stance, camera=camera, position_cm=(0, 0))
    side = replace(scene.side, camera=camera, position_cm=(0, 0))
    fit = "tight" if index % 2 else "regular"
    outfit = replace(
        scene.outfit,
        fit=fit,
        top="t_shirt",
        bottom="trousers",
        bottom_fit="regular",
        shoes="shoes",
        hat="none",
    )
    scene = synth.in_plain_room(replace(scene, outfit=outfit, front=front, side=side))
    photos = [view.image for view in synth.render_photos(scene, HEIGHT_PX)]
    result = measure_pair(*photos, synth.as_stated(scene), Options())
    return score_result(result, synth.true_measurements(scene)) | {"fit": fit}


def score_door_subjects() -> pd.DataFrame:
    tape = pd.read_csv(DATA_DIRECTORY / "door/tape.csv", index_col="id")
    rows = []
    for entry in pd.read_csv(DATA_DIRECTORY / "door/roster.csv").itertuples():
        photo = DATA_DIRECTORY / f"door/images/{entry.id}_front.jpg"
        result = measure_pair(photo, None, Person(entry.height_cm, sex=entry.sex), Options())
        for name in ("chest", "waist") if is_from_photos(result) else ():
            measurement, tape_cm = result[name], tape[f"{name}_cm"][entry.id]
            is_covered = measurement.low_cm <= tape_cm <= measurement.high_cm
            rows.append((name, 10 * abs(measurement.value_cm - tape_cm), is_covered))
    return pd.DataFrame(rows, columns=["girth", "error_mm", "is_covered"])


def summarise_door_subjects() -> list[dict]:
    return [
        {
            "Girth": name.title(),
            "Error, mm": f"{rows.error_mm.mean():.0f}",
            "Covered": f"{rows.is_covered.sum()} of {len(rows)}",
        }
        for name, rows in score_door_subjects().groupby("girth")
    ]


def main(subject_count: int = EVERYDAY_COUNT) -> None:
    is_full_size = subject_count == EVERYDAY_COUNT
    publish = partial(publish_table, is_full_size=is_full_size)
    subject_rows, subjects = zip(
        *map_in_parallel(evaluate_subject, range(subject_count)), strict=True
    )
    RESULTS_PATH.parent.mkdir(parents=True, exist_ok=True)
    RESULTS_PATH.write_bytes(pickle.dumps(subjects))
    table = pd.DataFrame(row for rows in subject_rows for row in rows)
    slices = {inputs: split_slices(rows) for inputs, rows in table.groupby("given")}
    publish("everyday.inputs", summarise_inputs(slices))
    publish("everyday.headline", summarise_headline(slices))
    for inputs in ("height, sex", "weight too"):
        rows = [
            {"Slice": name, "People": len(group), "No photo": format_errors(group, " guess")}
            | summarise_slice(group)
            for name, group in slices[inputs].items()
        ]
        print_table(f"Chest / waist / hip, given {inputs}", rows)
    if should_publish(is_full_size):
        draw_figure(slices, ROOT / "docs" / "images" / "everyday.png")
    causes = Counter(code for codes in slices["weight too"]["both photos"].codes for code in codes)
    print("\nCauses, with weight:", ", ".join(f"`{code}` {n}" for code, n in causes.most_common()))
    t_shirt_rows = pd.DataFrame(
        map_in_parallel(evaluate_t_shirt_subject, range(min(subject_count, T_SHIRT_SUBJECT_COUNT)))
    )
    rows = [
        {"T-shirt": fit.title(), "People": len(group)} | summarise_slice(group)
        for fit, group in t_shirt_rows.groupby("fit")
    ]
    publish("everyday.t_shirts", rows)
    if (DATA_DIRECTORY / "door").is_dir():
        publish("everyday.door", summarise_door_subjects())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
