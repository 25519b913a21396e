"""The landmark pipeline."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from anthropometry import camera
from anthropometry.core.anatomy import LANDMARKS, MIRRORED_PARTS, mirror_name
from anthropometry.core.arrays import Array, Points
from anthropometry.core.capture import Capture
from anthropometry.core.errors import CaptureError, InputError
from anthropometry.core.landmark_finder import LandmarkFinder
from anthropometry.core.silhouette import Silhouette
from anthropometry.core.view import BodyParts, Landmarks, Profile, View, apply_homography
from anthropometry.core.viewpoint import Viewpoint
from anthropometry.geometry.curves import apply
from anthropometry.geometry.rows import measure_row_widths
from anthropometry.landmarks.align import Registration, fit_template, register_by_icp
from anthropometry.landmarks.normalise import NormalisedSilhouette, stand_upright
from anthropometry.landmarks.outline import require_person, trace_outline
from anthropometry.landmarks.parts import label_parts
from anthropometry.landmarks.profile import compute_profile
from anthropometry.landmarks.refine import refine_landmarks
from anthropometry.landmarks.tape import compute_front_chords, compute_side_chords
from anthropometry.landmarks.templates import Templates, load_templates

_SOLES = [LANDMARKS.index("sole_left"), LANDMARKS.index("sole_right")]
_HEAD_TOP = LANDMARKS.index("head_top")


@dataclass(frozen=True, eq=False)
class CoarseFit:
    """A figure after ICP. If `mirrored`, its left and right are swapped to match its template."""

    figure: NormalisedSilhouette
    is_front: bool
    mirrored: bool
    parts: BodyParts
    profile: Profile
    fit_residual: float

    def is_mirrored_in_photo(self, to_level: Array) -> bool:
        """Return whether left and right are swapped, given the homography from the photo."""
        return self.mirrored != (np.linalg.det(to_level) < 0)


def compute_coarse_fit(
    silhouette: Silhouette, templates: Templates, register: Registration = register_by_icp
) -> CoarseFit:
    """Trace the outline, match a template, label the body parts and run ICP."""
    figure = stand_upright(silhouette.coverage, trace_outline(silhouette))
    template, mirrored = templates.match(figure)
    figure = figure.mirrored() if mirrored else figure
    parts = label_parts(figure, template)
    fit = fit_template(template, figure, parts, register)
    profile = compute_profile(silhouette.coverage, figure, fit.landmarks, template.is_front)
    return CoarseFit(figure, template.is_front, mirrored, parts, profile, fit.fit_residual)


def analyse(
    capture: Capture,
    silhouette: Silhouette,
    height_cm: float,
    viewpoint: Viewpoint | None = None,
    landmark_finder: LandmarkFinder | None = None,
) -> View:
    """Compute a silhouette's parts, landmarks, chords and scale, for a front or a side view.

    Parameters
    ----------
    capture : Capture
    silhouette : Silhouette
    height_cm : float
        From skull to soles. It sets the scale.
    viewpoint : Viewpoint, optional
        The camera's pitch and focal length, used to rectify the silhouette first. By default it
        is estimated.
    landmark_finder : LandmarkFinder, optional
        Its points replace the shipped ones. The parts and the fit residual are unchanged.

    Returns
    -------
    View
        Its landmarks and chords are (x, y) in the photo's pixels.

    Raises
    ------
    CaptureError
        If the silhouette is empty or too small, or `landmark_finder` puts the head below the feet.
    InputError
        If `landmark_finder` returns anything but finite points with known names.
    """
    require_person(silhouette)
    viewpoint = viewpoint or camera.find_viewpoint(capture, silhouette)
    coverage, to_level = camera.level(silhouette.coverage, viewpoint)
    coarse = compute_coarse_fit(Silhouette(coverage), load_templates())
    refined = refine_landmarks(coarse.profile, coarse.is_front)
    build_view = partial(
        _build_view, capture, silhouette, height_cm, viewpoint, coverage, to_level, coarse
    )
    view = build_view(refined)
    if landmark_finder is None:
        return view
    map_name = mirror_name if coarse.is_mirrored_in_photo(to_level) else str
    for name, point_px in _validate_points(landmark_finder.find_landmarks(view)).items():
        point = apply(coarse.figure.to_unit, view.level_points(point_px[None]))
        refined[LANDMARKS.index(map_name(name))] = point[0]
    if refined[_HEAD_TOP, 1] >= refined[_SOLES, 1].mean():
        raise CaptureError("no_person", "The landmark finder put head_top below the soles.")
    return build_view(refined)


def _validate_points(points_px: object) -> dict[str, Array]:
    """Convert the return value of `LandmarkFinder.find_landmarks` to (2,) float arrays."""
    if not isinstance(points_px, Mapping):
        raise InputError(
            f"find_landmarks returned a {type(points_px).__name__}; expected a dict of (x, y) "
            "by landmark name."
        )
    for name, point in points_px.items():
        if name not in LANDMARKS:
            raise InputError(
                f"find_landmarks returned {name!r}; expected a name in core.LANDMARKS."
            )
        array = np.asarray(point)
        if array.shape != (2,) or array.dtype.kind not in "iuf" or not np.isfinite(array).all():
            raise InputError(
                f"find_landmarks returned {point!r} for {name}; expected a finite (x, y)."
            )
    return {name: np.array(point, float) for name, point in points_px.items()}


def _build_view(
    capture: Capture,
    silhouette: Silhouette,
    height_cm: float,
    viewpoint: Viewpoint,
    coverage: Array,
    to_level: Array,
    coarse: CoarseFit,
    refined: Points,
) -> View:
    """Derive the scale, chords and profile from the unit landmarks `refined` and `coverage`."""
    to_px = _rescale_to_stature(coarse.figure.to_px, refined)
    figure = replace(coarse.figure, to_px=to_px, rows=measure_row_widths(coverage, to_px))
    points = dict(zip(LANDMARKS, apply(coarse.figure.to_px, refined), strict=True))
    vertical_axis = figure.to_px[:, 1]
    if coarse.is_front:
        chords = compute_front_chords(figure.outline_px, points, vertical_axis, coarse.parts)
    else:  # side templates face right, so the right side is nearer the camera
        chords = compute_side_chords(figure.outline_px, points, vertical_axis, near_side="right")
    points |= {name: ends.mean(axis=0) for name, ends in chords.items()}
    centred = apply(figure.to_unit, np.array(list(points.values())))

    # Up to here, left and right follow the template, and coordinates are in the rectified image.
    to_photo, flipped = np.linalg.inv(to_level), np.linalg.det(to_level) < 0
    mirrored = coarse.is_mirrored_in_photo(to_level)
    map_name = mirror_name if mirrored else str
    labels = (
        np.array(MIRRORED_PARTS, np.uint8)[coarse.parts.labels] if mirrored else coarse.parts.labels
    )
    levelled_px = np.array([points[map_name(name)] for name in LANDMARKS])
    landmarks = Landmarks(
        dict(zip(LANDMARKS, apply_homography(to_photo, levelled_px), strict=True)),
        [apply_homography(to_photo, ring[::-1] if flipped else ring) for ring in figure.outline_px],
        "front" if coarse.is_front else "left" if mirrored else "right",
        coarse.fit_residual,
    )
    height_px = float(np.linalg.norm(vertical_axis))
    return View(
        capture,
        silhouette,
        BodyParts(labels, coarse.parts.inside, coarse.parts.to_cell @ to_level),
        landmarks,
        cm_per_px=height_cm / height_px,
        height_px=height_px,
        chords_px={
            map_name(name): apply_homography(to_photo, ends) for name, ends in chords.items()
        },
        profile=compute_profile(coverage, figure, centred, coarse.is_front),
        viewpoint=viewpoint,
        to_level=to_level,
    )


def _rescale_to_stature(to_px: Array, landmarks: Points) -> Array:
    """Rescale `to_px` so that y runs from 0 at the skull to 1 at the soles, as `height_cm` does."""
    top, bottom = landmarks[_HEAD_TOP, 1], landmarks[_SOLES, 1].mean()
    return np.column_stack([to_px[:, :2] * (bottom - top), to_px[:, 2] + to_px[:, 1] * top])
