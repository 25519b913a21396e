"""Guided capture in Chromium, whose fake camera plays a rendered person."""

import cv2
import pytest

from anthropometry.io.photos import read_photo
from tests.web.browsing import expect, get_button, open_page, wait_for_result_row

SPEECH_SPY_SCRIPT = (
    "window.spoken = []; speechSynthesis.speak = (said) => spoken.push(said.text); null"
)

# The second tap comes as soon as the first photo is stored.
DOUBLE_TAP_SCRIPT = """async () => {
  const shutter = document.getElementById("shutter");
  shutter.click();
  await new Promise((resolve) => document.addEventListener("input", resolve));
  await new Promise((resolve) => setTimeout(resolve, 100));
  shutter.click();
}"""
STOP_CAMERA_SCRIPT = "document.querySelector('video').srcObject.getVideoTracks()[0].stop()"


@pytest.fixture(scope="module")
def camera_browser(chromium, posed_subject, tmp_path_factory):
    """A browser whose fake camera loops 4 s of the front view and 4 s of the side view."""
    video = tmp_path_factory.mktemp("camera") / "person.y4m"
    height, width = posed_subject.images["front"].shape[:2]
    with video.open("wb") as file:
        file.write(f"YUV4MPEG2 W{width} H{height} F2:1 Ip A1:1 C420jpeg\n".encode())
        for view in ("front", "side"):
            frame = cv2.cvtColor(posed_subject.images[view], cv2.COLOR_RGB2YUV_I420)
            file.write(8 * (b"FRAME\n" + frame.tobytes()))
    fake_device_flags = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    return chromium(*fake_device_flags, f"--use-file-for-fake-video-capture={video}")


def set_orientation(page, beta, gamma=0):
    """`beta` is 90 for an upright phone, and less as its screen turns to the ceiling."""
    angles = {"alpha": 0, "beta": beta, "gamma": gamma}
    if not hasattr(page, "sensor"):
        page.sensor = page.context.new_cdp_session(page)
    page.sensor.send("DeviceOrientation.setDeviceOrientationOverride", angles)


def start_assisted_capture(page):
    page.get_by_label("Height, barefoot").fill("170")
    get_button(page, "Someone holds the phone").click()


def test_self_capture_gives_spoken_instructions(camera_browser, collection_server, posed_subject):
    with open_page(camera_browser, collection_server.url) as page:
        page.evaluate(SPEECH_SPY_SCRIPT)
        set_orientation(page, 50)
        page.get_by_label("Name or id").fill("Alone")
        page.get_by_label("Height, barefoot").fill(str(posed_subject.person.height_cm))
        get_button(page, "I am alone: talk me through it").click()
        expect(page.locator("#instruction")).to_have_text("Stand the phone more upright.")
        expect(page.locator("#level:not(.good)")).to_be_visible()
        row = wait_for_result_row(page, lambda: set_orientation(page, 87))
        spoken = page.evaluate("spoken")
        assert page.evaluate("document.querySelector('video').srcObject") is None
    assert {"Stand the phone more upright.", "Got it. Now turn side on."} <= set(spoken)
    assert spoken[-1] == "Done. You can relax."
    assert row["chest_cm"] and "views_swapped" not in (row["flags"] or "")
    saved = sorted(collection_server.directory.glob("Alone*"))
    assert [path.name for path in saved] == ["Alone_front.png", "Alone_side.png"]
    for path, view in zip(saved, ("front", "side"), strict=True):
        photo = read_photo(path)
        assert photo.pitch_deg == pytest.approx(3, abs=0.2)
        assert cv2.PSNR(photo.image, posed_subject.images[view]) > 30  # and so not mirrored


def test_assisted_capture_uses_the_shutter_button(camera_browser, local_server):
    with open_page(camera_browser, local_server.url) as page:
        set_orientation(page, 84)
        get_button(page, "Someone holds the phone").click()
        expect(page.get_by_role("alert")).to_contain_text("Type your height")
        expect(page.get_by_role("dialog")).to_have_count(0)
        start_assisted_capture(page)
        expect(page.locator("#level.good")).to_be_visible()
        page.evaluate(DOUBLE_TAP_SCRIPT)
        expect(get_button(page, "Take the photo")).to_be_enabled()
        expect(page.locator("#step")).to_have_text("Side photo")
        get_button(page, "Stop").click()
        expect(page.locator(".thumbnail:visible")).to_have_count(1)
        fields = page.evaluate("import('./static/photos.js').then((all) => all.getPhotoFields())")
        assert fields["front_pitch"] == pytest.approx(-6, abs=0.2)  # the back camera looks down
        expect(page.locator("#problem")).to_be_empty()


def test_a_retake_takes_only_the_named_photo(camera_browser, local_server, demo_subjects):
    with open_page(camera_browser, local_server.url) as page:
        for role in ("front", "side"):
            page.get_by_label(f"Choose the {role} photo").set_input_files(demo_subjects[0].front)
        page.get_by_label("Height, barefoot").fill(str(demo_subjects[0].person.height_cm))
        wait_for_result_row(page, get_button(page, "Measure").click)
        expect(page.locator("#basis")).to_have_text("Estimated from the front photo alone.")
        get_button(page, "Retake the side photo").click()
        get_button(page, "Guide a helper").click()
        expect(page.locator("#step")).to_have_text("Side photo")
        wait_for_result_row(page, get_button(page, "Take the photo").click)
        names = page.locator(".thumbnail").evaluate_all("(all) => all.map((image) => image.alt)")
        assert names == [demo_subjects[0].front.name, "side.jpg"]


def test_lost_and_stalled_frames_are_retried_until_the_outage_persists(
    camera_browser, local_server
):
    with open_page(camera_browser, local_server.url) as page:
        page.clock.install()
        page.route("**/frame", lambda route: None, times=1)  # never answered
        page.route("**/frame", lambda route: route.abort(), times=1)
        with page.expect_event("requestfailed"):
            start_assisted_capture(page)
        expect(page.locator("#instruction")).to_have_text("Waiting for the server.")
        page.wait_for_event("requestfinished", lambda request: request.url.endswith("/frame"))
        expect(page.locator("#instruction")).not_to_have_text("Waiting for the server.")
        page.route("**/frame", lambda route: route.abort())
        page.wait_for_event("requestfailed")
        page.clock.fast_forward(31_000)
        expect(page.get_by_role("alert")).to_contain_text("The server")
        expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_stopped_camera_is_reopened_and_then_reported(camera_browser, local_server):
    with open_page(camera_browser, local_server.url) as page:
        page.clock.install()
        start_assisted_capture(page)
        for _ in range(3):
            page.wait_for_function("() => document.querySelector('video').srcObject?.active")
            page.wait_for_event("requestfinished", lambda request: request.url.endswith("/frame"))
            page.evaluate(STOP_CAMERA_SCRIPT)
            page.clock.fast_forward(5000)
        expect(page.get_by_role("alert")).to_contain_text("The camera has stopped")


def test_the_roll_is_relative_to_the_picture(browser, local_server):
    script = """async ([type, angle, beta, gamma]) => {
      Object.defineProperty(screen, "orientation", { value: { type, angle }, configurable: true });
      const { getTilt } = await import("./static/tilt.js");
      dispatchEvent(new DeviceOrientationEvent("deviceorientation", { beta, gamma }));
      return Math.round(Math.abs(getTilt("user").roll));
    }"""
    expected = {
        ("portrait-primary", 90, 90, 0): 0,  # an upright iPad
        ("landscape-primary", 0, 3, -90): 3,  # an iPad on its side
        ("landscape-primary", 0, 90, 0): 0,  # an Android tablet
        ("landscape-primary", 90, 0, -90): 0,  # a phone on its side
        ("portrait-primary", 0, 0, -90): 90,  # with its rotation locked
    }
    with open_page(browser, local_server.url) as page:
        assert {case: page.evaluate(script, list(case)) for case in expected} == expected
