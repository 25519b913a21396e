"""The network fallback, strokes, rotated photos and saved masks."""

from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner

import anthropometry
from anthropometry.commands import main
from anthropometry.io.photos import read_photo
from anthropometry.segmentation import Guidance, Pyramid, get_segmenter
from anthropometry.segmentation.auto import is_plain_scene
from anthropometry.segmentation.learned import LearnedSegmenter
from anthropometry.segmentation.morphology import compute_signed_distance_px, iou
from anthropometry.segmentation.network import NetworkSegmenter
from anthropometry.segmentation.orientation import find_likely_rotations
from anthropometry.web.form import apply_strokes


@pytest.fixture(scope="module")
def auto_segmenter():
    return get_segmenter()


def composite_on_colour(colour, view):
    alpha = view.coverage[..., None] / 255
    return (alpha * view.image + (1 - alpha) * colour).astype(np.uint8)


def blur_waist(view):
    y, image = int(view.landmarks_px["waist"][1]), view.image.copy()
    image[y - 70 : y + 70] = cv2.blur(image, (161, 1))[y - 70 : y + 70]
    return image


def test_network_runs_only_above_the_expected_error_rate(auto_segmenter, front):
    capture = read_photo(composite_on_colour(np.array([150, 210, 255]), front))
    silhouette = auto_segmenter.segment(capture)
    assert silhouette.source == "learned"
    assert (silhouette.coverage == get_segmenter("learned").segment(capture).coverage).all()
    assert auto_segmenter.segment(read_photo(blur_waist(front))).source == "network"


def composite_on_stripes(view):
    is_dark = np.arange(view.mask.shape[1])[:, None] // 25 % 2
    return composite_on_colour(np.where(is_dark, (60, 110, 160), (150, 210, 255)), view)


def test_a_plain_scene_needs_a_uniform_background_and_contrast(front):
    plain = composite_on_colour(np.array([150, 210, 255]), front)
    with_skirting_board = np.where(front.mask[..., None], plain, plain // 2)
    with_skirting_board[:600] = plain[:600]
    assert is_plain_scene(Pyramid(plain)) and is_plain_scene(Pyramid(with_skirting_board))
    assert not is_plain_scene(Pyramid(composite_on_stripes(front)))
    assert not is_plain_scene(Pyramid(plain // 8 + 110))


def test_a_cluttered_scene_skips_the_search_by_trees(auto_segmenter, front, monkeypatch):
    monkeypatch.delattr(LearnedSegmenter, "find_candidates")
    silhouette = auto_segmenter.segment(read_photo(composite_on_stripes(front)))
    assert silhouette.source == "network" and iou(silhouette.mask, front.mask) > 0.97


def test_the_learned_segmenter_never_runs_the_network(front, monkeypatch):
    monkeypatch.delattr(NetworkSegmenter, "predict_logits")
    assert get_segmenter("learned").segment(read_photo(blur_waist(front))).source == "learned"


def test_disagreement_increases_uncertainty(auto_segmenter, front):
    capture, learned = read_photo(blur_waist(front)), auto_segmenter.network.learned
    guidance = Guidance(capture, Pyramid(capture.image))
    candidates = learned.find_candidates(guidance)
    logit_map = learned.follow(candidates[0], guidance, slice(-1, None)).belief
    baseline, with_coarse_logits = (
        learned.build_silhouette(capture, guidance, logit_map, candidates, "network", coarse_logits)
        for coarse_logits in (None, candidates[0].belief)
    )
    assert (baseline.coverage == with_coarse_logits.coverage).all()
    assert (with_coarse_logits.doubt >= baseline.doubt).all()
    assert with_coarse_logits.doubt.sum() > baseline.doubt.sum()


def test_blurred_edge_increases_uncertainty(auto_segmenter, front):
    sharp_image = composite_on_colour(np.array([150, 210, 255]), front)
    blurred_image, (_, top, _, height) = sharp_image.copy(), cv2.boundingRect(front.coverage)
    thighs = np.s_[top + 6 * height // 10 : top + 7 * height // 10]
    blurred_image[thighs] = cv2.blur(sharp_image, (height // 20, 1))[thighs]
    sharp_uncertainty, blurred_uncertainty = (
        cv2.resize(auto_segmenter.segment(read_photo(image)).doubt, sharp_image.shape[1::-1])[
            thighs
        ].sum()
        for image in (sharp_image, blurred_image)
    )
    assert blurred_uncertainty > 3 * sharp_uncertainty


@pytest.mark.parametrize("name", ["auto", "learned"])
def test_tight_crop_or_white_padding_preserves_iou(name, demo_directory):
    segmenter, scores = get_segmenter(name), []
    for photo in sorted(demo_directory.glob("p*_front.jpg")):
        image = read_photo(photo).image
        mask = read_photo(demo_directory / "masks" / f"{photo.stem}.png").image[..., 0].copy()
        left, top, width, height = cv2.boundingRect(mask)
        x, y = round(0.04 * width), round(0.04 * height)
        box = np.s_[max(top - y, 0) : top + height + y, max(left - x, 0) : left + width + x]
        padding = ((height // 2, 2 * height), (height, height))
        for variant, truth in [
            (image[box], mask[box]),
            (
                np.pad(image[box], (*padding, (0, 0)), constant_values=255)[::3, ::3],
                np.pad(mask[box], padding)[::3, ::3],
            ),
        ]:
            scores.append(iou(segmenter.segment(read_photo(variant)).mask, truth > 127))
    assert min(scores) > 0.93


@pytest.mark.parametrize("side", [1, -1])
def test_a_stroke_changes_the_outline_near_it_and_nowhere_else(auto_segmenter, front, side):
    capture, hints = read_photo(front.image), np.zeros(front.mask.shape, np.int8)
    x, y = front.landmarks_px["wrist_left"].astype(int)
    hints[y - 4 : y + 4, x - 12 : x + 40] = side
    plain, painted = (
        auto_segmenter.segment(capture),
        auto_segmenter.segment(replace(capture, hints=hints)),
    )
    assert (painted.mask[hints != 0] == (side > 0)).all()
    far = compute_signed_distance_px(hints != 0) < -0.045 * cv2.boundingRect(front.coverage)[3]
    assert (plain.coverage == painted.coverage)[far].all()


@pytest.mark.parametrize(
    "points",
    [
        [[0.268, 0.555], [0.255, 0.585], [0.243, 0.607]],
        [[0.341, 0.45], [0.310, 0.49], [0.286, 0.52]],
        [[0.772, 0.553], [0.773, 0.605]],
    ],
)
def test_a_stroke_on_a_real_photo_joins_the_outline_and_keeps_the_rest(
    auto_segmenter, real_data, points
):
    capture = read_photo(real_data / "indoor" / "images" / "office_front.jpg")
    painted = apply_strokes(capture, f'[{{"person": true, "points": {points}}}]')
    plain, mask = auto_segmenter.segment(capture).mask, auto_segmenter.segment(painted).mask
    _, regions = cv2.connectedComponents(mask.view(np.uint8))
    assert set(regions[painted.hints > 0]) == {np.bincount(regions[plain]).argmax()}
    assert mask[plain].all() and iou(mask, plain) > 0.98


def test_real_arms_before_a_wooden_door_are_kept(auto_segmenter, real_data):
    scores = []
    for photo in sorted((real_data / "door" / "images").iterdir()):
        truth = read_photo(real_data / "door" / "masks" / f"{photo.stem}.png").image[..., 0] > 127
        scores.append(iou(auto_segmenter.segment(read_photo(photo)).mask, truth))
    assert np.mean(scores) >= 0.94 and min(scores) > 0.9


@pytest.mark.parametrize("rotation", [1, 2, 3])
@pytest.mark.parametrize("segmenter", ["auto", "learned"])
def test_rotated_photo_is_restored_to_upright(views, rotation, segmenter):
    photos = [view.image for view in views]
    upright, rotated = (
        anthropometry.measure(
            *(np.rot90(photo, k) for photo in photos), height_cm=170, segmenter=segmenter
        )
        for k in (0, rotation)
    )
    assert rotated.measurements == upright.measurements != {}
    assert "photo_turned" in [flag.code for flag in rotated.flags]


@pytest.mark.parametrize("degrade_image", [blur_waist, lambda view: view.image // 6])
def test_saved_mask_preserves_flags_and_interval_width(views, tmp_path, degrade_image):
    (photos := tmp_path / "photos").mkdir()
    for name, image in {"front": degrade_image(views[0]), "side": views[1].image}.items():
        PIL.Image.fromarray(image).save(photos / f"{name}.png")
    CliRunner().invoke(main, ["segment", str(photos), "-o", str(tmp_path / "masks")])

    def measure_directory(directory):
        return anthropometry.measure(directory / "front.png", directory / "side.png", height_cm=170)

    direct, saved = measure_directory(photos), measure_directory(tmp_path / "masks")
    assert saved.flags == direct.flags
    assert (saved.status, saved.segmenter) == ("review", direct.segmenter)
    raw_masks = [
        np.asarray(PIL.Image.open(tmp_path / "masks" / f"{n}.png")) for n in ("front", "side")
    ]
    without_chunk = anthropometry.measure(*raw_masks, height_cm=170)

    def get_interval_width_cm(result):
        return result["waist"].high_cm - result["waist"].low_cm

    # The watermark does not hold the clothes' colours.
    assert [*without_chunk.flags] == [f for f in direct.flags if f.code != "different_clothes"]
    for result in saved, without_chunk:
        assert get_interval_width_cm(result) == pytest.approx(
            get_interval_width_cm(direct), rel=0.02
        )


def test_only_likely_rotations_are_returned(front):
    assert find_likely_rotations(front.image) == []
    assert [4 - k in find_likely_rotations(np.rot90(front.image, k).copy()) for k in (1, 2, 3)] == [
        True
    ] * 3


def test_edited_mask_discards_its_metadata(front, tmp_path):
    PIL.Image.fromarray(front.image).save(tmp_path / "a.jpg")
    CliRunner().invoke(main, ["segment", str(tmp_path / "a.jpg"), "-o", str(tmp_path / "masks")])
    path = tmp_path / "masks" / "a.png"
    assert read_photo(path).mask_metadata.doubt.max() > 0
    image, png_info = PIL.Image.open(path), PIL.PngImagePlugin.PngInfo()
    png_info.add_text("anthropometry", image.info["anthropometry"], zip=True)
    image.paste(255, (290, 380, 380, 400))
    image.save(path, pnginfo=png_info)
    assert read_photo(path).mask_metadata is None


def test_a_painted_part_just_off_the_body_is_joined_to_it(auto_segmenter, front):
    hints, y = np.zeros(front.mask.shape, np.int8), int(front.landmarks_px["knee_left"][1])
    x = np.flatnonzero(front.mask[y]).max() + 36
    hints[y - 3 : y + 3, x : x + 6] = 1
    mask = auto_segmenter.segment(replace(read_photo(front.image), hints=hints)).mask
    assert mask[y, x] and cv2.connectedComponents(mask.view(np.uint8))[0] == 2
