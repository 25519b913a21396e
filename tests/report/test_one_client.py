import csv
import os
import re
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
import trimesh
from click.testing import CliRunner

from anthropometry.body import build_body
from anthropometry.body.tailor import measure_body
from anthropometry.commands import main
from anthropometry.core.capture import Person
from anthropometry.core.distribution import Marginal, MeasurementDistribution
from anthropometry.core.mesh import Mesh
from anthropometry.core.result import Flag, Result
from anthropometry.export.meshes import build_result_body, write_meshes
from anthropometry.io.tables.results import build_result_row
from anthropometry.report.gallery import Gallery
from anthropometry.report.pages import ResultRecord
from anthropometry.report.sheet import write_sheet
from anthropometry.report.terminal import format_terminal_table


@pytest.fixture(scope="module")
def result():
    """A result with every measurement, a waist tape value and a long message."""
    values = measure_body(build_body({"chest": 94, "waist": 80}, 168, "female")).measurements_cm
    marginals = {n: Marginal.from_interval(cm, 0.97 * cm, 1.03 * cm) for n, cm in values.items()}
    flags = (Flag("long", "review", "The clothes are loose. Retake it in tight ones. " * 6),)
    return Result(
        Person(168, 66, "female", tape_cm={"waist": 82.0}),
        MeasurementDistribution(marginals),
        flags,
    )


def build_measure_arguments(studio):
    height = next(csv.DictReader((studio / "roster.csv").open(encoding="utf-8-sig")))["height_cm"]
    return ["measure", f"{studio}/p001_front.png", f"{studio}/p001_side.png", "--height", height]


def test_a_tape_value_shows_in_the_sheet_and_the_mesh(silhouette_directory, tmp_path):
    (baseline_row,) = csv.DictReader(
        CliRunner().invoke(main, build_measure_arguments(silhouette_directory)).stdout.splitlines()
    )
    waist = round(float(baseline_row["waist_cm"]) + 2, 1)
    outputs = ["--mesh", str(tmp_path), "--report", str(tmp_path), "--tape", f"waist={waist}"]
    assert (
        CliRunner()
        .invoke(main, [*build_measure_arguments(silhouette_directory), *outputs])
        .exit_code
        == 0
    )
    assert re.search(
        rf"waist \*.*{waist}</b>.*by tape", (tmp_path / "index.html").read_text("utf-8")
    )
    for name in ("p001.obj", "p001.glb"):
        file = trimesh.load_mesh(tmp_path / name, process=False)
        actual_cm = measure_body(Mesh(100 * file.vertices, file.faces)).measure_value("waist")
        assert actual_cm == pytest.approx(waist, abs=0.3)


def test_the_body_ignores_a_tape_value_that_the_photos_contradict(result):
    in_inches = replace(result, person=replace(result.person, tape_cm={"chest": 37.0}))
    actual_cm = measure_body(build_result_body(in_inches)).measure_value("chest")
    assert actual_cm == pytest.approx(94, abs=0.3)


def test_a_failed_result_marks_existing_meshes_outdated(result, tmp_path):
    write_meshes(tmp_path, ("a", result))
    write_meshes(tmp_path, ("a", Result(None, flags=(Flag("x", "failed", "No."),))))
    assert sorted(f.name for f in tmp_path.glob("a*")) == ["a.outdated-1.glb", "a.outdated-1.obj"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")
def test_a_terminal_gets_a_table_to_read(silhouette_directory):
    screen, terminal = os.openpty()
    command = [
        sys.executable,
        "-m",
        "anthropometry",
        *build_measure_arguments(silhouette_directory),
    ]
    subprocess.run(command, stdout=terminal, stderr=subprocess.PIPE, check=True)
    text = os.read(screen, 4096).decode()
    os.close(screen), os.close(terminal)
    assert "Main measurements" in text and "chest_cm" not in text
    assert re.search(r"^  chest +\d+\.\d +\d+\.\d to \d+\.\d\r?$", text, re.M)


def test_the_readable_table_has_the_size_the_tape_inches_and_degrees(result):
    row = build_result_row("a", result) | {"size": "M", "size_probability": 0.9}
    lines = [
        " ".join(line.split())
        for line in format_terminal_table(row, {"size": "x"}, "in").split("\n")
    ]
    assert lines[:3] == ["Size: M, 90% likely", "", "Main measurements in 90% interval"]
    assert "waist 32.3 by tape; the photos say 31.5" in lines
    assert f"shoulder slope {row['shoulder_slope_deg']:.0f}°" in " ".join(lines)


def test_the_sheet_prints_on_one_page_and_keeps_an_id_as_text(result, browser, tmp_path):
    row = build_result_row("<i>Zoë</i>", result)
    garments = {f"size_{garment}": garment for garment in ("shirt", "trousers", "jacket")}
    for column in garments:
        row |= {column: "M", f"{column}_probability": 0.6, f"{column}_runner_up": "L"}
    gallery, jpeg = Gallery(tmp_path), cv2.imencode(".jpg", np.zeros((640, 400), np.uint8))[1]
    images = dict.fromkeys(("front", "side", "front-photo", "side-photo"), jpeg.tobytes())
    record = ResultRecord(row | {"basis": "tape"}, result, gallery.save_images("0" * 16, images))
    write_sheet(gallery, record, garments, "cm")
    page = browser.new_page()
    page.goto((tmp_path / "index.html").as_uri())
    assert page.inner_text("h1") == "Measurements of <i>Zoë</i>"
    assert page.locator("tbody tr").count() == 57
    assert "with no photo" in page.inner_text(".basis") and "*" not in page.inner_text("main")
    assert page.locator(".tapes figcaption").count() == 10
    assert page.locator(".tapes img").evaluate_all("all => all.every(i => i.naturalWidth > 200)")
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == 1
    page.close()
