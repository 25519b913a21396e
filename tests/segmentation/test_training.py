import zipfile

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from anthropometry.commands import main
from anthropometry.io.photos import read_photo
from anthropometry.learning.boosted_trees import BoostedTrees, BoostingSamples, train_booster
from anthropometry.segmentation import get_segmenter
from anthropometry.segmentation.morphology import iou
from anthropometry.segmentation.trees import extract_probe_features

pytest.importorskip("lightgbm")


def test_probes_read_offsets_and_differences():
    plane = np.arange(12, dtype=np.uint8).reshape(3, 4) * 20
    probes = np.int16([[1, 1, 0, 0], [1, 0, -1, 1], [1, -9, 9, 0]])
    features = extract_probe_features([0 * plane, plane], probes, np.array([5, 3]))
    assert features.T.tolist() == [[120, 48, 160], [60, 128, 160]]


def test_tree_logits_match_lightgbm():
    rng = np.random.default_rng(0)
    features = np.tile(rng.integers(0, 256, (8, 5000), dtype=np.uint8), (10, 1))
    truth = ((features[0] > 100) & (features[3] > features[5])).astype(float)
    samples = BoostingSamples(features, truth, np.zeros(5000), np.ones(5000))
    booster = train_booster(samples, np.s_[:], np.s_[:], round_count=20, learning_rate=0.3)
    logits = BoostedTrees.from_booster(booster).predict_logits(features)
    assert logits == pytest.approx(booster.predict(features.T, raw_score=True), abs=0.01)
    assert np.mean((logits > 0) == truth) > 0.95


def test_a_small_refit_finds_a_person(tmp_path, views, front):
    with zipfile.ZipFile(tmp_path / "people.zip", "w") as archive:
        for index, view in enumerate(views[::-1]):
            archive.writestr(f"images/{index}.jpg", cv2.imencode(".jpg", view.image[..., ::-1])[1])
            archive.writestr(f"masks/{index}.png", cv2.imencode(".png", view.coverage)[1])
    (tmp_path / "rooms").mkdir()
    cv2.imwrite(str(tmp_path / "rooms" / "room.jpg"), cv2.resize(front.empty_room, (1024, 512)))
    paths = [tmp_path / "people.zip", tmp_path / "rooms", "-o", tmp_path / "mine.npz"]
    result = CliRunner().invoke(main, ["train", "segmenter", *map(str, paths), "--scenes", "10"])
    assert result.exit_code == 0, result.output
    mask = get_segmenter("learned", tmp_path / "mine.npz").segment(read_photo(front.image)).mask
    assert iou(mask, front.mask) > 0.8
