"""Calibration: fitting and applying a mapping from a method's values to a user's tape values."""
