"""Release 0.1.0's stored files still open."""

import json
from pathlib import Path

import cv2
import pytest
from click.testing import CliRunner

import anthropometry
from anthropometry.commands import main
from anthropometry.io import read_photo, read_rows
from anthropometry.segmentation import get_segmenter
from anthropometry.segmentation.morphology import iou

ROOT = Path(__file__).parent.parent
RELEASE_DIRECTORY = ROOT / "fixtures" / "release_0_1_0"


@pytest.mark.parametrize("name", ["results.csv", "results.xlsx", "results.json"])
def test_results_open_whole_and_are_sized_by_a_forest(name, tmp_path):
    rows = read_rows(RELEASE_DIRECTORY / name)
    assert [row["waist_cm"] for row in rows] == [74.0, 74.4, 74.8, 79.2, 92.4, 68.5, 80.3, None]
    assert [row["status"] for row in rows].count("review") == 2
    for row, expected_row in zip(
        rows, json.loads((RELEASE_DIRECTORY / "results.json").read_bytes()), strict=True
    ):
        for key, value in expected_row.items():
            if isinstance(value, float):
                assert float(row[key]) == pytest.approx(value, abs=0.02)
            else:
                assert row[key] == (value or None)
    arguments = [
        "size",
        RELEASE_DIRECTORY / name,
        "--chart",
        RELEASE_DIRECTORY / "skirt.npz",
        "-o",
        tmp_path / "sized.csv",
    ]
    CliRunner().invoke(main, list(map(str, arguments)))
    sizes = [row["size"] for row in read_rows(tmp_path / "sized.csv")]
    assert sizes == ["S", "S", "S", "S", "L", "off chart", "M", None]


def test_an_evaluation_has_the_same_keys_and_figures():
    expected = json.loads((RELEASE_DIRECTORY / "evaluation.json").read_bytes())
    actual = anthropometry.evaluate(
        RELEASE_DIRECTORY / "results.csv", RELEASE_DIRECTORY / "tape.csv"
    )
    for study in (expected, actual):
        for groups in study["measurements"].values():
            for statistics in groups.values():
                statistics["ci95"] = sorted(
                    statistics["ci95"]
                )  # their ends depend on the resampling
    assert {key: actual[key] for key in expected} == expected


def measure_stored_pair(**options):
    return anthropometry.measure(
        RELEASE_DIRECTORY / "front.png", RELEASE_DIRECTORY / "side.png", height_cm=169, **options
    )


def test_a_calibration_keeps_its_offsets_and_its_own_measurement_and_is_flagged():
    result = measure_stored_pair(model=RELEASE_DIRECTORY / "calibration.npz")
    shipped = anthropometry.measure(
        RELEASE_DIRECTORY / "front.png", height_cm=169
    )  # fitted on front photos
    assert result.status == "review"
    assert "calibration_outdated" in [flag.code for flag in result.flags]
    for name, offset_cm in {"chest": 0, "waist": 3.958, "hip": 2.131, "thigh": 0.099}.items():
        assert result[name].value_cm - shipped[name].value_cm == pytest.approx(offset_cm, abs=0.01)
        assert (
            result[name].high_cm - result[name].value_cm > 2
        )  # some stored margins are under 1 cm
    assert result["belt"].value_cm == pytest.approx(1.05 * shipped["abdomen"].value_cm, abs=0.01)


@pytest.mark.parametrize(("method", "offset_cm"), [("ellipse", 0), ("deep", 8.313)])
def test_a_calibration_of_another_method_opens(method, offset_cm):
    metadata = {"weight_kg": 63, "sex": "male"}
    result = measure_stored_pair(model=RELEASE_DIRECTORY / f"calibration_{method}.npz", **metadata)
    assert result.method == method
    shift_cm = (
        result["waist"].value_cm - measure_stored_pair(method=method, **metadata)["waist"].value_cm
    )
    assert shift_cm == pytest.approx(offset_cm, abs=0.01)


def test_a_stored_network_gives_the_same_values():
    result = measure_stored_pair(model=RELEASE_DIRECTORY / "network.npz")
    actual_cm = [result[name].value_cm for name in ("chest", "waist", "hip", "thigh")]
    assert actual_cm == pytest.approx([90.85, 78.79, 95.56, 55.87], abs=0.5)


def test_a_stored_segmenter_gives_the_same_mask():
    silhouette = get_segmenter("learned", RELEASE_DIRECTORY / "segmenter.npz").segment(
        read_photo(RELEASE_DIRECTORY / "photo.jpg")
    )
    assert (
        iou(
            silhouette.mask,
            cv2.imread(str(RELEASE_DIRECTORY / "photo_outline.png"), cv2.IMREAD_GRAYSCALE) > 0,
        )
        > 0.97
    )
