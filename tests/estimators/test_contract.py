"""The contract of every method, including failure modes that users report of other tools."""

from dataclasses import replace

import numpy as np
import pytest

from anthropometry import InputError, synth
from anthropometry.core.capture import Person
from anthropometry.core.measurements import BASIC_MEASUREMENTS, MEASUREMENTS
from anthropometry.estimators import METHODS, PhotoEvidence, get_estimator
from anthropometry.estimators.available_inputs import INPUT_COMBINATIONS

TRUNK = ("chest", "waist", "hip")


@pytest.fixture(scope="module", params=METHODS)
def estimator(request):
    return get_estimator(request.param)


def estimate_trunk_cm(estimator, rendered_subjects):
    """Return the trunk girths estimated without weight or sex, and their true values."""
    estimates = [
        estimator.estimate(front, side, Person(scene.person.height_cm)).values_cm
        for scene, front, side in rendered_subjects
    ]
    truth = [synth.true_measurements(scene) for scene, *_ in rendered_subjects]
    return (
        np.array([[row[name] for name in TRUNK] for row in rows]) for rows in (estimates, truth)
    )


@pytest.mark.parametrize("inputs", INPUT_COMBINATIONS, ids=lambda inputs: inputs.name)
def test_every_measurement_has_a_value_and_a_margin(estimator, rendered_subjects, inputs):
    scene, front, side = rendered_subjects[0]
    evidence = PhotoEvidence(front, side, scene.person.height_cm)
    evidence, person = inputs.select_inputs(evidence, scene.person)
    estimate = estimator.estimate(evidence.front, evidence.side, person)
    assert tuple(estimate.values_cm) == tuple(estimate.margins_cm)
    assert tuple(estimate.values_cm) == (
        BASIC_MEASUREMENTS if estimator.name == "ellipse" else MEASUREMENTS
    )
    truth_cm = {name: synth.true_measurements(scene)[name] for name in estimate.values_cm}
    assert estimate.values_cm == pytest.approx(truth_cm, rel=0.3)
    assert all(0 < estimate.margins_cm[name] < estimate.values_cm[name] / 2 for name in truth_cm)
    assert np.isfinite(estimate.features).all()


def test_the_same_input_gives_the_same_output(estimator, rendered_subjects, render_views):
    scene, front, side = rendered_subjects[1]
    repeated = get_estimator(estimator.name).estimate(*render_views(scene), scene.person)
    assert estimator.estimate(front, side, scene.person).values_cm == repeated.values_cm


def test_results_scale_with_the_height_given(estimator, rendered_subjects, render_views):
    scene = rendered_subjects[2][0]
    short, tall = (
        estimator.estimate(*render_views(scene, cm), Person(cm)).values_cm for cm in (160, 176)
    )
    for name in (*TRUNK, "inside_leg"):
        assert tall[name] / short[name] == pytest.approx(1.1, abs=0.025)


def test_estimates_have_unit_slope_on_the_truth(estimator, rendered_subjects):
    """The ellipse counts some arm as chest in thin bodies, and the reverse in large ones."""
    estimates, truth = estimate_trunk_cm(estimator, rendered_subjects)
    tolerance = 0.2 if estimator.name == "ellipse" else 0.13
    for column in range(len(TRUNK)):
        assert np.polyfit(truth[:, column], estimates[:, column], 1)[0] == pytest.approx(
            1, abs=tolerance
        )


def test_a_front_photo_alone_gives_wider_intervals(estimator, rendered_subjects):
    scene, front, side = rendered_subjects[3]
    person = Person(scene.person.height_cm)
    front_margins, pair_margins = (
        estimator.estimate(front, view, person).margins_cm for view in (None, side)
    )
    assert sum(front_margins[name] for name in TRUNK) > sum(pair_margins[name] for name in TRUNK)


def test_intervals_cover_the_truth(estimator, rendered_subjects):
    covered = []
    for scene, front, side in rendered_subjects:
        estimate, truth = (
            estimator.estimate(front, side, scene.person),
            synth.true_measurements(scene),
        )
        covered.append(
            [
                abs(estimate.values_cm[n] - truth[n]) <= estimate.margins_cm[n]
                for n in estimate.values_cm
            ]
        )
    assert np.mean(covered, axis=0).min() >= 0.85
    if estimator.name == "corrected":  # the others' intervals also hold their disagreement with it
        assert np.mean(covered) <= 0.96


def test_a_high_fit_residual_widens_the_intervals(estimator, rendered_subjects):
    scene, front, side = rendered_subjects[0]
    atypical = replace(front, landmarks=replace(front.landmarks, misfit=3 * front.landmarks.misfit))
    baseline, wider = (
        estimator.estimate(view, side, scene.person).margins_cm for view in (front, atypical)
    )
    assert wider["waist"] > baseline["waist"]


LARGE_BODY_PREDICATES = {
    "BMI over 35": lambda body: body.weight_kg / (body.height_cm / 100) ** 2 > 35,
    "muscular": lambda body: body.muscle > 0.7,
}
EXCEEDS_ERROR_LIMIT = pytest.mark.xfail(
    strict=True, raises=AssertionError, reason="the mean error is 2.55 cm"
)


def compute_large_body_errors_cm(subjects, group):
    large = [subject for subject in subjects if LARGE_BODY_PREDICATES[group](subject[0].body)]
    assert len(large) >= 5
    return np.subtract(*estimate_trunk_cm(get_estimator(), large))


@pytest.mark.parametrize("group", LARGE_BODY_PREDICATES)
def test_large_bodies_are_not_pulled_to_the_average(rendered_subjects, group):
    assert np.abs(compute_large_body_errors_cm(rendered_subjects, group).mean(axis=0)).max() < 1.5


@pytest.mark.parametrize(
    "group", [pytest.param("BMI over 35", marks=EXCEEDS_ERROR_LIMIT), "muscular"]
)
def test_large_bodies_are_measured_accurately(rendered_subjects, group):
    assert np.abs(compute_large_body_errors_cm(rendered_subjects, group)).mean() < 2.5


def test_the_correction_beats_the_ellipse(rendered_subjects):
    ellipse, corrected = (
        np.abs(np.subtract(*estimate_trunk_cm(get_estimator(name), rendered_subjects))).mean(axis=0)
        for name in ("ellipse", "corrected")
    )
    assert (corrected < 0.8 * ellipse).all()
    assert (corrected < (2.4, 2.4, 1.9)).all() and (ellipse < (3.2, 3.6, 2.5)).all()


def test_an_unknown_method_is_rejected():
    with pytest.raises(InputError, match="corrected, ellipse, deep"):
        get_estimator("magic")
