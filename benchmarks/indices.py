"""Error and coverage of the two ratios and the volume, on rendered silhouettes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from anthropometry import synth
from anthropometry.body.model import load_body_model
from anthropometry.core.capture import (
    STATED_HEIGHT_ERROR,
    STATED_WEIGHT_ERROR,
    TAPE_RELATIVE_STD,
    Person,
)
from anthropometry.geometry.sections import compute_volume
from anthropometry.parallel.mapping import map_in_parallel
from anthropometry.pipeline import Options, build_result, load_components, preprocess_pair
from anthropometry.training.rendered import to_mask_capture
from benchmarks.everyday import is_from_photos
from benchmarks.tables import publish_table

SEED, SUBJECT_COUNT = 7301, 150  # no model was fitted on this seed
COLUMNS = {  # each index's heading and decimal places
    "waist_hip_ratio": ("Waist/hip", 3),
    "waist_height_ratio": ("Waist/height", 3),
    "volume_l": ("Volume, litres", 1),
}


def score_subject(index: int) -> list[dict]:
    """Score one subject. Even indices follow the guide; inputs get the errors that we assume."""
    scene = (
        synth.everyday_scene(SEED, index)
        if index % 2
        else synth.sample_scene(SEED, index, follows_guide=True)
    )
    body, true_cm = scene.body, synth.true_measurements(scene)
    truth = {
        "waist_hip_ratio": true_cm["waist"] / true_cm["hip"],
        "waist_height_ratio": true_cm["waist"] / body.height_cm,
        "volume_l": compute_volume(body.vertices_cm, load_body_model().faces) / 1000,
    }
    relative_stds = [STATED_HEIGHT_ERROR, STATED_WEIGHT_ERROR, TAPE_RELATIVE_STD]
    height_cm, weight_kg, waist_cm = np.random.default_rng([SEED, index]).normal(
        1, relative_stds
    ) * (
        body.height_cm,
        body.weight_kg,
        true_cm["waist"],
    )
    person = Person(height_cm, sex=body.sex)
    preprocessed = preprocess_pair(
        *map(to_mask_capture, synth.render_silhouettes(scene, 720)),
        person,
        load_components(Options()),
    )
    people = {
        "Height and sex": person,
        "... and the weight": replace(person, weight_kg=weight_kg),
        "... or a taped waist": replace(person, tape_cm={"waist": waist_cm}),
    }
    estimator = load_components(Options()).estimator
    return [
        {
            "index": name,
            "given": inputs,
            "error": abs(estimate.value - truth[name]),
            "covered": estimate.low <= truth[name] <= estimate.high,
        }
        for inputs, stated in people.items()
        if is_from_photos(result := build_result(preprocessed, stated, estimator))
        for name, estimate in result.indices.items()
    ]


def main() -> None:
    scores = pd.DataFrame(
        [row for rows in map_in_parallel(score_subject, range(SUBJECT_COUNT)) for row in rows]
    )
    rows = [
        {"Given": inputs}
        | {
            heading: f"{case.error.mean():.{digits}f} ({case.covered.mean():.0%})"
            for name, (heading, digits) in COLUMNS.items()
            for case in [group[group["index"] == name]]
        }
        for inputs, group in scores.groupby("given", sort=False)
    ]
    publish_table("indices.rendered", rows)


if __name__ == "__main__":
    main()
