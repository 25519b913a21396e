"""The foreground mask of a photo, and the segmenter protocol."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

lazy import cv2

from anthropometry.core.arrays import Array, Mask
from anthropometry.core.capture import Capture
from anthropometry.core.drawable import Drawable


@dataclass(frozen=True, eq=False)
class Silhouette(Drawable):
    """One person's foreground mask on the grid of `Capture.image`. It is empty if none was found.

    Attributes
    ----------
    coverage : (H, W) array of uint8
        255 inside, 0 outside, and fractional along a sub-pixel edge.
    doubt : 2-D array of float32, optional
        The per-pixel probability that the mask is wrong, over the whole frame at any resolution.
    second_person : float
        The area of the next largest person, as a fraction of this one's.
    source : str
        The segmenter's name, or `given` if the input was already a mask.
    """

    coverage: Array
    doubt: Array | None = None
    second_person: float = 0.0
    source: str = ""

    @cached_property
    def box_px(self) -> tuple[int, ...]:
        """The foreground's bounding box: left, top, width and height."""
        return tuple(cv2.boundingRect(self.coverage))

    @property
    def mask(self) -> Mask:
        return self.coverage > 127


class Segmenter(Protocol):
    """Finds the person in a photo."""

    def segment(self, capture: Capture) -> Silhouette | Array:
        """Outline the person.

        Parameters
        ----------
        capture : Capture
            Its `image` is an upright (H, W, 3) array of RGB uint8.

        Returns
        -------
        Silhouette or (H, W) array
            A plain mask holds booleans, or numbers from 0 to 1 or from 0 to 255.
        """
