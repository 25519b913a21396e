from dataclasses import replace

import cv2
import numpy as np
import pytest

from anthropometry import synth
from anthropometry.io.photos import read_photo
from anthropometry.segmentation import get_segmenter
from anthropometry.segmentation.morphology import compute_signed_distance_px, iou


@pytest.fixture(scope="module")
def segment():
    segmenter = get_segmenter()
    return lambda image, **overrides: segmenter.segment(replace(read_photo(image), **overrides))


def composite_person(background, view, scale, x_px, y_px):
    """Composite the person of `view`, scaled and translated, on `background`."""
    transform, size = np.array([[scale, 0, x_px], [0, scale, y_px]], float), background.shape[1::-1]
    alpha = cv2.warpAffine(view.coverage, transform, size)[..., None] / 255
    image = alpha * cv2.warpAffine(view.image, transform, size) + (1 - alpha) * background
    return image.astype(np.uint8), alpha[..., 0] > 0.5


@pytest.fixture(scope="module")
def wide_room(front):
    return cv2.resize(front.empty_room, (1100, 800))


def test_it_outlines_people_in_rooms(segment):
    scenes = [synth.sample_scene(405, index, follows_guide=True) for index in range(24)]
    views = [view for scene in scenes for view in synth.render_photos(scene, 640)]
    assert np.mean([iou(segment(view.image).mask, view.mask) for view in views]) > 0.95


def test_the_edge_is_true_to_a_fraction_of_a_pixel(segment, views):
    for view in views:
        near = np.abs(compute_signed_distance_px(view.mask)) < 4
        error = (segment(view.image).coverage / 255 - view.coverage / 255) * near
        width_errors_px = error.sum(axis=1)[view.mask.any(axis=1)]
        assert abs(np.median(width_errors_px)) < 0.3
        assert np.median(np.abs(width_errors_px)) < 0.6


@pytest.mark.parametrize(("zoom", "x_px", "y_px"), [(0.48, 750, 300), (1.17, -30, -70)])
def test_the_person_may_be_small_or_large_and_off_centre(
    segment, views, wide_room, zoom, x_px, y_px
):
    for view in views:
        image, truth = composite_person(wide_room, view, zoom, x_px, y_px)
        assert iou(segment(image).mask, truth) > 0.92


def test_an_empty_room_gives_an_empty_silhouette(segment, front):
    assert not segment(front.empty_room).mask.any()
    assert not segment(np.full((600, 400, 3), 128, np.uint8)).mask.any()


@pytest.fixture(scope="module")
def two_people(front, wide_room):
    image, large = composite_person(wide_room, front, 1, 0, 0)
    image, small = composite_person(image, front, 0.8, 560, 100)
    return image, large, small


def test_a_second_person_is_reported(segment, two_people):
    image, large, small = two_people
    silhouette = segment(image)
    truth = max(large, small, key=lambda mask: iou(silhouette.mask, mask))
    assert iou(silhouette.mask, truth) > 0.93
    assert silhouette.second_person == pytest.approx(0.64 if truth is large else 1 / 0.64, rel=0.15)


@pytest.mark.parametrize("selected_index", [0, 1])
def test_strokes_choose_between_two_people(segment, two_people, selected_index):
    image, *people = two_people
    hints = np.zeros(image.shape[:2], np.int8)
    for index, person in enumerate(people):
        y, x = np.median(np.nonzero(person), axis=1).astype(int)
        hints[y - 100 : y, x - 5 : x + 5] = 1 if index == selected_index else -1
    silhouette = segment(image, hints=hints)
    assert iou(silhouette.mask, people[selected_index]) > 0.93
    assert silhouette.second_person == 0


@pytest.fixture(scope="module")
def chair_scene(front):
    """A background and a photo with a trunk-coloured object just behind the person's hip."""
    x, y = front.landmarks_px["hip"].astype(int)
    room = front.empty_room.copy()
    cv2.ellipse(room, (x + 45, y), (50, 75), 0, 0, 360, (front.image[y, x] * 0.8).tolist(), -1)
    return room, composite_person(room, front, 1, 0, 0)[0]


def test_uncertainty_is_high_where_the_outline_is_blurred(segment, front):
    y = int(front.landmarks_px["waist"][1])
    blurred = front.image.copy()
    blurred[y - 40 : y + 40] = cv2.blur(blurred, (121, 1))[y - 40 : y + 40]
    sharp_uncertainty, blurred_uncertainty = (
        cv2.resize(segment(image).doubt, (600, 800)) for image in (front.image, blurred)
    )
    assert blurred_uncertainty[y - 30 : y + 30].sum() > 4 * sharp_uncertainty[y - 30 : y + 30].sum()


@pytest.fixture(scope="module")
def shifted_background(chair_scene):
    """The empty room, after the camera has moved and the exposure has changed."""
    transform = cv2.getRotationMatrix2D((0, 0), 0.6, 1) + np.array([[0, 0, 7], [0, 0, -5]])
    darker_room = cv2.convertScaleAbs(chair_scene[0], alpha=0.85)
    return cv2.warpAffine(darker_room, transform, (600, 800), borderMode=1)


def test_the_mask_is_accurate_with_a_shifted_background(
    segment, front, chair_scene, shifted_background
):
    assert iou(segment(chair_scene[1], background=shifted_background).mask, front.mask) > 0.97


NETWORK_IGNORES_BACKGROUND = pytest.mark.xfail(
    strict=True, raises=AssertionError, reason="the background is not an input of the network"
)


@pytest.mark.parametrize(
    "name", ["learned", pytest.param("network", marks=NETWORK_IGNORES_BACKGROUND)]
)
def test_a_shifted_background_halves_the_uncertainty(name, front, chair_scene, shifted_background):
    """`auto` is not tested, because this photo lies at its threshold between these two."""
    room, image = chair_scene
    chair_mask = cv2.absdiff(room, front.empty_room).any(axis=2)

    def compute_uncertainty(background):
        silhouette = get_segmenter(name).segment(replace(read_photo(image), background=background))
        return cv2.resize(silhouette.doubt, (600, 800))[chair_mask].sum()

    assert compute_uncertainty(shifted_background) < compute_uncertainty(None) / 2


def test_a_background_of_another_room_changes_nothing(segment, front):
    other = cv2.resize(np.random.default_rng(0).integers(0, 256, (8, 6, 3), np.uint8), (600, 800))
    assert (segment(front.image, background=other).coverage == segment(front.image).coverage).all()


def test_the_real_indoor_outlines_are_right(segment, real_data):
    photos = sorted((real_data / "indoor" / "images").iterdir())
    assert photos
    for photo in photos:
        truth = read_photo(real_data / "indoor" / "masks" / f"{photo.stem}.png").image[..., 0] > 127
        assert iou(segment(photo).mask, truth) > 0.93, photo.name
