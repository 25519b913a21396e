"""The contract that every landmark finder satisfies, and how the pipeline uses one."""

import shutil
from dataclasses import dataclass

import numpy as np
import pytest

import anthropometry
from anthropometry import InputError, synth
from anthropometry.core import LANDMARKS
from anthropometry.io import read_photo
from anthropometry.landmarks import IcpLandmarkFinder, analyse
from anthropometry.segmentation import ready_silhouette


@dataclass
class FixedFinder:
    points_px: object

    def find_landmarks(self, view):
        return self.points_px


class LowerWaistFinder:
    def find_landmarks(self, view):
        return {"waist": view.landmarks["hip"]}


def register_by_centroids(source, target):
    return np.column_stack([np.eye(2), target.mean(axis=0) - source.mean(axis=0)])


FINDERS = {
    "shipped": IcpLandmarkFinder(),
    "unrefined": IcpLandmarkFinder(refine=False),
    "custom registration": IcpLandmarkFinder(register_by_centroids),
}


def analyse_mask(coverage, finder=None):
    capture = read_photo(coverage)
    return analyse(capture, ready_silhouette(capture), 170, landmark_finder=finder)


def stack_landmarks(landmarks):
    return np.array([landmarks[name] for name in LANDMARKS])


@pytest.fixture(scope="module")
def renderings():
    return synth.render_silhouettes(synth.sample_scene(7, 0, follows_guide=True), 480)


@pytest.fixture(scope="module", params=["front", "side", "mirrored front", "mirrored side"])
def coverage(request, renderings):
    pixels = renderings["side" in request.param].coverage
    return np.ascontiguousarray(pixels[:, ::-1]) if "mirrored" in request.param else pixels


@pytest.mark.parametrize("finder", FINDERS.values(), ids=FINDERS)
def test_finder_returns_deterministic_photo_coordinates_near_the_truth(finder, renderings):
    for truth in renderings:
        view = analyse_mask(truth.coverage)
        original = stack_landmarks(view.landmarks)
        points = stack_landmarks(finder.find_landmarks(view))
        errors_px = np.linalg.norm(points - stack_landmarks(truth.landmarks_px), axis=1)
        assert errors_px.mean() < 0.04 * view.height_px
        assert (points == stack_landmarks(finder.find_landmarks(view))).all()
        assert (original == stack_landmarks(view.landmarks)).all()


@pytest.mark.parametrize("finder", [IcpLandmarkFinder(), FixedFinder({})], ids=["shipped", "empty"])
def test_equivalent_finder_reproduces_the_default_view(finder, coverage):
    expected, actual = analyse_mask(coverage), analyse_mask(coverage, finder)
    assert stack_landmarks(actual.landmarks) == pytest.approx(stack_landmarks(expected.landmarks))
    assert actual.profile.to_vector() == pytest.approx(expected.profile.to_vector(), abs=1e-4)


def test_custom_registration_moves_the_landmarks(coverage):
    default = stack_landmarks(analyse_mask(coverage).landmarks)
    custom = stack_landmarks(analyse_mask(coverage, FINDERS["custom registration"]).landmarks)
    assert np.abs(custom - default).max() > 1


def test_returned_point_replaces_only_the_landmark_of_that_name(coverage):
    default = analyse_mask(coverage).landmarks
    point_px = default["elbow_left"] + (3, 9)
    actual = analyse_mask(coverage, FixedFinder({"elbow_left": tuple(point_px)})).landmarks
    assert actual["elbow_left"] == pytest.approx(point_px)
    assert actual["elbow_right"] == pytest.approx(default["elbow_right"])


def test_skull_and_soles_set_the_scale(renderings):
    default = analyse_mask(renderings[0].coverage)
    finder = FixedFinder({"head_top": default.landmarks["head_top"] + (0, 40)})
    view = analyse_mask(renderings[0].coverage, finder)
    assert view.height_px == pytest.approx(default.height_px - 40, abs=8)


def test_measure_and_measure_folder_use_the_finder(rendered_silhouettes, tmp_path):
    directory = shutil.copytree(rendered_silhouettes, tmp_path / "photos")
    options = {"method": "ellipse", "landmark_finder": LowerWaistFinder()}
    result = anthropometry.measure(directory / "p001_front.png", height_cm=170, **options)
    assert result.front.chord_cm("waist") == pytest.approx(result.front.chord_cm("hip"))
    table = anthropometry.measure_folder(directory, jobs=1, **options)
    assert table.waist_cm.tolist() == pytest.approx(table.hip_cm.tolist(), rel=0.01)


@pytest.mark.parametrize(
    ("finder", "cause"),
    [
        ("icp", "an object with find_landmarks"),
        (LowerWaistFinder, "an object with find_landmarks"),
        (FixedFinder(np.zeros((32, 2))), "expected a dict"),
        (FixedFinder({"navel": (1, 2)}), "'navel'"),
        (FixedFinder({"waist": (1, np.nan)}), "finite"),
        (FixedFinder({"waist": (1, 2, 3)}), "finite"),
        (FixedFinder({"waist": None}), "finite"),
    ],
)
def test_invalid_finder_raises_input_error(finder, cause, renderings):
    with pytest.raises(InputError, match=cause):
        anthropometry.measure(renderings[0].coverage, height_cm=170, landmark_finder=finder)


def test_head_below_the_feet_gives_a_failed_result(renderings):
    class InvertedFinder:
        def find_landmarks(self, view):
            return {"head_top": view.landmarks["sole_left"] + (0, 30)}

    result = anthropometry.measure(
        renderings[0].coverage, height_cm=170, landmark_finder=InvertedFinder()
    )
    assert result.status == "failed" and "head_top" in result.message
