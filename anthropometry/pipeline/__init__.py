"""The pipeline for one person, from photos to a result."""

lazy from anthropometry.pipeline.no_photos import measure_without_photos
lazy from anthropometry.pipeline.options import Options, load_components
lazy from anthropometry.pipeline.pair import build_result, measure_pair
lazy from anthropometry.pipeline.preprocessing import PhotoInput, PreprocessedPair, preprocess_pair

__all__ = [
    "Options",
    "PhotoInput",
    "PreprocessedPair",
    "build_result",
    "load_components",
    "measure_pair",
    "measure_without_photos",
    "preprocess_pair",
]
