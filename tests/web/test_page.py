"""Choosing photos and reading the result, in Chromium."""

import json
from contextlib import ExitStack

import pytest
import trimesh

from anthropometry.io.tables.results import read_rows
from tests.web.browsing import expect, get_button, open_page, wait_for_result_row


@pytest.fixture
def visit_page(browser):
    with ExitStack() as pages:
        yield lambda url, *size: pages.enter_context(open_page(browser, url, *size))


def choose_photo(page, role, photo):
    page.get_by_label(f"Choose the {role} photo").set_input_files(photo)


def fill_form(page, subject):
    choose_photo(page, "front", subject.front)
    choose_photo(page, "side", subject.side)
    page.get_by_label("Height, barefoot").fill(str(subject.person.height_cm))
    page.get_by_label("Sex").select_option(subject.person.sex)


def click_measure(page, name="Measure"):
    return wait_for_result_row(page, get_button(page, name).click)


def download_file(page, label, directory):
    with page.expect_download() as started:
        page.get_by_role("link", name=label).click()
    started.value.save_as(path := directory / started.value.suggested_filename)
    return path


def test_from_photos_to_size_body_and_downloads(visit_page, local_server, demo_subjects, tmp_path):
    page = visit_page(local_server.url, 320, 568)
    fill_form(page, demo_subjects[0])
    page.get_by_label("Name").fill("Ada")
    page.get_by_label("Sex").select_option("")
    assert click_measure(page)["size"] is None
    expect(page.locator("#needs-sex")).to_contain_text("EN 13402-3")
    row = click_measure(page, demo_subjects[0].person.sex.title())
    chest = page.locator("#result tr", has=page.get_by_role("rowheader", name="Chest", exact=True))
    expect(chest).to_contain_text(f"{row['chest_cm']:.1f}", use_inner_text=True)
    expect(page.get_by_role("rowheader", name="Wrist", exact=True)).to_be_hidden()
    expect(page.locator(".size")).to_contain_text(
        f" {row['size']} is {row['size_probability']:.0%}"
    )
    expect(page.locator(".views img")).to_have_count(2)
    slider, body = page.get_by_label("Turn the body"), page.locator("#body img")
    expect(slider).to_be_visible()
    facing = body.get_attribute("src")
    slider.press("ArrowRight")
    assert body.get_attribute("src") != facing
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    table = download_file(page, "CSV", tmp_path)
    assert table.name.startswith("Ada-")
    assert read_rows(table)[0]["hip_cm"] == row["hip_cm"]
    pattern = json.loads(download_file(page, "FreeSewing", tmp_path).read_bytes())
    assert pattern["measies"]["seat"] == round(10 * row["hip_cm"])
    mesh = trimesh.load_mesh(download_file(page, "3D body", tmp_path))
    assert mesh.extents.max() == pytest.approx(row["height_cm"] / 100, abs=0.02)
    get_button(page, "Inches").click()
    expect(chest).to_contain_text(f"{row['chest_cm'] / 2.54:.1f}", use_inner_text=True)
    assert "hip_in" in download_file(page, "CSV", tmp_path).read_text("utf-8")


def test_a_bad_upload_keeps_what_was_typed_and_swapped_photos_move(
    visit_page, local_server, demo_subjects
):
    page, subject = visit_page(local_server.url), demo_subjects[0]
    fill_form(page, subject)
    choose_photo(
        page, "front", {"name": "me.jpg", "mimeType": "image/jpeg", "buffer": b"no picture"}
    )
    get_button(page, "Measure").click()
    expect(page.get_by_role("alert")).to_contain_text("Front photo")
    expect(page.get_by_label("Height, barefoot")).to_have_value(str(subject.person.height_cm))
    choose_photo(page, "front", subject.side)
    assert click_measure(page)["status"] == "failed"
    expect(page.locator("#result")).to_contain_text("Not measured")
    expect(page.get_by_role("table")).to_have_count(0)
    choose_photo(page, "side", subject.front)
    assert "views_swapped" in click_measure(page)["flags"]
    expect(page.locator("#front-slot .thumbnail")).to_have_attribute("alt", subject.front.name)
    get_button(page, "Remove the side photo").click()
    assert "front_only" in click_measure(page)["flags"]


def test_a_result_belongs_to_the_inputs_on_screen(visit_page, local_server, demo_subjects):
    page, pending_routes = visit_page(local_server.url), []
    fill_form(page, demo_subjects[0])
    click_measure(page)
    page.get_by_label("Height, barefoot").fill("180")
    expect(page.locator("#result")).to_be_empty()
    page.route("**/measure", lambda route: pending_routes.append(route))
    for interrupt in (
        lambda: choose_photo(page, "side", demo_subjects[1].side),
        get_button(page, "Cancel").click,
    ):
        with page.expect_request("**/measure"):
            get_button(page, "Measure").click()
        expect(page.get_by_text("Measuring…").first).to_be_visible()
        with page.expect_event("requestfailed", lambda request: request.url.endswith("/measure")):
            interrupt()
        expect(page.get_by_text("Measuring…")).to_have_count(0)
        expect(page.locator("#result")).to_be_empty()
        expect(page.locator("#problem")).to_be_empty()


def test_by_keyboard_in_feet_and_inches_and_then_someone_else(
    visit_page, collection_server, demo_subjects
):
    page = visit_page(collection_server.url)
    page.keyboard.press("Tab")
    page.keyboard.type("Ada")
    for key in ("Tab", "Tab", "f", "Shift+Tab", "Shift+Tab", "5", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("alert")).to_contain_text("Height: Type whole feet and then the inches")
    for key in ("7", "Tab", "Tab", "6", "8", "Tab", "Tab", "f", "Tab", "Tab"):
        page.keyboard.press(key)
    for keys, photo in ((2, demo_subjects[4].front), (3, demo_subjects[4].side)):
        for _ in range(keys):
            page.keyboard.press("Tab")
        with page.expect_file_chooser() as chooser:
            page.keyboard.press("Space")
        chooser.value.set_files(photo)
    row = wait_for_result_row(page, lambda: page.get_by_label("Inches").press("Enter"))
    expect(page.locator("#given")).to_have_text(
        "Height 170.2 cm (5 ft 7 in), weight 68 kg (150 lb), female."
    )
    hip = page.locator("#result tr", has=page.get_by_role("rowheader", name="Hip", exact=True))
    expect(hip).to_contain_text(f"{row['hip_cm'] / 2.54:.1f}", use_inner_text=True)
    expect(page.locator("#saved")).to_have_text("Saved as Ada.")
    assert page.locator("input, select").evaluate_all("(all) => all.every((e) => e.labels.length)")

    page.once("dialog", lambda dialog: dialog.dismiss())
    get_button(page, "Measure someone else").click()
    expect(page.locator(".thumbnail:visible")).to_have_count(2)
    page.once("dialog", lambda dialog: dialog.accept())
    get_button(page, "Measure someone else").click()
    expect(page.locator("#editor img[src]")).to_have_count(0)
    typed = page.evaluate("Object.fromEntries(new FormData(document.forms[0]))")
    assert {name: text for name, text in typed.items() if text} == {"height_unit": "cm"}
    expect(page.locator(".thumbnail:visible, #result *")).to_have_count(0)
    fill_form(page, demo_subjects[5])
    page.get_by_label("Name or id").fill("Ada")
    click_measure(page)
    expect(page.locator("#saved")).to_contain_text("Not saved yet")
    click_measure(page, "No, I am someone else")
    expect(page.locator("#saved")).to_have_text("Saved as Ada-2.")


def test_the_editor_scrolls_and_zooms_and_paints_only_when_meant(
    visit_page, local_server, demo_subjects
):
    page = visit_page(local_server.url)
    fill_form(page, demo_subjects[0])
    before = click_measure(page)
    get_button(page, "Inches").click()
    get_button(page, "Is an outline wrong? Correct it").click()
    expect(page.get_by_text("Paint where")).to_be_hidden()
    outline, stage = page.locator(".photo-container img").first, page.locator("#editor .stage")
    first, width = outline.get_attribute("src"), outline.bounding_box()["width"]
    device = page.context.new_cdp_session(page)

    def touch(*steps):
        for kind, points in (*steps, ("End", [])):
            fingers = [{"x": x, "y": y, "id": index} for index, (x, y) in enumerate(points)]
            event = {"type": f"touch{kind}", "touchPoints": fingers}
            device.send("Input.dispatchTouchEvent", event)

    touch(("Start", [(200, 500)]), ("Move", [(200, 300)]))
    assert stage.evaluate("(stage) => stage.scrollTop") == pytest.approx(200, abs=2)
    page.get_by_label("Not person").check()
    expect(page.get_by_text("Paint where")).to_be_visible()
    pinch = [("Start", [(170, 300), (230, 300)]), ("Move", [(140, 300), (260, 300)])]
    touch(("Start", [(170, 300)]), *pinch)
    assert outline.bounding_box()["width"] == pytest.approx(2 * width, rel=0.02)
    for name in ("Undo", "Clear"):
        expect(get_button(page, name)).to_be_in_viewport(ratio=1)
    assert click_measure(page, "Measure again") == before

    touch(("Start", [(100, 300)]), ("Move", [(200, 300)]))
    expect(page.locator("#result")).to_be_empty()
    click_measure(page, "Measure again")
    assert outline.get_attribute("src") != first
    get_button(page, "Undo").click()
    assert click_measure(page, "Measure again") == before

    page.keyboard.down("Shift")
    for _ in range(20):
        page.get_by_label("Paint on the front photo").press("ArrowRight")
    page.keyboard.up("Shift")
    click_measure(page, "Measure again")
    assert outline.get_attribute("src") != first
    get_button(page, "Clear").click()
    assert click_measure(page, "Done") == before
    expect(get_button(page, "Inches")).to_have_attribute("aria-pressed", "true")


def test_a_size_between_two_is_settled_beside_its_advice(visit_page, local_server):
    page = visit_page(local_server.url, 320, 568)
    page.get_by_label("Height, barefoot").fill("175")
    page.get_by_label("Weight (optional)").fill("79")
    page.get_by_label("Sex").select_option("male")
    click_measure(page)
    expect(page.locator("#basis")).to_contain_text("height and weight, with no photo")
    expect(page.locator(".size")).to_contain_text("Tops (EN 13402-3): between M and L")
    expect(page.locator(".size")).to_contain_text("Taping your chest")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320

    page.locator("#result").get_by_label("Chest, by tape").fill("41.5")
    get_button(page, "Update the result").click()
    expect(page.get_by_role("alert")).to_contain_text("Chest: '41.5' reads as 41.5 cm")
    expect(page.get_by_label("Chest, by tape")).to_be_focused()
    page.get_by_label("Chest in").select_option("in")
    assert click_measure(page)["chest_tape_cm"] == pytest.approx(105.41)
    expect(page.locator(".size")).to_contain_text("size L")
    page.once("dialog", lambda dialog: dialog.accept())
    get_button(page, "Measure someone else").click()
    expect(page.get_by_label("Chest, by tape")).to_have_count(0)


def test_denied_camera_access_falls_back_to_file_inputs(visit_page, local_server):
    page = visit_page(local_server.url)
    page.get_by_label("Height, barefoot").fill("170")
    get_button(page, "I am alone: talk me through it").click()
    expect(page.get_by_role("alert")).to_contain_text("take or choose the photos below")
    expect(page.get_by_label("Take the front photo")).to_have_attribute("capture", "environment")
    expect(page.get_by_role("dialog")).to_have_count(0)
