"""Outlines of rendered people whose parts and landmarks are known."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from anthropometry.core.arrays import Array, Points
from anthropometry.core.compiled import jit_compile
from anthropometry.landmarks.normalise import NormalisedSilhouette
from anthropometry.models import cache_per_model_directory, get_model_path, load_model

TEMPLATES_FILE = "templates.npz"
DESCRIPTOR_SIZE = 32  # cells per side of the image that is used to match templates
NEAREST_TEMPLATE_COUNT = 7


@dataclass(frozen=True, eq=False)
class Template:
    """One rendered figure in unit coordinates. Side templates face right."""

    is_front: bool
    labels: Array  # the `Part` of each cell of the figure's grid
    outline: Points
    outline_parts: Array
    landmarks: Points  # in the order of `anatomy.LANDMARKS`


@dataclass(frozen=True, eq=False)
class Templates:
    """Templates of many builds and stances. Each array stacks one `Template` field."""

    is_front: Array
    descriptors: Array
    labels: Array
    outlines: Array
    outline_parts: Array
    landmarks: Array

    def match(self, figure: NormalisedSilhouette) -> tuple[Template, bool]:
        """Return the template nearest to `figure`, and whether it matches the mirrored figure.

        Of the four groups (front or side, mirrored or not), the one with the lowest summed
        distance over its `NEAREST_TEMPLATE_COUNT` nearest templates is chosen.
        """
        distances = {
            mirrored: _compute_squared_distances(compute_descriptor(variant), self.descriptors)
            for mirrored, variant in ((False, figure), (True, figure.mirrored()))
        }
        groups = [
            (np.where(self.is_front == is_front, distances[mirrored], np.inf), mirrored)
            for is_front in (True, False)
            for mirrored in distances
        ]
        best_distances, mirrored = min(
            groups, key=lambda group: np.sort(group[0])[:NEAREST_TEMPLATE_COUNT].sum()
        )
        index = best_distances.argmin()
        template = Template(
            bool(self.is_front[index]),
            self.labels[index],
            self.outlines[index].astype(float),
            self.outline_parts[index],
            self.landmarks[index].astype(float),
        )
        return template, mirrored


def compute_descriptor(figure: NormalisedSilhouette) -> Array:
    """Downsample and blur the thumbnail, so that arms at slightly different angles overlap."""
    downscaled = cv2.resize(
        figure.thumbnail, (DESCRIPTOR_SIZE, DESCRIPTOR_SIZE), interpolation=cv2.INTER_AREA
    )
    return (255 * np.sqrt(cv2.GaussianBlur(downscaled, (3, 3), 0.6))).astype(np.uint8).ravel()


@jit_compile
def _compute_squared_distances(descriptor: Array, descriptors: Array) -> Array:
    """Compare uint8 `descriptor` with each row of `descriptors`, without a copy as floats."""
    distances = np.empty(len(descriptors))
    for row in range(len(descriptors)):
        total = np.int32(0)
        for index in range(len(descriptor)):
            difference = np.int32(descriptors[row, index]) - np.int32(descriptor[index])
            total = np.int32(total + difference * difference)
        distances[row] = total
    return distances


@cache_per_model_directory
def load_templates(path: Path | None = None) -> Templates:
    """Load the outline templates, which are cached.

    Parameters
    ----------
    path : Path, optional
        A templates model file. By default, the shipped one.

    Returns
    -------
    Templates
        Its `match(figure)` returns the nearest `Template` and whether it is mirrored.
    """
    arrays = dict(load_model(path or get_model_path(TEMPLATES_FILE), "templates").arrays)
    return Templates(descriptors=arrays.pop("sketches"), **arrays)
