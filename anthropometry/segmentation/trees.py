"""Boosted decision trees that label a pixel by probing the feature planes around it."""

from dataclasses import dataclass

import cv2
import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.compiled import jit_compile
from anthropometry.learning.boosted_trees import BoostedTrees


@dataclass(frozen=True, eq=False)
class ProbeTrees(BoostedTrees):
    """Boosted trees over offset features (Shotton et al. 2011).

    A probe reads a plane at an offset from the pixel, either as it is or relative to the pixel's
    own value.
    """

    probes: Array  # (probes, 4) int16: plane, dx, dy, relative

    def predict_pixel_logits(self, planes: list[Array], pixels: Array) -> Array:
        """Return the ensemble's summed log-odds at each of the flat indices `pixels`."""
        return self.predict_logits(extract_probe_features(planes, self.probes, pixels))


def extract_probe_features(planes: list[Array], probes: Array, pixels: Array) -> Array:
    """Return a (probes, pixels) uint8 feature matrix. Each plane's border is replicated."""
    padding = int(np.abs(probes[:, 1:3]).max())
    padded = np.empty((len(planes), *np.add(planes[0].shape, 2 * padding)), np.uint8)
    for plane, target in zip(planes, padded, strict=True):
        cv2.copyMakeBorder(plane, padding, padding, padding, padding, cv2.BORDER_REPLICATE, target)
    rows, columns = np.divmod(pixels, planes[0].shape[1])
    return _gather_probe_values(
        padded, probes, (rows * padded.shape[2] + columns).astype(np.uint32), padding
    )


@jit_compile
def _gather_probe_values(padded: Array, probes: Array, corners: Array, padding: int) -> Array:
    width = padded.shape[2]
    features = np.empty((len(probes), len(corners)), np.uint8)
    for probe in range(len(probes)):
        plane, dx, dy, relative = probes[probe]
        values, feature_row = padded[plane].ravel(), features[probe]
        centre_values, offset_values = (
            values[padding * width + padding :],
            values[(padding + dy) * width + padding + dx :],
        )
        if relative:
            for i, corner in enumerate(corners):
                feature_row[i] = min(
                    max(128 + np.int32(offset_values[corner]) - centre_values[corner], 0), 255
                )
        else:
            for i, corner in enumerate(corners):
                feature_row[i] = offset_values[corner]
    return features
