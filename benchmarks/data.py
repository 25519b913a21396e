"""Paths of the real data sets and of the benchmarks' working directory."""

import os
from pathlib import Path

ROOT = Path(__file__).parent.parent
DATA_DIRECTORY = Path(os.environ.get("ANTHROPOMETRY_DATA", ROOT.parent / "shared" / "data"))
# Unpacked and derived files, cached between runs. Delete the directory to clear the cache.
WORK_DIRECTORY = Path(os.environ.get("ANTHROPOMETRY_WORK", ROOT / "build" / "benchmarks"))
POSE_MODEL = os.environ.get("ANTHROPOMETRY_POSE_MODEL")  # pose_landmark_full.tflite
