"""Tape measurements of a person from a front photo, a side photo and their height."""

from anthropometry.core.version import __version__ as __version__

# Lazily, so that `--help` need not wait for OpenCV.
lazy from anthropometry.batch.api import measure_folder
lazy from anthropometry.calibration.api import calibrate
lazy from anthropometry.core.capture import Person
lazy from anthropometry.core.errors import InputError
lazy from anthropometry.core.estimate import Estimate, Estimator
lazy from anthropometry.core.landmark_finder import LandmarkFinder
lazy from anthropometry.core.result import Result
lazy from anthropometry.core.silhouette import Segmenter, Silhouette
lazy from anthropometry.evaluation.api import evaluate
lazy from anthropometry.pipeline.api import measure

__all__ = [
    "Estimate",
    "Estimator",
    "InputError",
    "LandmarkFinder",
    "Person",
    "Result",
    "Segmenter",
    "Silhouette",
    "calibrate",
    "evaluate",
    "measure",
    "measure_folder",
]
