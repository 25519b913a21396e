"""Likelihood ratios for same-person matches between photos, and for photo-to-row matches."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.capture import Person
from anthropometry.estimators.view_regressions import compute_log_ponderal_index
from anthropometry.pairing.photo_features import PhotoFeatures
from anthropometry.quality.outfit import MAX_OUTFIT_DISTANCE, compute_outfit_distance


class FeatureLikelihood(NamedTuple):
    """Gaussian model of one feature given a roster row. The mean is defined up to a constant."""

    compute_mean: Callable[[Person], float]
    std: float


# Slopes and standard deviations are rounded from rendered people, half of whom follow the guide.
FEATURE_LIKELIHOODS = {
    "bulk": FeatureLikelihood(
        lambda p: (
            0.75 * compute_log_ponderal_index(p.weight_kg, p.height_cm) if p.weight_kg else math.nan
        ),
        0.1,
    ),
    "proportions": FeatureLikelihood(lambda p: 0.5 * p.height_cm, 7),
    "taper": FeatureLikelihood(lambda p: {"female": 0, "male": 0.125, None: math.nan}[p.sex], 0.09),
    # Valid only for a fixed camera and standing position: 2% is 5 cm of distance at 2.5 m.
    "size_in_frame": FeatureLikelihood(lambda p: math.log(p.height_cm), 0.02),
}
OUTLIER_FRACTION = 0.03  # of feature values, caused by a bad outline or a roster typo
WITHIN_PERSON_STD, BETWEEN_PERSON_STD = 0.13, 0.28  # of a log ponderal index difference
DIFFERENT_PERSON_OFFSET = 7  # photos this many indices apart are assumed to show different people


def compute_log_likelihood_ratios(
    photos: Sequence[PhotoFeatures], people: Sequence[Person | None], feature_name: str
) -> Array:
    """Compute one feature's likelihood for each person, relative to its mean over all people.

    Observed and expected values are both centred, which removes any camera or room bias.

    Returns
    -------
    (n_photos, n_people) array
        The log ratio. It is 0 where the feature or the roster's value is missing.
    """
    model = FEATURE_LIKELIHOODS[feature_name]
    expected = _subtract_mean(
        np.array([model.compute_mean(person) if person else math.nan for person in people])
    )
    observed = np.array([photo.body_features.get(feature_name, math.nan) for photo in photos])
    for view in ("front", "side"):
        is_view = np.array([photo.view == view for photo in photos], bool)
        observed[is_view] = _subtract_mean(observed[is_view])
    finite_indices = np.ix_(np.isfinite(observed), np.isfinite(expected))
    ratios = np.ones((len(photos), len(people)))
    if ratios[finite_indices].size:
        z_scores = (observed[finite_indices[0]] - expected[finite_indices[1]]) / model.std
        likelihood = np.exp(-(z_scores**2) / 2) + np.finfo(float).tiny
        ratios[finite_indices] = likelihood / likelihood.mean(axis=1, keepdims=True)
    return np.log((1 - OUTLIER_FRACTION) * ratios + OUTLIER_FRACTION)


def _subtract_mean(values: Array) -> Array:
    return values - np.nanmean(values) if np.isfinite(values).any() else values


class MatchScorer:
    """Scores pairs of photos. An outfit match is weak evidence when everyone wears a uniform."""

    def __init__(self, photos: Sequence[PhotoFeatures]) -> None:
        self._photos = photos
        self._outfit_matches: dict[tuple[int, int], bool | None] = {}
        start_indices = range(len(photos) - DIFFERENT_PERSON_OFFSET)
        matches = [
            self.has_same_outfit(index, index + DIFFERENT_PERSON_OFFSET) for index in start_indices
        ]
        # Laplace's rule of succession keeps the rate near 0.5 for a short sequence.
        comparison_count = len(matches) - matches.count(None)
        self._chance_match_rate = min(
            (matches.count(True) + 1) / (comparison_count + 2), 1 - OUTLIER_FRACTION
        )

    def has_same_outfit(self, first: int, second: int) -> bool | None:
        """Return whether two photos' outfits match, or None if either input is a silhouette."""
        key = min(first, second), max(first, second)
        if key not in self._outfit_matches:
            first_outfit, second_outfit = (self._photos[index].outfit for index in key)
            self._outfit_matches[key] = (
                None
                if first_outfit is None or second_outfit is None
                else compute_outfit_distance(first_outfit, second_outfit) <= MAX_OUTFIT_DISTANCE
            )
        return self._outfit_matches[key]

    def compute_likelihood_ratio(self, first: int, second: int) -> float:
        """Compute the same-person to different-person likelihood ratio from outfit and shape."""
        outfit_ratio = {
            True: (1 - OUTLIER_FRACTION) / self._chance_match_rate,
            False: OUTLIER_FRACTION / (1 - self._chance_match_rate),
            None: 1,
        }[self.has_same_outfit(first, second)]
        difference = (
            self._photos[first].body_features["bulk"] - self._photos[second].body_features["bulk"]
        )
        precision_gain = WITHIN_PERSON_STD**-2 - BETWEEN_PERSON_STD**-2
        body_ratio = (
            BETWEEN_PERSON_STD / WITHIN_PERSON_STD * math.exp(-precision_gain * difference**2 / 2)
        )
        return outfit_ratio * ((1 - OUTLIER_FRACTION) * body_ratio + OUTLIER_FRACTION)
