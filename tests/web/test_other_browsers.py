"""The page's main paths in Firefox and WebKit. Playwright drives only its own builds of those."""

import base64
import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import cv2
import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.web.swaying import FRAME_INTERVAL_S, make_swaying_frames

TIMEOUT_S = 120
# Replaces the camera with a canvas. It loops the frames of the view that the guide asks for.
FAKE_CAMERA_SCRIPT = """
const [urls, intervalMs] = arguments;
const load = (url) => Object.assign(new Image(), { src: url });
const frames = { front: urls.front.map(load), side: urls.side.map(load) };
MediaDevices.prototype.getUserMedia = async () => {
  await Promise.all(Object.values(frames).flat().map((image) => image.decode()));
  const { naturalWidth: width, naturalHeight: height } = frames.front[0];
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const context = canvas.getContext("2d");
  let index = 0;
  setInterval(() => {
    const isSide = document.getElementById("step").textContent.startsWith("Side");
    const images = isSide ? frames.side : frames.front;
    context.drawImage(images[index++ % images.length], 0, 0);
  }, intervalMs);
  return canvas.captureStream(1000 / intervalMs);
};
"""


def find_program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"no {names[0]}")


@contextmanager
def open_firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = find_program("firefox-esr", "firefox")
    options.add_argument("--headless")
    with webdriver.Firefox(
        options, webdriver.FirefoxService(find_program("geckodriver"))
    ) as driver:
        yield driver


@contextmanager
def open_webkit():
    """Open WebKitGTK on a virtual display, since it has no headless mode."""
    executable, command = find_program("WebKitWebDriver"), [find_program("Xvfb"), "-displayfd", "1"]
    with ExitStack() as cleanup:
        display = cleanup.enter_context(
            subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        )
        cleanup.callback(display.terminate)
        environment = os.environ | {"DISPLAY": f":{display.stdout.readline().strip()}"}
        service = webdriver.WebKitGTKService(executable, env=environment)
        yield cleanup.enter_context(webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service))


@pytest.fixture(scope="module", params=[open_firefox, open_webkit], ids=["firefox", "webkit"])
def driver(request):
    with request.param() as driver:
        driver.set_window_size(500, 850)
        yield driver


@pytest.fixture
def page(driver, local_server):
    """The driver, on a fresh page that must raise no script error."""
    driver.get(local_server.url)
    driver.execute_script("window.errors = []; onerror = (message) => errors.push(message)")
    yield driver
    assert driver.execute_script("return errors") == []


def wait_for_element(page, selector, text=""):
    def find_visible(_):
        script = """return [...document.querySelectorAll(arguments[0])].find(
            (element) => element.checkVisibility() && element.innerText.includes(arguments[1]))"""
        return page.execute_script(script, selector, text)

    return WebDriverWait(page, TIMEOUT_S, 0.2).until(find_visible, f"no {selector} with '{text}'")


def click_button(page, text):
    wait_for_element(page, "button, .button", text).click()


def test_from_photos_to_a_size_a_body_and_a_correction(page, demo_subjects):
    subject = demo_subjects[3]
    page.find_element(By.ID, "front").send_keys(str(subject.front))
    page.find_element(By.ID, "side").send_keys(str(subject.side))
    page.find_element(By.NAME, "height").send_keys("17", Keys.ENTER)
    wait_for_element(page, "#problem", "outside 100 to 250")
    page.find_element(By.NAME, "height").clear()
    page.find_element(By.NAME, "height").send_keys(str(subject.person.height_cm), Keys.ENTER)
    click_button(page, subject.person.sex.title())
    wait_for_element(page, ".size", "Tops")
    wait_for_element(page, "#basis", "the front and side photos")
    wait_for_element(page, "#body img")
    assert page.execute_script("return document.documentElement.scrollWidth <= innerWidth")

    click_button(page, "Inches")
    click_button(page, "Is an outline wrong?")
    outline = page.find_element(By.CSS_SELECTOR, ".photo-container img").get_attribute("src")
    click_button(page, "Not person")
    stage = page.find_element(By.CSS_SELECTOR, "#editor .stage")
    ActionChains(page).drag_and_drop_by_offset(stage, 80, 0).perform()
    click_button(page, "Done")
    wait_for_element(page, "#result [aria-pressed=true]", "Inches")
    assert (
        page.find_element(By.CSS_SELECTOR, ".photo-container img").get_attribute("src") != outline
    )


def test_a_step_is_entered_beside_its_advice(page):
    page.find_element(By.NAME, "weight").send_keys("75")
    page.find_element(By.NAME, "height").send_keys("175", Keys.ENTER)
    wait_for_element(page, "#basis", "height and weight")
    wait_for_element(page, "#result [name=tape_chest]").send_keys("98", Keys.ENTER)
    wait_for_element(page, "#basis", "tape values")
    click_button(page, "Male")
    assert wait_for_element(page, ".size b").text == "M"


def test_the_guide_captures_a_swaying_person_with_a_noisy_camera(page, posed_subject):
    def encode_url(frame):
        content = cv2.imencode(".jpg", cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))[1]
        return f"data:image/jpeg;base64,{base64.b64encode(content).decode()}"

    urls = {
        role: list(map(encode_url, make_swaying_frames(posed_subject.images[role], 0.007)))
        for role in ("front", "side")
    }
    page.execute_script(FAKE_CAMERA_SCRIPT, urls, 1000 * FRAME_INTERVAL_S)
    page.find_element(By.NAME, "height").send_keys(str(posed_subject.person.height_cm))
    click_button(page, "I am alone")
    outcome = wait_for_element(page, "#basis, #problem:not(:empty)")
    assert outcome.text == "Estimated from the front and side photos."
