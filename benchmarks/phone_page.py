"""Server CPU time and browser latency of the phone page, compared with the Python call."""

import io
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median

import PIL.Image
from playwright.sync_api import Page, sync_playwright

import anthropometry
from anthropometry import pipeline, synth
from anthropometry.sizing import load_sizers
from anthropometry.web import responses
from anthropometry.web.form import parse_measurements
from anthropometry.web.guide import FRAME_HEIGHT_PX
from anthropometry.web.service import MeasurementService
from benchmarks.data import WORK_DIRECTORY
from benchmarks.tables import print_table

REPEAT_COUNT = 9


def time_call(
    action: Callable[[], object], clock: Callable[[], float] = time.perf_counter
) -> float:
    start = clock()
    action()
    return clock() - start


def render_jpegs(scene: synth.Scene, height_px: int) -> dict[str, bytes]:
    files = {"front": io.BytesIO(), "side": io.BytesIO()}
    for file, photo in zip(files.values(), synth.render_photos(scene, height_px), strict=True):
        PIL.Image.fromarray(photo.image).save(file, "JPEG", quality=90)
    return {role: file.getvalue() for role, file in files.items()}


def build_server_tasks(
    site: MeasurementService, scene: synth.Scene
) -> dict[str, Callable[[], object]]:
    frames, photos = render_jpegs(scene, FRAME_HEIGHT_PX), render_jpegs(scene, 1920)
    fields = {"height": str(scene.body.height_cm)}
    body = parse_measurements({"height_cm": fields["height"], "chest_cm": "100"})
    return {
        "a live front frame": lambda: site.analyse_frame(
            {"role": "front"}, {"frame": frames["front"]}
        ),
        "a live side frame": lambda: site.analyse_frame(
            {"role": "side"}, {"frame": frames["side"]}
        ),
        "the Python call": lambda: anthropometry.measure(
            *photos.values(), height_cm=fields["height"]
        ),
        "the page's result": lambda: site.build_response(
            "", site.measure_submission("", fields, photos)
        ),
        "the 3D body": lambda: responses.build_body_response(*body),
    }


def print_server_times() -> None:
    """Time each server task on rendered subjects in furnished rooms; half follow the guide."""
    site, times = MeasurementService(pipeline.Options(), load_sizers()), {}
    for index in range(1 + REPEAT_COUNT):
        for name, task in build_server_tasks(site, synth.sample_scene(527, index)).items():
            times.setdefault(name, []).append(time_call(task, time.process_time))
    rows = [  # the first person loads the models
        {
            "work": name,
            "median": f"{median(durations[1:]):.2f}",
            "slowest": f"{max(durations[1:]):.2f}",
        }
        for name, durations in times.items()
    ]
    print_table("Seconds of one core", rows)


def compare_browser_latency(page: Page, height_px: int) -> dict[str, object]:
    scene = synth.sample_scene(527, follows_guide=True)
    paths = [WORK_DIRECTORY / f"phone-{role}.jpg" for role in ("front", "side")]
    for path, photo in zip(paths, synth.render_photos(scene, height_px), strict=True):
        PIL.Image.fromarray(photo.image).save(path, quality=92)
    page.locator("#front").set_input_files(paths[0])
    page.locator("#side").set_input_files(paths[1])
    page.get_by_label("Height, barefoot").fill(str(scene.body.height_cm))
    times = []
    for _ in range(REPEAT_COUNT):  # interleaved, so that machine load affects both equally
        call = time_call(lambda: anthropometry.measure(*paths, height_cm=scene.body.height_cm))
        times.append((call, *page.evaluate(_BROWSER_TIMING_SCRIPT)))
    call, result, body = (median(column) for column in zip(*times, strict=True))
    size = f"{photo.image[..., 0].size / 1e6:.0f} MP"
    durations = {"Python call": call, "result": result, "later by": result - call, "body too": body}
    return {"photos": size} | {name: f"{value:.2f}" for name, value in durations.items()}


_BROWSER_TIMING_SCRIPT = """async () => {
  const start = performance.now();
  const shown = async (selector) => {
    while (!document.querySelector(selector)) await new Promise((go) => setTimeout(go, 5));
    return (performance.now() - start) / 1000;
  };
  document.querySelector("form").requestSubmit();
  return [await shown("#result table"), await shown("#body:not([hidden])")];
}"""


@contextmanager
def run_server() -> Iterator[str]:
    """Run `serve` on a free loopback port, and yield its URL."""
    command = [sys.executable, "-m", "anthropometry", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def main() -> None:
    print_server_times()
    WORK_DIRECTORY.mkdir(parents=True, exist_ok=True)
    with run_server() as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-gpu", "--disable-background-networking"],
        )
        page = browser.new_page(viewport={"width": 390, "height": 844})
        page.goto(url)
        rows = [compare_browser_latency(page, height_px) for height_px in (1600, 4000)]
    print_table("Median seconds, in Chromium over loopback", rows)


if __name__ == "__main__":
    main()
