"""The shipped landmark method as a `LandmarkFinder`, with a replaceable registration step."""

from dataclasses import dataclass

import numpy as np

from anthropometry import camera
from anthropometry.core.anatomy import LANDMARKS, mirror_name
from anthropometry.core.arrays import Array
from anthropometry.core.silhouette import Silhouette
from anthropometry.core.view import View, apply_homography
from anthropometry.geometry.curves import apply
from anthropometry.landmarks.align import Registration, register_by_icp
from anthropometry.landmarks.analysis import compute_coarse_fit
from anthropometry.landmarks.refine import refine_landmarks
from anthropometry.landmarks.templates import load_templates


@dataclass(frozen=True)
class IcpLandmarkFinder:
    """Transfers the nearest template's landmarks by registering each of its body parts.

    Parameters
    ----------
    register : callable
        Takes one part's template points (n, 2) and outline points (m, 2), in figure heights, and
        returns the (2, 3) transform of the template points. By default, the shipped ICP.
    refine : bool
        Whether the shipped regression then corrects the landmarks for hair, shoes and clothes.
    """

    register: Registration = register_by_icp
    refine: bool = True

    def find_landmarks(self, view: View) -> dict[str, Array]:
        """Return all 32 landmarks as (x, y) in pixels of `view.capture.image`."""
        coverage, to_level = camera.level(view.silhouette.coverage, view.viewpoint)
        coarse = compute_coarse_fit(Silhouette(coverage), load_templates(), self.register)
        points = coarse.profile.landmarks
        if self.refine:
            points = refine_landmarks(coarse.profile, coarse.is_front)
        points_px = apply_homography(np.linalg.inv(to_level), apply(coarse.figure.to_px, points))
        map_name = mirror_name if coarse.is_mirrored_in_photo(to_level) else str
        return dict(zip(map(map_name, LANDMARKS), points_px, strict=True))
