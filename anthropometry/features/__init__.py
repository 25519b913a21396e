"""Silhouette features for scikit-learn."""

from anthropometry.features.transformer import SilhouetteFeatures

__all__ = ["SilhouetteFeatures"]
