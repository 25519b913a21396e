"""Accuracy on the rendered test set: landmarks, parts, measurements and their robustness."""

import io
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import PIL.Image

from anthropometry import synth
from anthropometry.core.anatomy import LANDMARKS
from anthropometry.core.capture import Capture, Person
from anthropometry.core.measurements import MEASUREMENTS
from anthropometry.core.view import View
from anthropometry.estimators import METHODS
from anthropometry.geometry.camera import aim
from anthropometry.parallel.mapping import map_in_parallel
from anthropometry.pipeline import (
    Options,
    PreprocessedPair,
    build_result,
    load_components,
    preprocess_pair,
)
from anthropometry.synth.scene import HELD_OUT_COUNT, make_held_out_scene
from anthropometry.training.rendered import build_mask_capture, to_photo_capture
from benchmarks.everyday import is_from_photos
from benchmarks.tables import format_numbers, print_table, publish_table

TRUNK = ["chest", "waist", "hip"]
BACKGROUNDS = ("clear", "blurred", "noise", "black")
PHOTO_SUBJECT_COUNT, PERTURBED_SUBJECT_COUNT = (
    40,
    16,
)  # photos are slow to render


def preprocess_captures(captures: list, person: Person) -> PreprocessedPair:
    return preprocess_pair(*captures, person, load_components(Options()))


def estimate_values_cm(
    preprocessed: PreprocessedPair, person: Person, method: str = "corrected"
) -> pd.Series:
    """Estimate the measurements given only the height. They are NaN if no photo was used."""
    result = build_result(
        preprocessed, Person(person.height_cm), load_components(Options(method)).estimator
    )
    values = {name: measurement.value_cm for name, measurement in result.measurements.items()}
    return pd.Series(values if is_from_photos(result) else {}, MEASUREMENTS, float)


def preprocess_silhouettes(
    scene: synth.Scene,
) -> tuple[tuple[synth.Rendering, ...], PreprocessedPair]:
    truths = synth.render_silhouettes(scene)
    return truths, preprocess_captures(
        [build_mask_capture(truth.coverage) for truth in truths], scene.person
    )


def score_view(view: View, truth: synth.Rendering) -> dict[str, float]:
    distances = [
        np.linalg.norm(view.landmarks[name] - truth.landmarks_px[name]) for name in LANDMARKS
    ]
    rows, columns = (axis[::7] for axis in np.nonzero(truth.parts))
    is_correct = view.parts.at(np.column_stack([columns, rows])) == truth.parts[rows, columns]
    return {
        "landmark error, % of height": 100 * np.mean(distances) / view.height_px,
        "pixels in the right part, %": 100 * is_correct.mean(),
        "facing right, %": 100 * (view.landmarks.facing == truth.facing),
    }


def score_silhouettes(index: int) -> dict:
    scene = make_held_out_scene(index)
    truths, preprocessed = preprocess_silhouettes(scene)
    truth_cm = pd.Series(synth.true_measurements(scene))
    return {
        "tight": scene.outfit.fit == "tight",
        "views": [
            score_view(*pair)
            for pair in zip((preprocessed.front, preprocessed.side), truths, strict=True)
        ],
        **{
            name: 10 * (estimate_values_cm(preprocessed, scene.person, name) - truth_cm)
            for name in METHODS
        },
    }


def score_photos(index: int) -> dict[str, pd.Series]:
    scene, errors_mm = make_held_out_scene(index), {}
    for kind in BACKGROUNDS:
        preprocessed = preprocess_captures(
            [to_photo_capture(view) for view in synth.render_photos(scene, 960, kind)], scene.person
        )
        errors_mm[kind] = 10 * (
            estimate_values_cm(preprocessed, scene.person)
            - pd.Series(synth.true_measurements(scene))
        )
    return errors_mm


def estimate_at_distance(scene: synth.Scene, distance_cm: float) -> pd.Series:
    camera = aim(scene.body.height_cm, distance_cm, 110)
    front, side = (replace(s, camera=camera, position_cm=(0, 0)) for s in (scene.front, scene.side))
    return estimate_values_cm(
        preprocess_silhouettes(replace(scene, front=front, side=side))[1], scene.person
    )


def rotate_capture(capture: Capture) -> Capture:
    width, height = capture.original_size_px
    rotation = cv2.getRotationMatrix2D((width / 2, height / 2), 3, 1)
    image = cv2.warpAffine(
        capture.image, rotation, (width, height), borderMode=cv2.BORDER_REPLICATE
    )
    return replace(capture, image=image)


def recompress_capture(capture: Capture) -> bytes:
    image, buffer = PIL.Image.fromarray(capture.image), io.BytesIO()
    image.thumbnail((1600, 1600))
    image.save(buffer, "JPEG", quality=75)
    return buffer.getvalue()


def measure_perturbations(index: int) -> dict[str, pd.Series]:
    """Compute the change in the estimates, in mm, that each perturbation causes."""
    scene = make_held_out_scene(index)
    photos = [to_photo_capture(view) for view in synth.render_photos(scene, 2000)]
    baseline = estimate_values_cm(preprocess_captures(photos, scene.person), scene.person)
    perturbations = {
        "photo mirrored": lambda capture: replace(capture, image=capture.image[:, ::-1].copy()),
        "photo rolled 3 degrees": rotate_capture,
        "photo at 1,600 px, no EXIF": recompress_capture,
    }
    differences = {
        "silhouettes from 1.8 m and 3.5 m": estimate_at_distance(scene, 180)
        - estimate_at_distance(scene, 350)
    }
    for name, perturb in perturbations.items():
        differences[name] = (
            estimate_values_cm(
                preprocess_captures(list(map(perturb, photos)), scene.person), scene.person
            )
            - baseline
        )
    return {name: 10 * difference for name, difference in differences.items()}


def summarise_errors(name: str, errors: list[pd.Series]) -> dict[str, object]:
    table = pd.DataFrame(errors)[TRUNK]
    return {
        "Case": name,
        "Measured": f"{len(table.dropna())} of {len(table)}",
        "Error": format_numbers(table.abs().mean()),
        "Bias": format_numbers(table.mean()),
    }


def report_silhouettes() -> None:
    subject_scores = map_in_parallel(score_silhouettes, range(HELD_OUT_COUNT))
    rows = [
        {
            "view": name,
            **pd.DataFrame([scores["views"][position] for scores in subject_scores])
            .mean()
            .round(2),
        }
        for position, name in enumerate(("front", "side"))
    ]
    print_table("Landmarks and parts, from true silhouettes", rows)

    tight_indices = [index for index, scores in enumerate(subject_scores) if scores["tight"]]
    errors_by_method = {
        name: pd.DataFrame([subject_scores[position][name] for position in tight_indices])
        .abs()
        .mean()
        for name in METHODS
    }
    table = pd.DataFrame(errors_by_method).loc[list(MEASUREMENTS)].round(1).reset_index(names="")
    print_table("Each measurement in tight clothes, from silhouettes, mm", table.to_dict("records"))

    errors = [scores["corrected"] for scores in subject_scores]
    rows = [
        summarise_errors("Any clothes", errors),
        summarise_errors("Tight clothes", [errors[index] for index in tight_indices]),
    ]
    publish_table("rendered.silhouettes", rows)


def print_photos() -> None:
    tight_indices = [
        index for index in range(HELD_OUT_COUNT) if make_held_out_scene(index).outfit.fit == "tight"
    ]
    photos = map_in_parallel(score_photos, tight_indices[:PHOTO_SUBJECT_COUNT])
    rows = [
        summarise_errors(f"photos, {kind} background", [scores[kind] for scores in photos])
        for kind in BACKGROUNDS
    ]
    print_table("Chest / waist / hip in mm, default method, height alone", rows)

    differences = map_in_parallel(
        measure_perturbations,
        [position for position in tight_indices if make_held_out_scene(position).follows_guide][
            :PERTURBED_SUBJECT_COUNT
        ],
    )
    rows = [
        summarise_errors(name, [scores[name] for scores in differences]) for name in differences[0]
    ]
    print_table("How far chest / waist / hip move, mm", rows)


if __name__ == "__main__":
    report_silhouettes()
    print_photos()
