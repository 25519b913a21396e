"""Model files: their format, their provenance, and the selection of the active ones."""

from anthropometry.models.files import (
    ModelFile,
    Provenance,
    compute_model_digest,
    load_model,
    save_model,
)
from anthropometry.models.registry import (
    SHIPPED_MODEL_DIRECTORY,
    cache_per_model_directory,
    cache_per_view,
    compute_models_digest,
    get_model_path,
    get_models_label,
    using_models,
)

__all__ = [
    "SHIPPED_MODEL_DIRECTORY",
    "ModelFile",
    "Provenance",
    "cache_per_model_directory",
    "cache_per_view",
    "compute_model_digest",
    "compute_models_digest",
    "get_model_path",
    "get_models_label",
    "load_model",
    "save_model",
    "using_models",
]
