"""From landmarked silhouettes to the distribution of a person's measurements."""

lazy from anthropometry.estimators.deep import DeepEstimator
lazy from anthropometry.estimators.evidence import PhotoEvidence, given_photos
lazy from anthropometry.estimators.metadata import condition_on_metadata
lazy from anthropometry.estimators.photo_model import load_photo_model
lazy from anthropometry.estimators.registry import METHODS, get_estimator
lazy from anthropometry.estimators.tape import condition_on_tape

__all__ = [
    "METHODS",
    "DeepEstimator",
    "PhotoEvidence",
    "condition_on_metadata",
    "condition_on_tape",
    "get_estimator",
    "given_photos",
    "load_photo_model",
]
