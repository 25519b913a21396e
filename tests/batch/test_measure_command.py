import csv
import io
import shutil
import signal
import subprocess
import sys
import time

import pytest
import trimesh
from click.testing import CliRunner

from anthropometry.commands import main
from anthropometry.io.tables.results import read_rows
from anthropometry.io.tables.writing import write_rows


def run_measure(*arguments):
    return CliRunner().invoke(main, ["measure", *map(str, arguments)], catch_exceptions=False)


def parse_rows(run):
    return list(csv.DictReader(io.StringIO(run.stdout)))


def test_a_rendered_directory_is_measured_without_warnings(silhouette_directory, caplog):
    run = run_measure(silhouette_directory)
    rows = parse_rows(run)
    assert run.exit_code == 0 and not caplog.text
    assert list(rows[0])[:5] == ["id", "status", "message", "flags", "size"]
    assert list(rows[0])[-6:] == ["front", "side", "method", "model", "segmenter", "version"]
    assert "fit" not in rows[0]
    for row, tape in zip(rows, read_rows(silhouette_directory / "tape.csv"), strict=True):
        assert float(row["hip_low_cm"]) < float(row["hip_cm"]) < float(row["hip_high_cm"])
        assert float(row["hip_cm"]) == pytest.approx(tape["hip_cm"], rel=0.1)


def test_the_results_are_the_same_for_any_number_of_jobs(silhouette_directory):
    serial_output = run_measure(silhouette_directory, "--jobs", 1).stdout
    shutil.rmtree(silhouette_directory / ".anthropometry")
    assert run_measure(silhouette_directory, "--jobs", 2).stdout == serial_output


def test_one_pair_matches_its_batch_row(silhouette_directory):
    expected = parse_rows(run_measure(silhouette_directory))[0]
    photos = silhouette_directory / "p001_front.png", silhouette_directory / "p001_side.png"
    height = f"{float(expected['height_cm']) / 100} m".replace(".", ",")
    options = ["--height", height, "--weight", expected["weight_kg"], "--sex", expected["sex"]]
    [row] = parse_rows(run_measure(*photos, *options))
    assert row == expected | {"front": str(photos[0]), "side": str(photos[1])}


def test_tape_values_are_the_same_from_options_and_from_the_roster(silhouette_directory):
    (silhouette_directory / "roster.csv").write_text(
        "id,height,Waist (cm),hip_in,neck_cm\np001,170,84,40,\n"
    )
    [expected] = parse_rows(run_measure(silhouette_directory))
    photos = silhouette_directory / "p001_front.png", silhouette_directory / "p001_side.png"
    [row] = parse_rows(
        run_measure(*photos, "--height", 170, "--tape", "waist=84", "--tape", "hip=40in")
    )
    assert (row["waist_tape_cm"], row["hip_tape_cm"]) == ("84.0", "101.6")
    assert all(row[name] == expected[name] for name in row if name.endswith("_cm"))


def test_unnamed_photos_in_either_order_and_a_front_alone(silhouette_directory):
    expected = parse_rows(run_measure(silhouette_directory))
    (silhouette_directory / "p001").mkdir()
    (silhouette_directory / "p001_side.png").rename(silhouette_directory / "p001" / "a.png")
    (silhouette_directory / "p001_front.png").rename(silhouette_directory / "p001" / "b.png")
    (silhouette_directory / "p002_side.png").unlink()
    swapped, front_only = parse_rows(run_measure(silhouette_directory))[:2]
    assert (swapped["front"], swapped["side"]) == ("p001/b.png", "p001/a.png")
    assert swapped["waist_cm"] == expected[0]["waist_cm"]
    assert front_only["waist_cm"] and not front_only["side"]


def test_bad_files_are_left_out_of_their_own_rows(silhouette_directory, tmp_path):
    roster = read_rows(silhouette_directory / "roster.csv")
    roster[0]["weight_kg"] = None
    write_rows(roster, silhouette_directory / "roster.csv")
    (silhouette_directory / "p001_front.png").write_bytes(b"")
    (silhouette_directory / "p002_front.png").write_bytes(b"")
    (silhouette_directory / "p003_side.png").write_text("no picture")
    run = run_measure(silhouette_directory, "-o", tmp_path / "out" / "results.xlsx")
    rows = read_rows(tmp_path / "out" / "results.xlsx")
    assert (run.exit_code, run.stdout) == (1, "")
    assert [row["status"] for row in rows] == ["failed", "review", "review", "ok"]
    assert [row["basis"] for row in rows] == [None, "roster", "front", "front+side"]
    assert [row["chest_cm"] is None for row in rows] == [True, False, False, False]
    assert "p001_front.png is empty" in rows[0]["message"] and "is empty" in run.stderr
    assert "p002_front.png is empty" in rows[1]["message"]


def test_size_agrees_with_measure_and_the_rosters_values_win(silhouette_directory, tmp_path):
    roster = read_rows(silhouette_directory / "roster.csv")
    roster[0] |= {"size_override": "XXL"}
    roster[1] |= {"sex": "male", "chest_cm": 82}
    roster[2] |= {"chest_cm": read_rows(silhouette_directory / "tape.csv")[2]["chest_cm"]}
    write_rows(roster, silhouette_directory / "roster.csv")
    run_measure(silhouette_directory, "--units", "in", "-o", tmp_path / "results.csv")
    sized = CliRunner().invoke(main, ["size", str(tmp_path / "results.csv")])
    rows = read_rows(tmp_path / "results.csv")
    assert [row["size"] for row in rows[:2]] == ["XXL", None]
    assert "tape_conflict" in rows[1]["flags"]
    assert rows[2]["size"] and "chest (tape)" in rows[2].values()
    for row, resized_row in zip(rows, parse_rows(sized), strict=True):
        assert (resized_row["size"], resized_row["size_probability"]) == (
            row["size"] or "",
            row["size_probability"] or "",
        )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (". -o roster.csv", "is an input"),
        (". -o results.txt", "must end in"),
        (". --model tape.csv", "not an anthropometry model"),
        (". --chart none", "no chart"),
        (". --keep name", "no name column"),
        (". --height 172", "for one pair"),
        (". --show-photos", "needs --report"),
        (". --report roster.csv/report", "not a folder"),
        (". --tape waist=84", "for one pair"),
        ("p001_front.png", "--height"),
        ("p001_front.png --height 170 --tape 84", "waist=84"),
        ("p001_front.png --height 170 --tape wasit=84", "no measurement"),
        ("p001_front.png --height 170 --tape hip=94 --tape hips=95", "two tape values"),
        ("p001_front.png --height 5'7 --tape waist=33", "add cm or in"),
        ("p001_front.png --height 5.7", "5'7"),
        ("p001_front.png --height 5'7 --weight 150", "kg or lb"),
    ],
)
def test_a_run_that_cannot_start_changes_nothing(
    silhouette_directory, monkeypatch, arguments, cause
):
    monkeypatch.chdir(silhouette_directory)
    before = {file: file.read_bytes() for file in silhouette_directory.rglob("*") if file.is_file()}
    run = run_measure(*arguments.split())
    assert run.exit_code == 2 and cause in run.stderr
    assert {
        file: file.read_bytes() for file in silhouette_directory.rglob("*") if file.is_file()
    } == before


def test_check_lists_without_measuring(silhouette_directory):
    assert run_measure(silhouette_directory, "--check").exit_code == 0
    (silhouette_directory / "p001_side.png").rename(silhouette_directory / "p1_side.png")
    run = run_measure(silhouette_directory, "--check")
    assert run.exit_code == 1 and "Is it p001's?" in run.stdout and "p004_side.png" in run.stdout
    assert not (silhouette_directory / ".anthropometry").exists()


def test_a_read_only_directory_caches_beside_the_output(silhouette_directory, tmp_path, caplog):
    (
        silhouette_directory / ".anthropometry"
    ).touch()  # unlike a permission, this also stops an administrator
    run = run_measure(silhouette_directory)
    assert run.exit_code == 0 and "Progress cannot be saved" in caplog.text
    run_measure(silhouette_directory, "-o", tmp_path / "results.csv")
    assert "4 unchanged" in run_measure(silhouette_directory, "-o", tmp_path / "results.csv").stderr


def test_meshes_stay_in_their_directory_for_any_id(silhouette_directory, tmp_path):
    (silhouette_directory / "roster.csv").write_text(
        "id,height,front,side\n../x,170,p001_front.png,p001_side.png"
    )
    run_measure(silhouette_directory, "--mesh", tmp_path / "meshes")
    [file] = tmp_path.rglob("*.obj")
    assert file.parent == tmp_path / "meshes" and trimesh.load(file).is_watertight


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_cached_results_survive_a_signal(silhouette_directory, stop):
    lines = [f"{n},{160 + n / 2},p001_front.png,p001_side.png\n" for n in range(30)]
    (silhouette_directory / "roster.csv").write_text("id,height,front,side\n" + "".join(lines))
    command = [
        sys.executable,
        "-m",
        "anthropometry",
        "measure",
        silhouette_directory,
        "--jobs",
        "2",
    ]
    cache_directory = silhouette_directory / ".anthropometry" / "people"
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while process.poll() is None and len(list(cache_directory.glob("[0-9]*.json"))) < 2:
            time.sleep(0.01)
        process.send_signal(getattr(signal, stop))
        process.communicate(timeout=30)  # the pipe closes once every worker has gone too
    assert process.returncode == {"SIGINT": 130, "SIGKILL": -9}[stop]
    cached_count = len(list(cache_directory.glob("[0-9]*.json")))
    rerun = run_measure(silhouette_directory, "--jobs", 1)
    assert f"; {cached_count} unchanged" in rerun.stderr and len(parse_rows(rerun)) == 30


def test_one_pair_loads_no_heavy_library(silhouette_directory):
    command = [sys.executable, "-X", "importtime", "-m", "anthropometry", "measure"]
    pair = [
        silhouette_directory / "p001_front.png",
        silhouette_directory / "p001_side.png",
        "--height",
        "170",
    ]
    log = subprocess.run([*command, *pair], capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "cv2" in loaded
    assert not loaded & {"pandas", "sklearn", "skimage", "matplotlib", "trimesh", "torch", "loky"}


def test_the_demo_renders_measures_and_reports(tmp_path):
    run = CliRunner().invoke(main, ["demo", str(tmp_path / "demo"), "-n", "1"])
    [row] = read_rows(tmp_path / "demo" / "results.csv")
    assert run.exit_code == 0 and str(row["chest_cm"]) in run.stdout
    assert (tmp_path / "demo" / "report" / "index.html").is_file()
