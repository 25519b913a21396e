import errno
import os
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

import anthropometry
from anthropometry.batch.cache import ResultCache, compute_options_digest
from anthropometry.batch.run import Batch
from anthropometry.io.tables.results import read_rows
from anthropometry.io.tables.writing import write_rows
from anthropometry.pairing.matching import pair_directory
from anthropometry.pipeline import Options, load_components

DEFAULT_BATCH = Batch(jobs=1)


def run_batch(directory, batch=DEFAULT_BATCH):
    return batch.measure(pair_directory(directory).records, ResultCache(directory / "roster.csv"))


def get_remeasured_ids(directory, batch=DEFAULT_BATCH):
    return [result.row["id"] for result in run_batch(directory, batch) if not result.is_resumed]


def test_a_rerun_gives_the_same_rows_without_measuring(silhouette_directory):
    first, second = run_batch(silhouette_directory), run_batch(silhouette_directory)
    assert all(result.row["chest_cm"] and not result.is_resumed for result in first)
    assert all(result.is_resumed for result in second)
    assert [result.row for result in second] == [result.row for result in first]


def test_only_what_changed_is_measured_again(silhouette_directory):
    run_batch(silhouette_directory)
    (silhouette_directory / "p004_front.png").touch()
    with (silhouette_directory / "p001_side.png").open("ab") as photo:
        photo.write(b"\0")
    assert get_remeasured_ids(silhouette_directory) == ["p001"]

    roster = read_rows(silhouette_directory / "roster.csv")
    roster[1]["height_cm"] += 1
    write_rows(roster[::-1], silhouette_directory / "roster.csv")
    assert get_remeasured_ids(silhouette_directory) == ["p002"]

    shutil.copy(
        silhouette_directory / "p003_front.png", silhouette_directory / "p003_front.hint.png"
    )
    (silhouette_directory / ".anthropometry" / "people" / "p004.json").write_text(
        '{"version": 1, "ke'
    )
    assert get_remeasured_ids(silhouette_directory) == ["p004", "p003"]
    assert (
        len(get_remeasured_ids(silhouette_directory, Batch(Options(method="ellipse"), jobs=1))) == 4
    )


def test_a_changed_file_of_an_option_measures_everyone_again(silhouette_directory, tmp_path):
    background_path = Path(
        shutil.copy(silhouette_directory / "p001_side.png", tmp_path / "room.png")
    )
    batch = Batch(Options(background=background_path), jobs=1)
    run_batch(silhouette_directory, batch)
    assert get_remeasured_ids(silhouette_directory, batch) == []
    shutil.copy(silhouette_directory / "p002_side.png", background_path)
    assert len(get_remeasured_ids(silhouette_directory, batch)) == 4


def test_other_code_or_models_measure_everyone_again(silhouette_directory, monkeypatch):
    run_batch(silhouette_directory)
    monkeypatch.setattr("anthropometry.batch.cache.compute_program_digest", lambda: "another")
    assert len(get_remeasured_ids(silhouette_directory)) == 4


def test_a_directory_digest_detects_a_change_with_equal_size_and_mtime(tmp_path):
    digests = set()
    for content in (b"old", b"new"):
        (tmp_path / "model.npz").write_bytes(content)
        os.utime(tmp_path / "model.npz", (0, 0))
        digests.add(compute_options_digest(Options(model=tmp_path)))
    assert len(digests) == 2


def test_erasing_a_person_removes_the_cache_entry(silhouette_directory):
    run_batch(silhouette_directory)
    for photo in silhouette_directory.glob("p002_*"):
        photo.unlink()
    run_batch(silhouette_directory)
    state = [
        file for file in (silhouette_directory / ".anthropometry").rglob("*") if file.is_file()
    ]
    assert sorted(file.name for file in state) == ["p001.json", "p003.json", "p004.json"]


def test_erasing_a_person_from_a_copied_directory_removes_the_cache_entry(
    silhouette_directory, tmp_path
):
    run_batch(silhouette_directory)
    copy = shutil.copytree(silhouette_directory, tmp_path / "copy")
    for photo in copy.glob("p002_*"):
        photo.unlink()
    write_rows(
        [row for row in read_rows(copy / "roster.csv") if row["id"] != "p002"], copy / "roster.csv"
    )
    assert get_remeasured_ids(copy) == []
    assert not list(copy.glob(".anthropometry/**/p002*"))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_the_cache_is_beside_the_roster_and_owner_only(silhouette_directory, tmp_path):
    anthropometry.measure_folder(silhouette_directory, jobs=1)
    (roster_directory := tmp_path / "office").mkdir()
    staff = (silhouette_directory / "roster.csv").rename(roster_directory / "staff.csv")
    (roster_directory / "guests.csv").write_text("id,height\np001,150\n")
    for roster in (staff, roster_directory / "guests.csv"):
        anthropometry.measure_folder(silhouette_directory, roster, jobs=1)
    assert not list(silhouette_directory.rglob("*.json"))
    state = list(roster_directory.glob(".anthropometry/*/*.json"))
    assert len(state) == 4 + 1
    assert not any(path.stat().st_mode & 0o077 for file in state for path in (file, file.parent))


def test_a_full_disk_keeps_cached_entries_and_does_not_stop_the_run(
    silhouette_directory, monkeypatch, caplog
):
    write_text = Path.write_text

    def write_to_full_disk(path, text, **options):
        if "p001" not in path.name:
            write_text(path, text[:20], **options)
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_text(path, text, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", write_to_full_disk)
        assert all(result.row["chest_cm"] for result in run_batch(silhouette_directory))
    assert caplog.text.count("No space left") == 1
    assert get_remeasured_ids(silhouette_directory) == ["p002", "p003", "p004"]


@dataclass(frozen=True)
class CrashingEstimator:
    """An estimator that kills its process for `fatal_cm`, and raises for `buggy_cm`."""

    fatal_cm: float
    buggy_cm: float
    name = "fragile"

    def estimate(self, front, side, person):
        if person.height_cm == self.fatal_cm:
            os._exit(1)
        assert person.height_cm != self.buggy_cm
        estimate = load_components(Options()).estimator.estimate(front, side, person)
        return replace(estimate, values_cm=estimate.values_cm | {"sleeve": 60})


def test_a_crash_fails_one_row_and_is_tried_again(silhouette_directory):
    heights = [row["height_cm"] for row in read_rows(silhouette_directory / "roster.csv")]
    batch = Batch(Options(method=CrashingEstimator(heights[0], heights[2])), jobs=2)
    rows = [result.row for result in run_batch(silhouette_directory, batch)]
    assert ["crashed" in (row["flags"] or "") for row in rows] == [True, False, True, False]
    assert (rows[1]["sleeve_cm"], rows[1]["sleeve_low_cm"]) == (60, None)
    cached_ids = sorted(
        file.stem for file in (silhouette_directory / ".anthropometry" / "people").iterdir()
    )
    assert cached_ids == ["p002", "p004"]


def test_measure_folder_gives_a_dataframe_in_roster_order(silhouette_directory, caplog):
    (silhouette_directory / "p002_front.png").rename(silhouette_directory / "stranger_front.png")
    table = anthropometry.measure_folder(
        str(silhouette_directory), units="in", keep="fit", chart="en13402"
    )
    assert list(table["id"]) == ["p001", "p002", "p003", "p004"]
    assert list(table["basis"]) == ["front+side", "roster", "front+side", "front+side"]
    assert table["chest_in"].notna().all() and "no_front_photo" in table["flags"][1]
    assert table["age"].dtype == float and table["fit"].notna().all()
    assert "stranger_front.png" in caplog.text
    true_chest_cm = read_rows(silhouette_directory / "tape.csv")[0]["chest_cm"]
    assert table["chest_in"][0] == pytest.approx(true_chest_cm / 2.54, rel=0.1)
