from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy.ndimage import distance_transform_edt

from anthropometry import Result, pipeline
from anthropometry.commands import main
from anthropometry.core.capture import Person
from anthropometry.core.result import Flag
from anthropometry.io.tables.results import build_result_row, read_rows
from anthropometry.io.tables.writing import write_rows
from anthropometry.report.anonymisation import anonymise_view
from anthropometry.report.pages import ResultRecord, create_environment, write_page

A4_PRINTED_PX = 680  # 180 mm between the margins
HOSTILE_ID = "<script>document.title='run'</script>"


def generate_report(studio, *options):
    """Write a report inside the photo directory, and check that its images are not inputs."""
    report = studio / "report"
    arguments = ["measure", studio, "--report", report, "-o", report / "results.csv", *options]
    CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert "<li>report" not in (report / "index.html").read_text()
    return report


def list_image_labels(report):
    return sorted(file.stem.partition("-")[2] for file in report.rglob("*.jpg"))


@pytest.fixture
def invalid_roster_directory(silhouette_directory):
    """One person with a hostile id, one without photos and one with a mistyped height."""
    roster = read_rows(silhouette_directory / "roster.csv")
    roster[0] |= {"id": HOSTILE_ID, "front": "p001_front.png", "side": "p001_side.png"}
    roster[1] |= {"Team": "Nights" + "x" * 60, "Waist (cm)": 81.5}
    roster[2] |= {"height_cm": 17.25}
    write_rows(roster, silhouette_directory / "roster.csv")
    for photo in silhouette_directory.glob("p002_*"):
        photo.rename(photo.with_name(photo.name.replace("p002", "p2")))
    return silhouette_directory


@pytest.mark.parametrize("width", [1280, 320])
def test_the_report_in_a_browser(browser, invalid_roster_directory, width):
    report = generate_report(invalid_roster_directory, "--keep", "team")
    first = read_rows(report / "results.csv")[0]
    with browser.new_context(viewport={"width": width, "height": 800}, offline=True) as context:
        page, requested = context.new_page(), []
        page.on("request", lambda request: requested.append(request.url))
        page.goto((report / "index.html").as_uri())
        assert page.title() == "Measuring report" and page.locator("script").count() == 0
        assert page.locator(".batch").inner_text() == f"photos · {date.today()}"
        assert page.locator(".counts .failed b").inner_text() == "1"
        assert "height and tape values, with no photo" in page.text_content("#person-2 .basis")
        assert page.locator("#next-steps ~ table td", has_text="Tape the chest").count() > 0
        ordered = sum(map(int, page.locator(".orders .quantity").all_inner_texts()))
        assert page.locator("h2").first.inner_text().startswith(f"Order: {ordered} garment")
        excluded_ids = page.locator("#not-counted + table a").all_inner_texts()
        assert (excluded_ids, ordered) == (["p003"], 3)
        assert "p2_front.png" in page.locator("#orphans + ul").inner_text()

        person = page.locator("#person-1")
        person.scroll_into_view_if_needed()
        assert HOSTILE_ID in person.locator("h3").text_content()
        chest = person.locator("tbody tr", has_text="chest").first.text_content()
        assert f"{first['chest_cm']}{first['chest_low_cm']}\u2013{first['chest_high_cm']}" in chest
        widths = "images => Promise.all(images.map(i => i.decode().then(() => i.naturalWidth)))"
        assert [size > 0 for size in person.locator("img").evaluate_all(widths)] == [True, True]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert all(url.startswith(report.as_uri()) for url in requested)

        page.get_by_role("link", name="p002").first.click()
        assert page.url.endswith("#person-2")

        page.emulate_media(media="print")
        page.set_viewport_size({"width": A4_PRINTED_PX, "height": 1000})
        edges = "cells => Math.max(...cells.map(cell => cell.getBoundingClientRect().right))"
        assert page.locator("td, img").evaluate_all(edges) <= A4_PRINTED_PX
        assert person.locator("tbody tr", has_text="ankle").first.is_visible()


def test_the_retake_list_is_standalone_and_omits_body_data(invalid_roster_directory):
    report = generate_report(invalid_roster_directory, "--keep", "team", "--keep", "Waist (cm)")
    retakes = (report / "retakes.html").read_text()
    assert "Nights" in retakes
    assert "p002" in retakes and "No photo was found" in retakes and "p003" in retakes
    assert not any(private in retakes for private in ("<img", "<a ", "17.25", "81.5", " cm", " kg"))


@pytest.mark.parametrize("code", ["height_mismatch", "different_people", "a_new_check"])
def test_public_reasons_omit_body_related_messages(code):
    flags = Flag(code, "review", "Odd body."), Flag("too_dark", "review", "Dark.")
    result = ResultRecord({}, Result(None, flags=flags))
    assert result.get_reasons() == ["Odd body.", "Dark."]
    assert "Odd body." not in result.get_reasons(private=False) and "Dark." in result.get_reasons(
        False
    )


def test_photos_and_bodies_are_shown_only_while_asked_for(silhouette_directory):
    for view in ("front", "side"):
        exif = Image.Exif()
        exif.get_ifd(0x8825)[18] = "secret place"  # GPS
        Image.open(silhouette_directory / f"p001_{view}.png").copy().save(
            silhouette_directory / f"p001_{view}.png", exif=exif
        )
    (silhouette_directory / "roster.csv").write_text("id,height\np001,170\n")
    assert list_image_labels(generate_report(silhouette_directory)) == ["front", "side"]
    report = generate_report(silhouette_directory, "--show-photos", "--show-bodies")
    assert list_image_labels(report) == ["body", "front", "front-photo", "side", "side-photo"]
    written = [*report.rglob("*.*"), *(silhouette_directory / ".anthropometry").rglob("*.*")]
    assert not any(b"secret place" in file.read_bytes() for file in written if file.is_file())
    assert list_image_labels(generate_report(silhouette_directory)) == ["front", "side"]

    for photo in silhouette_directory.glob("p001_*"):
        photo.unlink()
    assert list_image_labels(generate_report(silhouette_directory)) == []


@pytest.fixture(scope="module")
def striped_view(rendered_silhouettes):
    """A view whose photo has stripes about as wide as an eye, everywhere."""
    photo = rendered_silhouettes / "p001_front.png"
    view = pipeline.measure_pair(photo, None, Person(170), pipeline.Options()).front
    stripes = np.zeros_like(view.capture.image)
    stripes[:, np.arange(stripes.shape[1]) % 8 < 4] = 255
    return replace(view, capture=replace(view.capture, image=stripes))


def test_only_the_body_below_the_shoulders_stays_sharp(striped_view):
    anonymised_image, stripes = (
        anonymise_view(striped_view, []).capture.image,
        striped_view.capture.image,
    )
    neck, waist = (round(striped_view.landmarks[name][1]) for name in ("neck", "waist"))
    body = striped_view.silhouette.mask.copy()
    background_mask = distance_transform_edt(~body) > 0.02 * striped_view.height_px
    body[:waist] = False
    assert (
        max(anonymised_image[:neck].std(), anonymised_image[background_mask].std())
        < 0.15 * stripes.std()
    )
    assert np.array_equal(anonymised_image[body], stripes[body])


@pytest.mark.parametrize("code", ["uncertain_outline", "a_new_doubt"])
def test_an_uncertain_outline_blurs_the_whole_photo(striped_view, code):
    flags = [Flag(code, "review", "")]
    mask, stripes = striped_view.silhouette.mask, striped_view.capture.image
    assert anonymise_view(striped_view, flags).capture.image[mask].std() < 0.15 * stripes.std()
    figure = replace(striped_view.capture, image=np.dstack([mask * np.uint8(255)] * 3))
    anonymised_image = (
        anonymise_view(replace(striped_view, capture=figure), flags).capture.image[..., 0] > 127
    )
    assert (anonymised_image & mask).sum() / (anonymised_image | mask).sum() > 0.8


def test_a_photo_of_several_people_is_left_out(striped_view):
    assert anonymise_view(striped_view, [Flag("several_people", "review", "")]) is None


def test_a_printed_list_breaks_no_id_or_name_within_a_word(browser, tmp_path):
    cells = {"id": "EMP-2026-000123", "Name": "Zoë Featherstonehaugh-Smith", "Team": "Maintenance"}
    result = Result(None, flags=(Flag("blurred", "failed", "Hold the phone still. " * 20),))
    record = ResultRecord(build_result_row("", result) | cells, result)
    context = {"name": "", "retakes": [(1, record)], "public_columns": ["Name", "Team"]}
    write_page(create_environment("cm").get_template("retakes.html"), context, tmp_path / "a.html")
    page = browser.new_page(viewport={"width": A4_PRINTED_PX, "height": 1000})
    page.emulate_media(media="print")
    page.goto((tmp_path / "a.html").as_uri())
    count_lines = """element => {
        const range = document.createRange()
        range.selectNodeContents(element)
        return range.getClientRects().length
    }"""
    for word in " ".join(cells.values()).split():
        assert page.get_by_text(word).evaluate(count_lines) == 1, word
    page.close()
