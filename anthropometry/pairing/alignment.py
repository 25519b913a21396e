"""Forward-backward alignment of a photo sequence with a roster, tolerant of sequence errors.

A path through the sequence has four kinds of transition: the next person gets a segment of one or
more photos, the next person is absent, an unlisted person gets a segment, or a photo is an
outlier. Summing over all paths gives the posterior probability of each photo-to-person assignment.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product
from typing import NamedTuple

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.capture import Person
from anthropometry.pairing.photo_features import PhotoFeatures
from anthropometry.pairing.scoring import (
    FEATURE_LIKELIHOODS,
    MatchScorer,
    compute_log_likelihood_ratios,
)

MAX_SEGMENT_LENGTH = 6  # photos
# Priors. They are not fitted, and only their orders of magnitude matter.
DEFAULT_ORDER_PRIOR, REVERSED_ORDER_PRIOR, SINGLE_VIEW_PRIOR = 0.9, 0.05, 0.025  # per segment
REPEAT_PRIOR, OUTLIER_PRIOR = 0.05, 0.01  # per photo
EXPECTED_ABSENT_COUNT, EXPECTED_UNLISTED_COUNT = (
    0.2,
    0.05,
)  # per sequence, as lower bounds
SWAP_PRIOR = 0.003  # two consecutive people were photographed in reverse order
UNORDERED_PRIOR = 0.01  # the roster is not in capture order
_EXCLUDED_LOG_LIKELIHOOD = -30  # of a photo that is confirmed for another person


@dataclass(frozen=True)
class Match:
    """A person's most probable photos, as indices into the sequence."""

    front: int | None = None
    side: int | None = None
    probability: float = 0  # of this assignment; with neither photo, of absence
    has_same_outfit: bool | None = None


class _Segment(NamedTuple):
    """The photos in `range(start, end)`, attributed to one person."""

    start: int
    end: int
    indices_by_view: dict[str | None, int]  # view name -> photo index
    log_weight: float

    @property
    def primary_index(self) -> int:
        """The index of the photo that is most informative about body shape."""
        return self.indices_by_view.get("front", self.indices_by_view.get("side", 0))


def align_sequence(
    photos: Sequence[PhotoFeatures],
    people: Sequence[Person | None],
    confirmed_rows: Mapping[int, int] | None = None,
) -> list[Match]:
    """Assign photos to each person.

    Parameters
    ----------
    photos : sequence of PhotoFeatures
        In capture order. Each shows a person.
    people : sequence of Person or None
        In the same order, with None for an invalid roster row.
    confirmed_rows : mapping of int to int, optional
        The index in `people` of each photo whose owner is known, by the photo's index.

    Returns
    -------
    list of Match
        One for each person.
    """
    scorer = MatchScorer(photos)
    feature_log_likelihoods = {
        name: compute_log_likelihood_ratios(photos, people, name) for name in FEATURE_LIKELIHOODS
    }
    fixed_camera = sum(feature_log_likelihoods.values(), np.zeros((len(photos), len(people))))
    hand_held = fixed_camera - feature_log_likelihoods["size_in_frame"]
    for photo_index, row_index in (confirmed_rows or {}).items():
        for log_likelihoods in (fixed_camera, hand_held):
            log_likelihoods[photo_index] = _EXCLUDED_LOG_LIKELIHOOD
            log_likelihoods[photo_index, row_index] = math.log(len(people))
    # Marginalise over the view order and over whether the camera was fixed.
    segments_by_view_order = [
        list(_generate_segments(photos, scorer, first_view)) for first_view in ("front", "side")
    ]
    lattices = [
        _Lattice(photos, *arguments)
        for arguments in product(segments_by_view_order, (fixed_camera, hand_held))
    ]
    unordered_log_totals = [
        _Lattice(photos, segments, 0 * hand_held).log_total for segments in segments_by_view_order
    ]
    log_total = np.logaddexp.reduce(
        [lattice.log_total for lattice in lattices]
        + [log_weight + np.log(2 * UNORDERED_PRIOR) for log_weight in unordered_log_totals]
    )
    assignment_probabilities = np.zeros(hand_held.shape)
    presence_probabilities = np.zeros(len(people))
    for lattice in lattices:
        for (start, end, *_), probabilities in lattice.compute_posteriors(log_total):
            assignment_probabilities[start:end] += probabilities
            presence_probabilities += probabilities
    best_lattice = max(lattices, key=lambda lattice: lattice.log_total)
    matches = []
    for row_index, segment in enumerate(best_lattice.find_best_segments()):
        if segment is None or presence_probabilities[row_index] < 0.5 * np.exp(
            best_lattice.log_total - log_total
        ):
            matches.append(Match(probability=float(1 - presence_probabilities[row_index])))
            continue
        front, side = segment.indices_by_view.get("front"), segment.indices_by_view.get("side")
        has_same_outfit = (
            None if front is None or side is None else scorer.has_same_outfit(front, side)
        )
        matches.append(
            Match(
                front,
                side,
                assignment_probabilities[list(segment.indices_by_view.values()), row_index].min(),
                has_same_outfit,
            )
        )
    return _discount_possible_swaps(matches, best_lattice.log_likelihoods)


def estimate_person_count(photos: Sequence[PhotoFeatures]) -> int:
    """Count the segments of the most probable segmentation of `photos`, without any roster."""
    scorer, totals = MatchScorer(photos), []
    for first_view in ("front", "side"):
        best = [(0.0, 0)]  # (log weight, segment count) by the number of photos consumed
        segments = _generate_segments(photos, scorer, first_view)
        for _, ending_segments in groupby(segments, lambda segment: segment.end):
            candidates = [
                (best[segment.start][0] + segment.log_weight, best[segment.start][1] + 1)
                for segment in ending_segments
            ]
            best.append(max(*candidates, (best[-1][0] + math.log(OUTLIER_PRIOR), best[-1][1])))
        totals.append(best[-1])
    return max(totals)[1]


def _generate_segments(
    photos: Sequence[PhotoFeatures], scorer: MatchScorer, first_view: str
) -> Iterator[_Segment]:
    for end in range(1, len(photos) + 1):
        for start in range(max(0, end - MAX_SEGMENT_LENGTH), end):
            indices_by_view = _select_views(photos, range(start, end), scorer)
            weight = SINGLE_VIEW_PRIOR
            if len(indices_by_view) == 2:
                is_default_order = indices_by_view[first_view] == min(indices_by_view.values())
                weight = (
                    DEFAULT_ORDER_PRIOR if is_default_order else REVERSED_ORDER_PRIOR
                ) * scorer.compute_likelihood_ratio(*indices_by_view.values())
            for extra_index in set(range(start, end)) - set(indices_by_view.values()):
                repeat_weight = REPEAT_PRIOR * scorer.compute_likelihood_ratio(
                    extra_index, indices_by_view[photos[extra_index].view]
                )
                # An outlier at either end of a segment is a separate transition.
                weight *= repeat_weight + OUTLIER_PRIOR * (start < extra_index < end - 1)
            yield _Segment(start, end, indices_by_view, math.log(weight))


def _select_views(
    photos: Sequence[PhotoFeatures], segment: range, scorer: MatchScorer
) -> dict[str | None, int]:
    """Select the last photo of each view, preferring matching outfits. A repeat supersedes."""
    front_indices, side_indices = (
        [index for index in segment if photos[index].view == view] for view in ("front", "side")
    )
    if not (front_indices and side_indices):
        return {photos[segment[-1]].view: segment[-1]}
    pair = max(
        product(front_indices, side_indices),
        key=lambda indices: (bool(scorer.has_same_outfit(*indices)), indices),
    )
    return {"front": pair[0], "side": pair[1]}


class _Lattice:
    """Summed path weights, indexed by the number of photos and of people consumed."""

    def __init__(
        self, photos: Sequence[PhotoFeatures], segments: list[_Segment], log_likelihoods: Array
    ) -> None:
        self.segments, self.log_likelihoods = segments, log_likelihoods
        photo_count, person_count = log_likelihoods.shape
        # Each person adds two runs of one view. One missing photo lowers the estimate by one.
        estimated_count = len(list(groupby(photo.view for photo in photos))) / 2
        self._log_absent = math.log(
            min(0.5, max(EXPECTED_ABSENT_COUNT, person_count - estimated_count - 1) / person_count)
        )
        self._log_unlisted = math.log(
            min(
                0.5, max(EXPECTED_UNLISTED_COUNT, estimated_count - person_count - 1) / person_count
            )
        )
        self._forward = self._compute_forward(segments, log_likelihoods)
        reversed_segments = [
            segment._replace(start=photo_count - segment.end, end=photo_count - segment.start)
            for segment in segments
        ]
        self._backward = self._compute_forward(reversed_segments, log_likelihoods[:, ::-1])[
            ::-1, ::-1
        ]
        self.log_total = float(self._forward[-1, -1])

    def _compute_forward(self, segments: list[_Segment], log_likelihoods: Array) -> Array:
        """Compute `sums[i, j]`, the log weight of aligning the first i photos with j people."""
        absence_log_weights = np.arange(log_likelihoods.shape[1] + 1) * self._log_absent
        sums = np.tile(absence_log_weights, (len(log_likelihoods) + 1, 1))
        for end, ending_segments in groupby(
            sorted(segments, key=lambda item: item.end), lambda item: item.end
        ):
            row = sums[end - 1] + math.log(OUTLIER_PRIOR)
            for segment in ending_segments:
                prefix = sums[segment.start] + segment.log_weight
                row = np.logaddexp(row, prefix + self._log_unlisted)
                row[1:] = np.logaddexp(
                    row[1:], prefix[:-1] + log_likelihoods[segment.primary_index]
                )
            sums[end] = np.logaddexp.accumulate(row - absence_log_weights) + absence_log_weights
        return sums

    def compute_posteriors(self, log_total: float) -> Iterator[tuple[_Segment, Array]]:
        """Yield each segment with its posterior probability for each person."""
        for segment in self.segments:
            context_log_weight = self._forward[segment.start, :-1] + self._backward[segment.end, 1:]
            yield (
                segment,
                np.exp(
                    context_log_weight
                    + segment.log_weight
                    + self.log_likelihoods[segment.primary_index]
                    - log_total
                ),
            )

    def find_best_segments(self) -> list[_Segment | None]:
        """Return the segment with the highest posterior for each person."""
        max_probabilities = np.zeros(self.log_likelihoods.shape[1])
        indices = np.full(len(max_probabilities), -1)
        for index, (_, probabilities) in enumerate(self.compute_posteriors(self.log_total)):
            indices[probabilities > max_probabilities] = index
            max_probabilities = np.maximum(max_probabilities, probabilities)
        return [self.segments[index] if index >= 0 else None for index in indices]


def _discount_possible_swaps(matches: list[Match], log_likelihoods: Array) -> list[Match]:
    """Lower the probability of adjacent matches whose likelihood is higher when swapped."""
    odds = np.zeros(len(matches))
    for row in range(len(matches) - 1):
        current, following = matches[row].front, matches[row + 1].front
        if current is not None and following is not None:
            log_ratio = (
                log_likelihoods[current, row + 1]
                + log_likelihoods[following, row]
                - log_likelihoods[current, row]
                - log_likelihoods[following, row + 1]
            )
            odds[row : row + 2] += SWAP_PRIOR * math.exp(log_ratio)
    return [
        replace(match, probability=float(match.probability / (1 + swap_odds)))
        for match, swap_odds in zip(matches, odds, strict=True)
    ]
