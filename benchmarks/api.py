"""Throughput and latency of the JSON API, and of live frames beside it, on loopback."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import urllib3

from anthropometry import synth
from anthropometry.web.guide import FRAME_HEIGHT_PX
from benchmarks.phone_page import render_jpegs, run_server, time_call
from benchmarks.tables import print_table

CLIENT_COUNTS = (1, 4, 16)
PHOTO_REQUEST_COUNT, SMALL_REQUEST_COUNT = 64, 480  # for each number of clients
PERSON_COUNT = 4

type SendRequest = Callable[[int], object]  # takes the request's index


def run_clients(send: SendRequest, client_count: int, request_count: int) -> tuple[float, float]:
    """Return the requests per second and the 95th percentile in seconds, in a closed loop."""
    start = time.perf_counter()
    with ThreadPoolExecutor(client_count) as clients:
        latencies = list(clients.map(time_call, (partial(send, i) for i in range(request_count))))
    return request_count / (time.perf_counter() - start), float(np.quantile(latencies, 0.95))


def build_photo_form(scene: synth.Scene) -> dict[str, object]:
    photos = {role: (f"{role}.jpg", jpeg) for role, jpeg in render_jpegs(scene, 1920).items()}
    return photos | {"height": str(scene.body.height_cm), "sex": scene.person.sex}


def main() -> None:
    scenes = [synth.sample_scene(527, index) for index in range(PERSON_COUNT)]
    forms = list(map(build_photo_form, scenes))
    frame = ("frame.jpg", render_jpegs(scenes[0], FRAME_HEIGHT_PX)["front"])
    http = urllib3.PoolManager(maxsize=max(CLIENT_COUNTS) + 1, retries=False, timeout=120)
    with run_server() as url:

        def post_request(path: str, **options: object) -> None:
            response = http.request("POST", url + path, **options)
            assert response.status == 200, response.data

        def post_photos(index: int) -> None:
            post_request("api/v1/measure", fields=forms[index % len(forms)])

        def post_details(index: int) -> None:
            post_request(
                "api/v1/measure",
                fields={"height": "175", "weight": f"{60 + index % 40}", "sex": "m"},
            )

        def post_sizes(index: int) -> None:
            post_request(
                "api/v1/size", json={"measurements": {"chest": 85 + index % 40}, "sex": "male"}
            )

        def post_frame(_: int) -> None:
            post_request("frame", fields={"role": "front", "frame": frame})

        run_clients(post_photos, max(CLIENT_COUNTS), 3 * max(CLIENT_COUNTS))  # starts the workers
        rows = []
        for name, send, count in (
            ("Two photos", post_photos, PHOTO_REQUEST_COUNT),
            ("Height and weight", post_details, SMALL_REQUEST_COUNT),
            ("`/size`", post_sizes, SMALL_REQUEST_COUNT),
        ):
            figures = {clients: run_clients(send, clients, count) for clients in CLIENT_COUNTS}
            cells = {
                f"{n} clients": f"{rate:.1f} ({p95:.2f})" for n, (rate, p95) in figures.items()
            }
            rows.append({"request": name} | cells)
        print_table("Requests a second (95th percentile, s)", rows)

        post_frame(0)
        frame_count = math.ceil(PHOTO_REQUEST_COUNT / 3)
        idle_s = run_clients(post_frame, 1, frame_count)[1]
        with ThreadPoolExecutor(1) as background:
            load = background.submit(run_clients, post_photos, 16, PHOTO_REQUEST_COUNT)
            loaded_s = run_clients(post_frame, 1, frame_count)[1]
            load.result()
        latencies = {"alone": f"{idle_s:.2f}", "beside 16 clients": f"{loaded_s:.2f}"}
        print_table("A live frame's 95th percentile, s", [latencies])


if __name__ == "__main__":
    main()
