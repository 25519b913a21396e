"""The default method on people who have not read the guide, and on real ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import anthropometry
from anthropometry import synth
from anthropometry.core.capture import Person
from anthropometry.estimators import get_estimator
from anthropometry.estimators.photo_model import load_photo_model
from anthropometry.geometry.camera import aim
from anthropometry.pipeline import (
    Options,
    build_result,
    load_components,
    measure_pair,
    preprocess_pair,
)
from anthropometry.training import bodym
from anthropometry.training.rendered import build_mask_capture
from anthropometry.training.samples import HIGH_BMI_COHORT_START, sample_person_scene

TRUNK = ("chest", "waist", "hip")


def preprocess_scene(scene):
    masks = [build_mask_capture(view.coverage) for view in synth.render_silhouettes(scene, 640)]
    return preprocess_pair(*masks, scene.person, load_components(Options()))


def drop_weight(person):
    return replace(person, weight_kg=None)


def get_trunk_cm(result, field="value_cm"):
    return np.array([getattr(result[name], field) for name in TRUNK])


@pytest.fixture(scope="module")
def everyday_subjects():
    """Held-out people, each as (stated person, preprocessed pair, true measurements)."""
    scenes = [synth.everyday_scene(31, index) for index in range(120)]
    return [(synth.as_stated(s), preprocess_scene(s), synth.true_measurements(s)) for s in scenes]


def compute_errors_and_coverage(everyday_subjects, make_person):
    errors, covered = [], []
    for person, pair, truth in everyday_subjects:
        result = build_result(pair, make_person(person, truth), get_estimator())
        if result.measurements:
            true_cm = [truth[name] for name in TRUNK]
            errors.append(np.abs(get_trunk_cm(result) - true_cm))
            covered.append(
                (get_trunk_cm(result, "low_cm") <= true_cm)
                & (true_cm <= get_trunk_cm(result, "high_cm"))
            )
    assert len(errors) >= 0.97 * len(everyday_subjects)
    return np.mean(errors, axis=0), np.mean(covered, axis=0)


def test_errors_are_small_and_the_intervals_neither_too_narrow_nor_too_wide(everyday_subjects):
    errors_cm, covered = compute_errors_and_coverage(
        everyday_subjects, lambda person, _: drop_weight(person)
    )
    assert (errors_cm < (4.5, 6.0, 4.5)).all()
    assert 0.87 <= covered.mean() <= 0.96
    weighed_cm, covered = compute_errors_and_coverage(everyday_subjects, lambda person, _: person)
    assert (weighed_cm < 0.9 * errors_cm).all()
    assert 0.87 <= covered.mean() <= 0.96


def test_the_photos_beat_the_prior(everyday_subjects):
    priors = [load_photo_model().prior(person.height_cm).means for person, *_ in everyday_subjects]
    prior_errors_cm = [
        [np.exp(p[n]) - truth[n] for n in TRUNK]
        for p, (*_, truth) in zip(priors, everyday_subjects, strict=True)
    ]
    errors_cm, _ = compute_errors_and_coverage(
        everyday_subjects, lambda person, _: Person(person.height_cm)
    )
    assert (errors_cm < 0.6 * np.abs(prior_errors_cm).mean(axis=0)).all()


def test_one_taped_waist_improves_the_chest_and_the_hip(everyday_subjects):
    def add_waist_tape(person, truth):
        return replace(drop_weight(person), tape_cm={"waist": truth["waist"]})

    before, _ = compute_errors_and_coverage(
        everyday_subjects, lambda person, _: drop_weight(person)
    )
    after, covered = compute_errors_and_coverage(everyday_subjects, add_waist_tape)
    assert (after < 0.9 * before).all() and after[1] < 0.5
    assert covered.min() > 0.85


def test_ok_means_narrow_and_review_asks_for_the_weight_and_few_retakes(everyday_subjects):
    advice = set()
    for person, pair, _ in everyday_subjects:
        result = build_result(pair, drop_weight(person), get_estimator())
        if result.measurements:
            narrow = (
                get_trunk_cm(result, "high_cm") / get_trunk_cm(result) <= (1.08, 1.10, 1.08)
            ).all()
            assert narrow or result.status == "review"
            causes = [flag.code for flag in result.flags if flag.status == "review"]
            advice |= set(causes)
            retakes = {"loose_clothes", "arms_against_body", "camera_angle", "shoes"} & set(causes)
            assert len(retakes) <= 2 and (narrow or "no_weight" in causes)
    assert "no_weight" in advice


@pytest.fixture(scope="module")
def compliant_subject():
    scene = synth.sample_scene(32, 0, follows_guide=True)
    return scene, preprocess_scene(scene)


@pytest.mark.parametrize("corrupt", [lambda cm: cm - 24, lambda cm: cm / 2.54])
def test_a_tape_value_that_the_photos_contradict_is_flagged_and_moves_nothing(
    compliant_subject, corrupt
):
    scene, pair = compliant_subject
    baseline = build_result(pair, scene.person, get_estimator())
    tape_cm = {"chest": corrupt(synth.true_measurements(scene)["chest"])}
    result = build_result(pair, replace(scene.person, tape_cm=tape_cm), get_estimator())
    (flag,) = result.flags
    assert (flag.code, flag.status, flag.affects) == ("tape_conflict", "review", ("chest",))
    assert get_trunk_cm(result) == pytest.approx(get_trunk_cm(baseline))


def test_a_wrong_weight_is_flagged_and_the_intervals_still_hold(compliant_subject):
    scene, pair = compliant_subject
    person = replace(scene.person, weight_kg=1.4 * scene.body.weight_kg)
    result = build_result(pair, person, get_estimator())
    assert [flag.code for flag in result.flags] == ["weight_mismatch"]
    for name in TRUNK:
        assert result[name].low_cm < synth.true_measurements(scene)[name] < result[name].high_cm


def measure_from_camera_height(camera_cm):
    """Return the trunk's errors and half-widths, from silhouettes with no camera metadata."""
    errors_cm, half_widths_cm = [], []
    for scene in (synth.sample_scene(32, index, follows_guide=True) for index in range(16)):
        camera = aim(scene.body.height_cm, 210, camera_cm)
        front, side = (
            replace(s, camera=camera, position_cm=(0, 0)) for s in (scene.front, scene.side)
        )
        pair = preprocess_scene(replace(scene, front=front, side=side))
        result = build_result(pair, drop_weight(scene.person), get_estimator())
        true_cm = [synth.true_measurements(scene)[name] for name in TRUNK]
        errors_cm.append(get_trunk_cm(result) - true_cm)
        half_widths_cm.append(get_trunk_cm(result, "high_cm") - get_trunk_cm(result))
    return np.array(errors_cm), np.array(half_widths_cm)


@pytest.mark.parametrize("camera_cm", [8, 185])
def test_a_phone_on_the_floor_or_overhead_brings_no_bias(camera_cm):
    errors_cm, _ = measure_from_camera_height(camera_cm)
    assert (np.abs(errors_cm.mean(axis=0)) < 2.5).all()
    assert (np.abs(errors_cm).mean(axis=0) < 4).all()


def test_the_intervals_hold_with_a_phone_overhead():
    errors_cm, half_widths_cm = measure_from_camera_height(185)
    assert ((np.abs(errors_cm) < half_widths_cm).mean(axis=0) >= 0.85).all()


def test_bodies_beyond_the_population_are_not_taken_for_loose_clothes():
    errors_cm = []
    for scene in (
        sample_person_scene(32, HIGH_BMI_COHORT_START + 3 * index + 1) for index in range(16)
    ):
        result = build_result(preprocess_scene(scene), drop_weight(scene.person), get_estimator())
        if result.measurements:
            errors_cm.append(
                get_trunk_cm(result) - [synth.true_measurements(scene)[n] for n in TRUNK]
            )
    assert len(errors_cm) >= 12 and (np.abs(np.mean(errors_cm, axis=0)) < 2.5).all()


def test_measurements_are_invariant_to_mirroring(everyday_subjects):
    for person, pair, _ in everyday_subjects[:12]:
        masks = [view.silhouette.coverage for view in (pair.front, pair.side)]
        original, mirrored = (
            measure_pair(*(m[:, ::step] for m in masks), person, Options()) for step in (1, -1)
        )
        for name, actual in original.measurements.items():
            assert mirrored[name].value_cm == pytest.approx(actual.value_cm, abs=0.05)


def test_accuracy_on_real_silhouettes_has_not_regressed(real_data, tmp_path):
    table = bodym.read_split(real_data / "bodym" / "train")
    table = table[~bodym.select_interval_rows(table)].groupby("person").head(1).head(200)
    directory, rows = bodym.unpack_masks(table, real_data / "bodym" / "train", tmp_path), []
    for row in table.itertuples():
        result = measure_pair(
            directory / row.front, directory / row.side, Person(row.height_cm), Options()
        )
        if result.measurements:
            errors = get_trunk_cm(result) - [getattr(row, f"{name}_cm") for name in TRUNK]
            rows.append(
                [
                    row.sex,
                    result.status,
                    *errors,
                    *(get_trunk_cm(result, "high_cm") - get_trunk_cm(result)),
                ]
            )
    actual = pd.DataFrame(rows)
    errors_cm = (
        (actual[[2, 3, 4]] - actual[[2, 3, 4]].groupby(actual[0]).transform("mean"))
        .abs()
        .to_numpy()
    )
    assert (errors_cm.mean(axis=0) < (2.55, 2.75, 2.35)).all()
    assert (actual[1] == "ok").sum() >= 0.88 * len(table)
    assert 0.87 <= (errors_cm <= actual[[5, 6, 7]].to_numpy()).mean() <= 0.96


def compute_door_errors_cm(real_data):
    door, errors_cm = real_data / "door", []
    people = pd.read_csv(door / "roster.csv").merge(pd.read_csv(door / "tape.csv"))
    for row in people.itertuples():
        photo = door / "images" / f"{row.id}_front.jpg"
        result = anthropometry.measure(photo, height_cm=row.height_cm, sex=row.sex)
        errors_cm.append(get_trunk_cm(result)[:2] - (row.chest_cm, row.waist_cm))
    return np.abs(errors_cm).mean(axis=0)


@pytest.mark.xfail(
    strict=True, reason="the mean errors are 6.2 cm for the chest, 8.0 for the waist"
)
def test_real_men_in_t_shirts_are_within_7_cm_of_their_tape(real_data):
    assert (compute_door_errors_cm(real_data) < 7).all()
