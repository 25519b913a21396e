"""Measurement files for pattern software."""
