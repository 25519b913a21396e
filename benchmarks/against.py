"""Compare this checkout's CPU time with another's: `python -m benchmarks.against CHECKOUT`.

Each runs in a separate single-threaded process, and their runs on the real photos are interleaved.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.data import DATA_DIRECTORY
from benchmarks.tables import print_table

REPEAT_COUNT = 9
_WORKER_SCRIPT = """
import sys, time, cv2, anthropometry
cv2.setNumThreads(1)
for line in sys.stdin:
    start = time.process_time()
    anthropometry.measure(*line.strip().split("\\t"), height_cm=172)
    print(1000 * (time.process_time() - start), flush=True)
"""


def start_worker(checkout: Path) -> subprocess.Popen:
    thread_limits = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    environment = os.environ | thread_limits | {"PYTHONPATH": str(checkout.resolve())}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", _WORKER_SCRIPT]
    return subprocess.Popen(command, cwd=checkout, env=environment, **pipes)


def time_measurement_ms(process: subprocess.Popen, photos: list[Path]) -> float:
    print(*(photo.resolve() for photo in photos), sep="\t", file=process.stdin, flush=True)
    return float(process.stdout.readline())


def main(other_checkout: Path) -> None:
    groups = {
        "The indoor pair": [sorted(DATA_DIRECTORY.glob("indoor/images/office*"))],
        "Indoor fronts": [[photo] for photo in DATA_DIRECTORY.glob("indoor/images/wall*")],
        "Door fronts": [[photo] for photo in DATA_DIRECTORY.glob("door/images/*")],
    }
    rows = []
    with (
        start_worker(Path(__file__).parent.parent) as current_worker,
        start_worker(other_checkout) as other_worker,
    ):
        for name, photo_sets in groups.items():
            times = [
                [
                    [
                        time_measurement_ms(process, photos)
                        for process in (current_worker, other_worker)
                    ]
                    for photos in photo_sets
                ]
                for _ in range(1 + REPEAT_COUNT)  # the first repeat loads the models
            ]
            current_ms, other_ms = np.median(times[1:], axis=0).mean(axis=0)
            cells = {"here, ms": f"{current_ms:.0f}", "there, ms": f"{other_ms:.0f}"}
            rows.append({"photos": name, **cells, "ratio": f"{current_ms / other_ms:.2f}"})
    print_table(f"Beside {other_checkout.name}", rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
