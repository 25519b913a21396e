"""Batch measurement of a roster, with a result cache for resuming."""

lazy from anthropometry.batch.api import measure_folder

__all__ = ["measure_folder"]
