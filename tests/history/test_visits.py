"""A client's visits, from photos to the history page."""

import csv
import re
import shutil

import pytest
from click.testing import CliRunner
from PIL import ExifTags, Image, ImageOps

import anthropometry
from anthropometry.commands import main
from anthropometry.history.outlines import build_overlay
from anthropometry.history.visits import Visit
from anthropometry.io import read_roster, read_rows
from anthropometry.io.tables.results import build_result_row

CLIENT = "Zoë <b>Li"


def run_command(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture(scope="module")
def visits(rendered_silhouettes, tmp_path_factory):
    """A directory with the results of the same photos, the second time with 7% less weight."""
    directory = tmp_path_factory.mktemp("visits")
    person = read_roster(rendered_silhouettes / "roster.csv")[0].person
    photos = [
        shutil.copy(rendered_silhouettes / f"p001_{view}.png", directory / f"{view}.png")
        for view in ("front", "side")
    ]
    for date, factor in (("2027-01-05", 1.035), ("2027-04-05", 0.965)):
        run_command(
            *("measure", *photos, "--height", person.height_cm, "--sex", person.sex),
            *("--weight", f"{factor * person.weight_kg:.1f}kg", "--id", CLIENT, "--date", date),
            *("-o", directory / f"{date}.csv"),
        )
    return directory


def test_identical_photos_attribute_the_change_to_the_stated_weight(visits):
    result = run_command("history", visits / "2027-04-05.csv", visits / "2027-01-05.csv")
    _, later = csv.DictReader(result.stdout.splitlines())
    assert (later["person"], later["date"]) == (CLIENT, "2027-04-05")
    for name in ("chest", "waist", "hip"):
        change_cm = float(later[f"{name}_change_cm"])
        assert change_cm < -1
        assert float(later[f"{name}_change_from_weight_cm"]) == pytest.approx(change_cm, rel=0.25)
    assert result.stderr.count("about all of it comes from the stated weight") == 3


def write_page(visits, output_directory):
    run_command("history", *visits.glob("*.csv"), "--report", output_directory, "--jobs", 1)
    assert [path.name for path in output_directory.glob("[!.]*")] == ["history.html"]
    return (output_directory / "history.html").read_text("utf-8")


def test_the_page_overlays_the_photos_outlines_at_the_stated_height(visits, tmp_path):
    page = write_page(visits, tmp_path)
    assert "the photos' outlines" in page and "<b>Li" not in page and "&lt;b&gt;Li" in page
    outlines = re.findall(r'<path class="(?:first|last)" d="M([^"]+)"', page)
    assert len(outlines) == 4 and page.count("at each visit") == 3
    height_cm = read_rows(visits / "2027-01-05.csv")[0]["height_cm"]
    for outline in outlines:
        top_cm = -min(map(float, re.findall(r"-?[\d.]+", outline)[1::2]))
        assert height_cm - 1 < top_cm < height_cm + 6  # with the hair


def test_a_mirrored_photo_gives_the_same_side_outline(rendered_silhouettes, tmp_path):
    visits = []
    for name in ("plain", "mirrored"):
        front, side = rendered_silhouettes / "p001_front.png", tmp_path / f"{name}.png"
        image = Image.open(rendered_silhouettes / "p001_side.png")
        (ImageOps.mirror(image) if name == "mirrored" else image).save(side)
        result = anthropometry.measure(front, side, height_cm=175)
        row = build_result_row(name, result, {}, str(front), str(side))
        visits.append(Visit(name, None, row, tmp_path / "results.csv"))
    overlay = build_overlay(tuple(visits), [])
    assert overlay.is_from_photos
    for ring in (overlay.first["side"][0], overlay.last["side"][0]):
        foot_x = ring[ring[:, 1] < 6, 0]
        assert foot_x.max() > -foot_x.min()  # the toes point right


def test_a_replaced_photo_is_not_shown_as_the_visit(visits, rendered_silhouettes, tmp_path):
    directory = shutil.copytree(visits, tmp_path / "copy")
    for view in ("front", "side"):
        shutil.copy(rendered_silhouettes / f"p002_{view}.png", directory / f"{view}.png")
    for table in directory.glob("*.csv"):
        table.write_text(table.read_text("utf-8").replace(str(visits), str(directory)), "utf-8")
    page = write_page(directory, tmp_path / "report")
    assert "3D bodies" in page and page.count('<path class="last"') == 2


def test_the_id_and_date_name_the_sheet_and_the_pattern_file(tmp_path):
    run_command(
        *("measure", "--height", 170, "--weight", 70, "--id", "Ana Ruiz", "--date", "5 Jan 2027"),
        *("--report", tmp_path, "-o", tmp_path / "r.csv", "--health"),
    )
    sheet = (tmp_path / "index.html").read_text("utf-8")
    assert "Measurements of Ana Ruiz" in sheet and "2027-01-05" in sheet and "BMI 24.2" in sheet


def test_the_date_is_the_rosters_or_else_the_photos(silhouette_directory):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: "2026:12:24 23:30:00"}
    for name in ("p001_front.png", "p002_front.png"):
        Image.open(silhouette_directory / name).copy().save(silhouette_directory / name, exif=exif)
    (silhouette_directory / "roster.csv").write_text(
        "id,height_cm,Date\np001,170,\np002,170,3/4/2027\np003,170,25/4/2027\np005,170,\np006,170,soon\n"
    )
    table = anthropometry.measure_folder(silhouette_directory, jobs=1)
    assert list(table.date.fillna("")) == ["2026-12-24", "2027-04-03", "2027-04-25", "", "soon"]
