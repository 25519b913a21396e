"""Rendering speed, and a contact sheet of rendered and BodyM silhouettes.

`python -m benchmarks.synth [PAIRS]`
"""

import sys
import time
from dataclasses import replace

import cv2
import numpy as np

from anthropometry import synth
from anthropometry.estimators.deep import Frame
from anthropometry.geometry.camera import aim
from anthropometry.parallel.mapping import map_unordered
from anthropometry.training.bodym import read_split
from benchmarks.bodym import unpack_bodym
from benchmarks.data import WORK_DIRECTORY
from benchmarks.tables import print_table

CORE_COUNT = 2
TILE = Frame("silhouette", 320, 190)
ROW_COUNT, PAIRS_PER_ROW = 3, 5
BODYM_CAMERA_CM = 180, 118  # its distance, and the height at which the mean silhouettes agree


def render_silhouette_pair(index: int) -> None:
    scene = synth.sample_scene(0, index)
    synth.render_silhouettes(scene)
    synth.true_measurements(scene)


def render_photo_pair(index: int) -> None:
    synth.render_photos(synth.sample_scene(0, index))


def time_renderer(label: str, render, count: int) -> dict[str, object]:
    render(0)
    started = time.process_time()
    for index in range(20):
        render(index)
    cpu_ms = (time.process_time() - started) / 20 * 1000
    started = time.perf_counter()
    pair_count = sum(1 for _ in map_unordered(render, range(count), CORE_COUNT))
    return {
        "960 px high": label,
        "processor ms a pair": round(cpu_ms),
        "pairs": pair_count,
        f"seconds on {CORE_COUNT} cores": round(time.perf_counter() - started),
    }


def build_tile(coverages: list[np.ndarray], height_cm: float) -> np.ndarray:
    return np.hstack([TILE.crop(coverage, None, "right", height_cm)[0] for coverage in coverages])


def render_tile(index: int) -> np.ndarray:
    scene = synth.sample_scene(0, index, follows_guide=True)
    camera = aim(scene.body.height_cm, *BODYM_CAMERA_CM)
    front = replace(scene.front, camera=camera, position_cm=(0, 0))
    views = synth.render_silhouettes(replace(scene, front=front, side=replace(front, turn_deg=90)))
    rng = np.random.default_rng(index)
    return build_tile([synth.degrade(view.coverage, rng) for view in views], scene.body.height_cm)


def build_contact_sheet() -> np.ndarray:
    """Tile rows of real silhouettes in grey, each above a row of rendered ones in white."""
    directory, count = unpack_bodym() / "train", ROW_COUNT * PAIRS_PER_ROW
    real = [
        build_tile(
            [cv2.imread(str(directory / name), 0) for name in (row.front, row.side)], row.height_cm
        )
        for row in read_split(directory).drop_duplicates("person").head(count).itertuples()
    ]
    tiles = np.array([np.array(real) // 3 * 2, list(map(render_tile, range(count)))])
    rows = tiles.reshape(2, ROW_COUNT, PAIRS_PER_ROW, *real[0].shape)
    return np.vstack([np.hstack(source[row]) for row in range(ROW_COUNT) for source in rows])


def main(pair_count: int = 10_000) -> None:
    print_table(
        "Rendering",
        [
            time_renderer("silhouettes", render_silhouette_pair, pair_count),
            time_renderer("photos", render_photo_pair, pair_count // 100),
        ],
    )
    sheet = build_contact_sheet()
    cv2.imwrite(str(WORK_DIRECTORY / "contact-sheet.png"), sheet)
    print(f"\nThe contact sheet is {WORK_DIRECTORY / 'contact-sheet.png'}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
