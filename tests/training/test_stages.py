"""Each stage that fits a shipped model runs on a small sample, into a temporary directory."""

import cv2
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from anthropometry import camera, synth
from anthropometry.commands import main
from anthropometry.core.measurements import MEASUREMENTS
from anthropometry.core.silhouette import Silhouette
from anthropometry.estimators.corrected import CorrectedEstimator
from anthropometry.estimators.outline_risk import OUTLINE_FILE
from anthropometry.landmarks import analyse, load_templates
from anthropometry.learning.kernel_ridge import KernelRidge
from anthropometry.models import SHIPPED_MODEL_DIRECTORY, load_model, using_models
from anthropometry.training import bodym
from anthropometry.training.rendered import build_mask_capture


def run_train_command(*arguments):
    result = CliRunner().invoke(main, ["train", *map(str, arguments), "--jobs", "1"])
    assert result.exit_code == 0, result.output


def test_camera(tmp_path):
    run_train_command("camera", "-n", 40, "-o", tmp_path)
    truths = [synth.render_silhouettes(synth.everyday_scene(1, i), 480)[0] for i in range(12)]
    with using_models(tmp_path):
        pitches_deg = [camera.fuse(truth.coverage).pitch_deg for truth in truths]
    assert np.corrcoef(pitches_deg, [truth.pitch_deg for truth in truths])[0, 1] > 0.7


def test_landmarks(tmp_path):
    run_train_command("landmarks", "-n", 15, "-o", tmp_path)
    assert load_templates(tmp_path / "templates.npz").is_front.sum() == 15
    refinement = KernelRidge.from_arrays(
        load_model(tmp_path / "landmarks.npz", "landmarks").arrays, "side"
    )
    assert np.abs(refinement.predict(refinement.mean)).max() < 0.1


def test_corrected(tmp_path):
    run_train_command("corrected", "-n", 60, "-o", tmp_path)
    scene = synth.sample_scene(103, 1000, follows_guide=True)
    front, side = (
        analyse(
            build_mask_capture(view.coverage), Silhouette(view.coverage), scene.person.height_cm
        )
        for view in synth.render_silhouettes(scene)
    )
    truth_cm = synth.true_measurements(scene)
    with using_models(tmp_path):
        values_cm = CorrectedEstimator().estimate(front, side, scene.person).values_cm
    errors = [values_cm[name] / truth_cm[name] - 1 for name in MEASUREMENTS]
    assert np.abs(errors).mean() < 0.05


def test_outline(tmp_path):
    run_train_command("outline", "-n", 12, "-o", tmp_path)
    fitted, shipped = (
        load_model(path, "outline").arrays
        for path in (tmp_path / "outline.npz", SHIPPED_MODEL_DIRECTORY / OUTLINE_FILE)
    )
    assert fitted.keys() == shipped.keys()
    for name in (name for name in shipped if not name.endswith(("centres", "heights"))):
        assert fitted[name].shape[:1] == shipped[name].shape[:1]  # one kernel centre per person
    assert fitted["front.trunk.mean"] == pytest.approx(shipped["front.trunk.mean"], abs=0.04)


def test_intervals_follow_the_errors_in_a_directory_with_bodym_layout(tmp_path):
    rng, rows = np.random.default_rng(0), []
    for index in range(40):
        scene = synth.sample_scene(10, index, follows_guide=True)
        for view, truth in zip(
            ("mask", "mask_left"), synth.render_silhouettes(scene, 640), strict=True
        ):
            (tmp_path / view).mkdir(exist_ok=True)
            cv2.imwrite(str(tmp_path / view / f"{index}.png"), truth.mask * np.uint8(255))
        row = {
            bodym_name: synth.true_measurements(scene)[name]
            for bodym_name, name in bodym.MEASUREMENT_NAME_MAP.items()
        }
        row |= {"hip": row["hip"] * rng.normal(1, 0.1), "chest": row["chest"] + 10}
        rows.append(
            row
            | {
                "subject_id": index,
                "photo_id": index,
                "gender": scene.person.sex,
                **vars(scene.person),
            }
        )
    table = pd.DataFrame(rows)
    table[["subject_id", "photo_id"]].to_csv(tmp_path / "subject_to_photo_map.csv", index=False)
    table[["subject_id", "gender", "height_cm", "weight_kg"]].to_csv(
        tmp_path / "hwg_metadata.csv", index=False
    )
    table[["subject_id", *bodym.MEASUREMENT_NAME_MAP]].to_csv(
        tmp_path / "measurements.csv", index=False
    )

    run_train_command("intervals", tmp_path, "-o", tmp_path)
    relative_stds = load_model(tmp_path / "margins.npz", "margins").settings["real_errors"]
    assert set(relative_stds) >= set(MEASUREMENTS)
    assert (
        relative_stds["chest"] < 0.02 < 0.055 < relative_stds["hip"]
    )  # scatter counts, and an offset does not
