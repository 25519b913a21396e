"""Bayes' rule on a grid of pitches and focal lengths, with one likelihood factor per source."""

from dataclasses import replace

import cv2
import numpy as np

from anthropometry.camera.lines import Keystone, room_keystone, upright_segments
from anthropometry.camera.proportions import compute_perspective, predict_perspective
from anthropometry.core.arrays import Array
from anthropometry.core.capture import Capture
from anthropometry.core.silhouette import Silhouette
from anthropometry.core.viewpoint import Viewpoint

PITCHES_DEG = np.arange(-50.0, 45.1, 0.5)[:, None]
HEIGHT_TO_FOCAL_RATIOS = np.geomspace(0.12, 1.9, 56)  # the figure's height over the focal length
SENSOR_STD_DEG = 1.5
EXIF_LOG_FOCAL_STD = 0.04  # EXIF rounds it to a millimetre
# With no EXIF, a phone's aspect ratio suggests its main lens: about 26 mm equivalent.
PHONE_ASPECT_RATIOS, PHONE_FOCAL_RATIO, PHONE_LOG_FOCAL_STD = (4 / 3, 16 / 9), 0.77, 0.14
# Each source's constant outlier likelihood, relative to the peak of its Gaussian likelihood.
OUTLIER_LIKELIHOODS = {"sensor": 1e-4, "lens": 1e-3, "phone": 0.1, "room": 3e-3}


def find_viewpoint(capture: Capture, silhouette: Silhouette) -> Viewpoint:
    """Estimate the camera's pitch and focal length from the photo, its metadata and the body.

    Parameters
    ----------
    capture : Capture
        Its `pitch_deg` and `focal_px` are used if present. A saved mask's stored viewpoint is
        returned without estimation.
    silhouette : Silhouette
        Not empty.

    Returns
    -------
    Viewpoint
        The posterior from `fuse`.
    """
    if metadata := capture.mask_metadata:
        return replace(
            metadata.viewpoint, focal_px=metadata.viewpoint.focal_px * len(capture.image)
        )
    keystone = None
    if capture.cutout is None:
        keystone = room_keystone(upright_segments(capture.image, silhouette.coverage))
    return fuse(silhouette.coverage, capture.pitch_deg, capture.focal_px, keystone)


def fuse(
    coverage: Array,
    pitch_deg: float | None = None,
    focal_px: float | None = None,
    keystone: Keystone | None = None,
) -> Viewpoint:
    """Combine the evidence on pitch and focal length by Bayes' rule on a grid.

    The prior is a Student's t distribution around `predict_perspective(coverage)`. Each other
    source multiplies it by exp(-z² / 2) + ε, where z is its standardised residual. The outlier
    term ε > 0 keeps any source from being certain, since a wrong pitch costs more than none.

    Parameters
    ----------
    coverage : (H, W) uint8 array
    pitch_deg : float, optional
        From the phone's sensor, positive upward.
    focal_px : float, optional
        From EXIF.
    keystone : Keystone, optional
        From `room_keystone`.

    Returns
    -------
    Viewpoint
        The posterior means and standard deviations. The focal length is averaged in log space.
    """
    focals_px = cv2.boundingRect(coverage)[3] / HEIGHT_TO_FOCAL_RATIOS
    prior = predict_perspective(coverage)  # already a posterior, so it serves as the prior
    differences = compute_perspective(coverage, PITCHES_DEG, focals_px) - prior.mean
    squared_distances = np.sum(differences @ np.linalg.inv(prior.covariance) * differences, axis=-1)
    # Student's t, multiplied by the grid's Jacobian.
    posterior = (1 + squared_distances / 8) ** -5 * focals_px**-1
    z_scores = {}
    if pitch_deg is not None:
        z_scores["sensor"] = (PITCHES_DEG - pitch_deg) / SENSOR_STD_DEG
    if keystone:
        implied_keystones = np.tan(np.radians(PITCHES_DEG)) * len(coverage) / focals_px
        z_scores["room"] = (implied_keystones - keystone.value) / keystone.std
    long_px, short_px = max(coverage.shape), min(coverage.shape)
    if focal_px:
        z_scores["lens"] = np.log(focals_px / focal_px) / EXIF_LOG_FOCAL_STD
    elif np.isclose(long_px / short_px, PHONE_ASPECT_RATIOS, rtol=0.01).any():
        z_scores["phone"] = np.log(focals_px / (PHONE_FOCAL_RATIO * long_px)) / PHONE_LOG_FOCAL_STD
    for source, z_score in z_scores.items():
        posterior = posterior * (np.exp(-(z_score**2) / 2) + OUTLIER_LIKELIHOODS[source])
    pitch, pitch_std = _compute_mean_and_std(PITCHES_DEG[:, 0], posterior.sum(axis=1))
    log_focal, log_focal_std = _compute_mean_and_std(np.log(focals_px), posterior.sum(axis=0))
    sources = ("body", *(source for source in z_scores if source != "phone"))
    return Viewpoint(pitch, float(np.exp(log_focal)), pitch_std, log_focal_std, sources)


def _compute_mean_and_std(values: Array, weights: Array) -> tuple[float, float]:
    mean = np.average(values, weights=weights)
    return float(mean), float(np.sqrt(np.average((values - mean) ** 2, weights=weights)))
