"""Fitting the segmentation network."""
