"""The landmark finder protocol."""

from collections.abc import Mapping
from typing import Protocol

from anthropometry.core.arrays import Array
from anthropometry.core.view import View


class LandmarkFinder(Protocol):
    """Locates landmarks in a photo. The scale, the chords and the features follow from them."""

    def find_landmarks(self, view: View) -> Mapping[str, Array]:
        """Locate any of the points that `anthropometry.core.LANDMARKS` names.

        Parameters
        ----------
        view : View
            The shipped analysis of the photo: its capture, silhouette, viewpoint, body parts,
            outline, facing direction and landmarks.

        Returns
        -------
        mapping of str to (2,) array
            Each (x, y) in pixels of `view.capture.image`. Left and right are the person's own. An
            omitted landmark keeps its shipped position.
        """
