import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from anthropometry import synth
from anthropometry.commands import main
from anthropometry.core.measurements import MEASUREMENTS
from anthropometry.io.photos import read_photo
from anthropometry.io.tables.truth import read_truth
from anthropometry.pairing.matching import pair_directory


def run_synth(directory, *options):
    return CliRunner().invoke(
        main, ["synth", str(directory), "--pixels", "240", *map(str, options)]
    )


def read_files(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*.*")}


def test_the_output_pairs_with_its_roster_and_contains_the_ground_truth(tmp_path):
    assert run_synth(tmp_path, "-n", 2, "--seed", 5).exit_code == 0
    pairing, truth = pair_directory(tmp_path), read_truth(tmp_path / "tape.csv")
    assert [len(record.photos) for record in pairing.records] == [
        2,
        2,
    ] and not pairing.unmatched_messages
    assert truth.names == MEASUREMENTS
    scene, record = synth.sample_scene(5, 1), pairing.records[1]
    front, _ = synth.render_silhouettes(scene, 240)
    assert record.entry.person == scene.person
    hip_cm = truth.find_row({"id": record.entry.id})["hip_cm"]
    assert hip_cm == pytest.approx(synth.true_measurements(scene)["hip"], abs=0.05)
    assert read_photo(record.front).focal_px == pytest.approx(front.focal_px, rel=0.03)
    mask = cv2.imread(str(tmp_path / "masks" / "p002_front.png"), cv2.IMREAD_UNCHANGED)
    assert np.array_equal(mask, front.mask * 255)


def test_the_same_seed_gives_the_same_files_with_any_number_of_processes(tmp_path):
    run_synth(tmp_path / "a", "-n", 2, "--jobs", 1)
    run_synth(tmp_path / "b", "-n", 2, "--jobs", 2)
    assert len(read_files(tmp_path / "a")) == 15
    assert read_files(tmp_path / "a") == read_files(tmp_path / "b")


def test_silhouettes_are_read_as_cutouts(tmp_path):
    run_synth(tmp_path, "-n", 1, "--silhouettes", "--held-out")
    assert read_photo(tmp_path / "p001_side.png").cutout is not None


def test_a_non_empty_directory_is_not_modified(tmp_path):
    (tmp_path / "roster.csv").write_bytes(b"mine")
    result = run_synth(tmp_path, "-n", 1)
    assert result.exit_code == 2 and "not empty" in result.output
    assert list(read_files(tmp_path).values()) == [b"mine"]


@pytest.mark.parametrize("options", [("-n", 601), ("-n", 1, "--seed", 2), ("-n", 1, "--guide")])
def test_the_test_set_cannot_be_varied(tmp_path, options):
    result = run_synth(tmp_path, "--held-out", *options)
    assert result.exit_code == 2 and "fixed" in result.output


@pytest.mark.parametrize("name, cause", [("a.txt", "no pictures"), ("a.jpg", "a.jpg is not a")])
def test_unusable_backgrounds_are_named(tmp_path, name, cause):
    (tmp_path / name).write_bytes(b"text")
    result = run_synth(tmp_path / "out", "-n", 1, "--pictures", tmp_path)
    assert result.exit_code == 2 and cause in result.output
