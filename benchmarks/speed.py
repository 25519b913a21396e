"""Single-core time against a plain decode, `cv2.grabCut` and MediaPipe, and cold-start time."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

import anthropometry
from anthropometry import landmarks, quality, synth
from anthropometry.core.capture import Person
from anthropometry.io.photos import read_photo
from anthropometry.pipeline import Options, load_components
from anthropometry.segmentation import find_silhouette
from benchmarks.data import DATA_DIRECTORY, POSE_MODEL
from benchmarks.segmentation import GrabCut, PoseNetworkBaseline
from benchmarks.tables import print_table, publish_table

SUBJECT_COUNT, REPEAT_COUNT = 4, 5
SEED = 2027  # nothing was tuned on this series

Pair = tuple[list[Path], float]  # front and side, and the height


def get_cpu_time_s() -> float:
    """Return the CPU time of this process and of its finished children."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def time_calls_ms(*calls: Callable[[], object], repeats: int = REPEAT_COUNT) -> list[float]:
    """Return each call's median CPU time. Calls are interleaved, so load affects all equally."""
    times = np.zeros((repeats + 1, len(calls)))
    for repeat, (index, call) in ((t, c) for t in range(repeats + 1) for c in enumerate(calls)):
        start = get_cpu_time_s()
        call()
        times[repeat, index] = 1000 * (get_cpu_time_s() - start)
    return np.median(times[1:], axis=0).tolist()  # the first repeat warms the caches


def enlarge_to_12_mp(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Resize `image` to 12 MP and add sensor noise, on which the decoding time depends."""
    scale = (12e6 / image[..., 0].size) ** 0.5
    large = cv2.resize(image, None, fx=scale, fy=scale)
    return cv2.add(large, rng.integers(0, 7, large.shape, np.uint8))


def write_enlarged_pair(paths: list[Path], directory: Path) -> list[Path]:
    rng = np.random.default_rng(0)
    for path in paths:
        large = enlarge_to_12_mp(cv2.imread(str(path)), rng)
        cv2.imwrite(str(directory / path.name), large, [cv2.IMWRITE_JPEG_QUALITY, 92])
    return [directory / path.name for path in paths]


def write_pairs(directory: Path) -> dict[str, list[Pair]]:
    """Write each subject as 12 MP photos with sensor noise, as 1 MP photos and as silhouettes."""
    rng, pairs = np.random.default_rng(0), {}
    for index in range(SUBJECT_COUNT):
        scene = synth.in_plain_room(synth.sample_scene(SEED, index, follows_guide=True))
        views = synth.render_photos(scene, 2000)
        large = [enlarge_to_12_mp(view.image[..., ::-1], rng) for view in views]
        kinds = {
            "12 MP.jpg": large,
            "1 MP.jpg": [
                cv2.resize(x, None, fx=0.3, fy=0.3, interpolation=cv2.INTER_AREA) for x in large
            ],
            "silhouettes.png": [v.mask * np.uint8(255) for v in synth.render_silhouettes(scene)],
        }
        for kind, images in kinds.items():
            paths = [directory / f"{index} {view} {kind}" for view in ("front", "side")]
            for path, image in zip(paths, images, strict=True):
                cv2.imwrite(str(path), image, [cv2.IMWRITE_JPEG_QUALITY, 92] * ("jpg" in kind))
            pairs.setdefault(Path(kind).stem, []).append((paths, scene.person.height_cm))
    return pairs


def compare_with_reference(
    name: str, pairs: list[Pair], reference: str, read: Callable[[str], object]
) -> dict:
    times = [
        time_calls_ms(
            partial(anthropometry.measure, *paths, height_cm=height_cm),
            lambda paths=paths: [read(str(path)) for path in paths],
            repeats=2 if "grabCut" in reference else REPEAT_COUNT,
        )
        for paths, height_cm in pairs
    ]
    measure_ms, reference_ms = np.mean(times, axis=0)
    return {
        "Photos": name,
        "Ours, ms": f"{measure_ms:.0f}",
        "Compared with": reference,
        "Its time, ms": f"{reference_ms:.1f}",
        "Ratio": f"{measure_ms / reference_ms:.2f}",
    }


def build_pipeline_rows(pairs: dict[str, list[Pair]], directory: Path) -> list[dict]:
    read_grey = partial(cv2.imread, flags=cv2.IMREAD_GRAYSCALE)
    rows = [
        compare_with_reference(f"{name} pair", pairs[name], "`cv2.imread`", cv2.imread)
        for name in ("12 MP", "1 MP")
    ]
    rows.append(
        compare_with_reference(
            "Ready silhouettes", pairs["silhouettes"], "grey `cv2.imread`", read_grey
        )
    )
    if DATA_DIRECTORY.is_dir():
        captures = {
            str(path): read_photo(path) for path in (DATA_DIRECTORY / "indoor/images").iterdir()
        }
        run_grabcut = lambda path: GrabCut().segment(captures[path])  # noqa: E731
        office = [Path(path) for path in sorted(captures) if "office" in path]
        fronts = [([Path(path)], 172.0) for path in captures if "office" not in path]
        indoor = [(office, 172.0), *fronts]
        enlarged = [(write_enlarged_pair(office, directory), 172.0)]
        rows.append(
            compare_with_reference("The indoor pair at 12 MP", enlarged, "`cv2.imread`", cv2.imread)
        )
        rows.append(compare_with_reference("Indoor photos", indoor, "`cv2.grabCut`", run_grabcut))
        if POSE_MODEL:
            pose = PoseNetworkBaseline(Path(POSE_MODEL))
            run_pose_network = lambda path: pose.segment(read_photo(path))  # noqa: E731
            rows.append(
                compare_with_reference(
                    "Indoor photos", indoor, "MediaPipe's network", run_pose_network
                )
            )
    return rows


def time_steps_ms(paths: list[Path], height_cm: float) -> dict[str, float]:
    components, person = load_components(Options()), Person(height_cm)
    captures = [read_photo(path) for path in paths]
    segmented = [(capture, find_silhouette(capture, components.segmenter)) for capture in captures]
    views = [landmarks.analyse(*arguments, height_cm) for arguments in segmented]
    steps = {
        "read": lambda: [read_photo(path) for path in paths],
        "segment": lambda: [find_silhouette(capture, components.segmenter) for capture in captures],
        "landmarks": lambda: [landmarks.analyse(*arguments, height_cm) for arguments in segmented],
        "checks": partial(quality.check_views, *views),
        "estimate": partial(components.estimator.estimate, *views, person),
    }
    return dict(zip(steps, time_calls_ms(*steps.values()), strict=True))


def build_step_rows(pairs: dict[str, list[Pair]]) -> list[dict]:
    rows = []
    for name, subject_pairs in pairs.items():
        times = [time_steps_ms(*pair) for pair in subject_pairs]
        means = {
            step.title(): f"{statistics.mean(step_times[step] for step_times in times):.1f}"
            for step in times[0]
        }
        rows.append({"Pair": name, **means})
    return rows


def build_cold_start_rows(pair: Pair) -> list[dict]:
    base_command = [sys.executable, "-m", "anthropometry"]
    commands = {
        '`python -c "import cv2"`': [sys.executable, "-c", "import cv2"],
        '`python -c "import cv2, numpy"`': [sys.executable, "-c", "import cv2, numpy"],
        "`--help`": [*base_command, "--help"],
        "`measure`, a 12 MP pair": [*base_command, "measure", *pair[0], "--height", str(pair[1])],
    }
    times = time_calls_ms(
        *(partial(subprocess.run, c, capture_output=True) for c in commands.values())
    )
    return [
        {"from cold": name, "ms": f"{ms:.0f}"} for name, ms in zip(commands, times, strict=True)
    ]


def main() -> None:
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as temporary_directory, threadpool_limits(1):
        pairs = write_pairs(directory := Path(temporary_directory))
        rows = build_pipeline_rows(pairs, directory)
        publish_table("speed.pipeline", rows, is_full_size=DATA_DIRECTORY.is_dir())
        publish_table("speed.steps", build_step_rows(pairs))
        print_table("Starting", build_cold_start_rows(pairs["12 MP"][0]))


if __name__ == "__main__":
    main()
