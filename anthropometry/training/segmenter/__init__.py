"""Fitting the learned segmenter to street photos, collages and rendered people."""
