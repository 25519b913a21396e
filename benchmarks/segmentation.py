"""Accuracy and single-core speed of each segmenter.

`python -m benchmarks.segmentation [PAIRS]`. MediaPipe's pose network is included if
ANTHROPOMETRY_POSE_MODEL names its file.
"""

import sys
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from anthropometry import synth
from anthropometry.core.capture import Capture
from anthropometry.core.errors import CaptureError
from anthropometry.core.silhouette import Segmenter, Silhouette
from anthropometry.io.photos import read_photo
from anthropometry.landmarks import analyse
from anthropometry.segmentation import Pyramid, Window, find_silhouette, get_segmenter
from anthropometry.segmentation.logit_map import PersonBox
from anthropometry.segmentation.morphology import iou
from anthropometry.training.segmenter.sources import read_labelled_archive
from benchmarks.data import DATA_DIRECTORY, POSE_MODEL
from benchmarks.tables import format_numbers, print_table, publish_table

PAIR_COUNT = 100
SKIN_TONES = ["palest", "pale", "dark", "darkest"]
TRUNK = ["chest", "waist", "hip"]


class GrabCut:
    """`cv2.grabCut` baseline: five iterations from a central box, at a height of 500 px."""

    def segment(self, capture: Capture) -> Silhouette:
        height, width = capture.image.shape[:2]
        columns = 500 * width // height
        image = cv2.resize(capture.image, (columns, 500), interpolation=cv2.INTER_AREA)
        box = (columns // 8, 10, columns * 3 // 4, 480)
        labels, *_ = cv2.grabCut(image, None, box, None, None, 5, cv2.GC_INIT_WITH_RECT)
        return Silhouette(cv2.resize(labels % 2 * np.uint8(255), (width, height)))


class PoseNetworkBaseline:
    """MediaPipe's pose network without our refinement: two passes, as in its own pipeline."""

    def __init__(self, model: Path) -> None:
        self.pose = get_segmenter("pose", model)

    def segment(self, capture: Capture) -> Silhouette:
        height, width = capture.image.shape[:2]
        full_frame_box = PersonBox.from_axis(width / 2, 0, height)
        logit_map, _ = self.pose.predict_two_pass(Pyramid(capture.image), full_frame_box)
        mask = logit_map.on(Window.from_image_shape(capture.image.shape)).log_odds > 0
        return Silhouette(mask * np.uint8(255))


def time_call(function, *arguments):
    """Return the result of `function(*arguments)` and its CPU time in ms."""
    start = time.process_time()
    return function(*arguments), 1000 * (time.process_time() - start)


def read_labelled_directory(directory: Path) -> list[tuple[np.ndarray, np.ndarray]]:
    return [
        (read_photo(path).image, cv2.imread(str(directory / "masks" / f"{path.stem}.png"), 0))
        for path in sorted((directory / "images").iterdir())
    ]


def build_everyday_rows(segmenters: dict[str, Segmenter], subject_count: int) -> list[dict]:
    """Summarise the IoU in both views of the first `subject_count` everyday test subjects."""
    records = []
    for scene in map(synth.held_out_everyday_scene, range(subject_count)):
        skin = SKIN_TONES[int(len(SKIN_TONES) * scene.outfit.skin_tone)]
        for view in synth.render_photos(scene, 800):
            for name, segmenter in segmenters.items():
                predicted = segmenter.segment(read_photo(view.image))
                records.append((name, skin, iou(predicted.mask, view.mask)))
    table = pd.DataFrame(records, columns=["segmenter", "skin", "iou"])
    return [
        {"Segmenter": name}
        | {skin.title(): f"{rows.iou[rows.skin == skin].mean():.3f}" for skin in SKIN_TONES}
        | {"Photos under 0.9, %": f"{100 * (rows.iou < 0.9).mean():.1f}"}
        for name, rows in table.groupby("segmenter", sort=False)
    ]


def build_real_photo_rows(segmenters: dict[str, Segmenter]) -> list[dict]:
    datasets = {"street": read_labelled_archive(DATA_DIRECTORY / "street/test.zip")}
    datasets |= {
        dataset: read_labelled_directory(DATA_DIRECTORY / dataset) for dataset in ("indoor", "door")
    }
    rows = []
    for name, segmenter in segmenters.items():
        row = {"Segmenter": name}
        for dataset, labelled in datasets.items():
            runs = [time_call(segmenter.segment, read_photo(image)) for image, _ in labelled]
            pairs = zip(runs, labelled, strict=True)
            scores = [iou(predicted.mask, mask > 127) for (predicted, _), (_, mask) in pairs]
            row[dataset.title()] = f"{np.mean(scores):.3f}"
            print(f"{name}, {dataset}: least IoU {min(scores):.3f}")
        row["ms a photo"] = f"{np.median([ms for _, ms in runs]):.0f}"
        rows.append(row)
    return rows


def build_speed_rows(segmenter: Segmenter) -> list[dict]:
    large = cv2.resize(
        cv2.imread(str(DATA_DIRECTORY / "indoor/images/office_front.jpg")), (3000, 4000)
    )
    jpeg = cv2.imencode(".jpg", large)[1]
    photo = read_photo(jpeg.tobytes())
    png = cv2.imencode(".png", synth.render_silhouettes(synth.sample_scene(0))[0].coverage)[1]
    steps = {
        "Decode a 12 MP JPEG in full": (cv2.imdecode, jpeg, cv2.IMREAD_COLOR),
        "Segment it, once read": (segmenter.segment, photo),
        "Decode a silhouette 960 px high": (cv2.imdecode, png, cv2.IMREAD_GRAYSCALE),
        "Tidy it, once read": (find_silhouette, read_photo(png.tobytes()), segmenter),
    }
    rows = []
    for name, call in steps.items():
        ms = np.median([time_call(*call)[1] for _ in range(9)])
        tracemalloc.start()
        time_call(*call)
        peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        rows.append({"step": name, "ms": f"{ms:.1f}", "arrays, MB": f"{peak_mb:.0f}"})
    return rows


def measure_chords_mm(capture: Capture, silhouette: Silhouette, height_cm: float) -> pd.Series:
    try:
        view = analyse(capture, silhouette, height_cm)
    except CaptureError:
        return pd.Series(np.nan, TRUNK)
    return 10 * pd.Series([view.chord_cm(name) for name in TRUNK], TRUNK, float)


def generate_rendered_records(segmenter: Segmenter, scene: synth.Scene):
    """Score each view against its true mask, without and with a misaligned background photo."""
    jitter = cv2.getRotationMatrix2D((0, 0), 0.4, 1) + np.array([[0, 0, 4], [0, 0, 6]])
    for view in synth.render_photos(scene, 1200):
        photo, height_cm = read_photo(view.image), scene.person.height_cm
        true_mm = measure_chords_mm(photo, Silhouette(view.coverage), height_cm)
        room = cv2.convertScaleAbs(view.empty_room, alpha=0.9)
        room = cv2.warpAffine(room, jitter, room.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        for has_background, capture in enumerate([photo, replace(photo, background=room)]):
            predicted = segmenter.segment(capture)
            yield {
                "helped": bool(has_background),
                "skin": scene.outfit.skin_tone,
                "iou": iou(predicted.mask, view.mask),
                "doubt": np.inf
                if predicted.doubt is None
                else predicted.doubt.mean() / predicted.mask.mean(),
                **(measure_chords_mm(capture, predicted, height_cm) - true_mm),
            }


def build_rendered_rows(segmenter: Segmenter, scenes: list[synth.Scene]) -> list[dict]:
    views = pd.DataFrame(
        [row for scene in scenes for row in generate_rendered_records(segmenter, scene)]
    )
    without_background = views[~views.helped]
    groups = {
        "All": without_background,
        "The 80% with least doubt": without_background[
            without_background.doubt <= without_background.doubt.quantile(0.8, "lower")
        ],
        "All, with `--background`": views[views.helped],
    }
    return [
        {
            "photos": name,
            "count": len(group),
            "nobody found": group[TRUNK].isna().all(axis=1).sum(),
            "IoU": f"{group.iou.mean():.3f}",
            "mean error": format_numbers(group[TRUNK].abs().mean()),
            "median error": format_numbers(group[TRUNK].abs().median()),
            "median bias": format_numbers(group[TRUNK].median()),
        }
        for name, group in groups.items()
    ]


def main(pair_count: int = PAIR_COUNT) -> None:
    cv2.setNumThreads(1)
    segmenters = {f"`{name}`": get_segmenter(name) for name in ("auto", "learned")}
    rows = build_everyday_rows(segmenters, pair_count)
    publish_table("segmentation.everyday", rows, is_full_size=pair_count == PAIR_COUNT)
    segmenters["`network`"] = get_segmenter("network")
    if POSE_MODEL:
        segmenters["`pose`"] = get_segmenter("pose", Path(POSE_MODEL))
        segmenters["MediaPipe's pose network alone"] = PoseNetworkBaseline(Path(POSE_MODEL))
    segmenters |= {f"`{name}`": get_segmenter(name) for name in ("graphcut", "canny")}
    auto, scenes = segmenters["`auto`"], synth.held_out_scenes(pair_count // 2)
    rows = build_real_photo_rows(segmenters | {"`cv2.grabCut`": GrabCut()})
    publish_table("segmentation.real", rows, is_full_size=bool(POSE_MODEL))
    print_table("Time", build_speed_rows(auto))
    title = "Rendered test set: chest / waist / hip chords against the true masks', mm"
    print_table(title, build_rendered_rows(auto, scenes))
    rooms = (synth.render_room(scene.room_seed, scene.front.camera, 600) for scene in scenes)
    false_positive_count = sum(auto.segment(read_photo(room)).mask.any() for room in rooms)
    print(f"\nA figure was seen in {false_positive_count} of {len(scenes)} empty rooms.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
