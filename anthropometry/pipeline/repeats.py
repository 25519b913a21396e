"""One distribution from several pairs of photos of one person."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from anthropometry.core.distribution import Marginal, MeasurementDistribution
from anthropometry.core.measurements import enforce_ordering
from anthropometry.core.result import NO_PHOTO_BASES, Flag, Result
from anthropometry.quality.definitions import CAMERA_ANGLE, COMPENSATED_CODES, NO_TAPE, NO_WEIGHT
from anthropometry.quality.status import (
    MAX_RELATIVE_HALF_WIDTHS,
    Findings,
    assign_status,
    is_too_wide,
)

# The fraction of a pair's variance that every photo of the person shares. It is about the median
# over BodyM's measurements, and above the trunk's; see `python -m benchmarks.repeats`.
SHARED_VARIANCE_FRACTION = 0.9
_DEFAULT_RELATIVE_HALF_WIDTH = 0.05  # for a method without intervals: about the default method's
# These codes only explain a wide interval.
_ADVICE_CODES = COMPENSATED_CODES | {NO_WEIGHT.code, NO_TAPE.code, CAMERA_ANGLE.code}


class Repeat(NamedTuple):
    """The result of one pair of photos, with the id of its roster row."""

    id: str
    result: Result


def combine_repeats(repeats: Sequence[Repeat]) -> tuple[Result, list[int]]:
    """Average the most reliable pairs, allowing for the error that they share.

    If the best pair has the variance v, every pair shares s = `SHARED_VARIANCE_FRACTION` v, and a
    pair of variance vᵢ has vᵢ - s of its own. Each is weighted by the inverse of that, which leaves
    the variance s + 1 / Σ 1 / (vᵢ - s). So no number of pairs takes it below s.

    Parameters
    ----------
    repeats : sequence of Repeat
        Measured with one method and the same `Person`.

    Returns
    -------
    result : Result
        Not yet sized. Its flags name the pairs that were excluded. It is failed if the others
        contradict each other, and no majority agrees.
    used_indices : list of int
        The indices of the pairs that were averaged.
    """
    if len(repeats) == 1:
        return repeats[0].result, [0]
    ranks = [_rank_result(repeat.result) for repeat in repeats]
    candidates = [index for index, rank in enumerate(ranks) if rank == min(ranks)]
    first = repeats[candidates[0]].result
    if first.status == "failed":
        result = next((r.result for r in repeats if r.result.person), repeats[0].result)
        return replace(result, flags=_merge_flags(repeats, len(repeats))), candidates
    contradictions = _find_contradictions(repeats, candidates)
    used_indices = _select_majority(candidates, contradictions)
    exclusion_flags = tuple(
        _flag_exclusion(repeat)
        for index, repeat in enumerate(repeats)
        if index not in (used_indices or candidates)
    )
    if not used_indices:
        remedy = "Check that they show one person, and remove the wrong row."
        flag = Flag("repeats_conflict", "failed", f"{min(contradictions.items())[1]} {remedy}")
        empty = replace(
            first,
            distribution=MeasurementDistribution(),
            basis=None,
            flags=(flag, *exclusion_flags),
        )
        return empty, candidates

    used = [repeats[index] for index in used_indices]
    best = min((repeat.result for repeat in used), key=_compute_variance)
    distribution = _average_distributions([repeat.result for repeat in used], best)
    flags = _merge_flags(used, len(repeats))
    if min(ranks) == 0:  # any review flag was advice on the width, which has changed
        findings = Findings(
            [flag for flag in flags if flag.status == "ok"],
            advice=_get_causes(best) or [NO_TAPE.make_flag("review")],
            models_capture=bool(distribution.correlated_names),
        )
        flags = assign_status(findings, distribution)
    return replace(best, distribution=distribution, flags=flags + exclusion_flags), used_indices


def _rank_result(result: Result) -> int:
    """Return 3 if `result` failed, 2 if it has no photo, 1 if flagged, and 0 if at worst wide."""
    if result.status == "failed":
        return 3
    if result.basis in NO_PHOTO_BASES:
        return 2
    has_advice = result.distribution.correlated_names and is_too_wide(result.distribution)
    return int(any(not (has_advice and f.code in _ADVICE_CODES) for f in _get_causes(result)))


def _get_causes(result: Result) -> list[Flag]:
    return [flag for flag in result.flags if flag.status != "ok"]


def _get_half_width(marginal: Marginal) -> float:
    if marginal.std > 0:
        return marginal.half_width
    return _DEFAULT_RELATIVE_HALF_WIDTH * marginal.value


def _select_key_marginals(result: Result) -> dict[str, Marginal]:
    """Return the untaped ones of chest, waist and hip, or else every untaped measurement."""
    taped = result.person.tape_cm if result.person else {}
    untaped = {n: m for n, m in result.distribution.measurements.items() if n not in taped}
    return {name: untaped[name] for name in MAX_RELATIVE_HALF_WIDTHS if name in untaped} or untaped


def _compute_variance(result: Result) -> float:
    """Return the mean square of the key measurements' relative half-widths."""
    fractions = [_get_half_width(m) / m.value for m in _select_key_marginals(result).values()]
    return float(np.mean(np.square(fractions or [_DEFAULT_RELATIVE_HALF_WIDTH])))


def _average_distributions(results: list[Result], best: Result) -> MeasurementDistribution:
    """Average with inverse-variance weights. Identical results are of one pair, and count once."""
    results = list({tuple(r.distribution.values_cm.values()): r for r in results}.values())
    shared_variance = SHARED_VARIANCE_FRACTION * _compute_variance(best)
    weights = np.array([1 / (_compute_variance(result) - shared_variance) for result in results])
    std_factor = math.sqrt((shared_variance + 1 / weights.sum()) / _compute_variance(best))

    distribution, tape_cm = best.distribution, best.person.tape_cm if best.person else {}
    names = [
        name
        for name, marginal in distribution.marginals.items()
        if marginal.value != tape_cm.get(name) and all(name in r.distribution for r in results)
    ]
    means = np.average([[r.distribution[n].value for n in names] for r in results], 0, weights)
    distribution = distribution.update_values(dict(zip(names, means.tolist(), strict=True)))
    distribution = distribution.update_values(enforce_ordering(distribution.values_cm, tape_cm))
    return distribution.scale_errors(distribution.measurements.keys() & set(names), std_factor)


def _find_contradictions(
    repeats: Sequence[Repeat], indices: list[int]
) -> dict[tuple[int, int], str]:
    """Describe each two pairs that differ by more than independent errors would mostly give."""
    messages = {}
    for index_pair in combinations(indices, 2):
        (first_id, first), (second_id, second) = (repeats[index] for index in index_pair)
        for name, marginal in _select_key_marginals(first).items():
            if other := second.distribution.marginals.get(name):
                difference_cm = abs(marginal.value - other.value)
                if difference_cm > math.hypot(_get_half_width(marginal), _get_half_width(other)):
                    difference = f"{difference_cm:.0f} cm in the {name}"
                    messages[index_pair] = f"{first_id} and {second_id} differ by {difference}."
    return messages


def _select_majority(indices: list[int], contradictions: Collection[tuple[int, int]]) -> list[int]:
    """Drop the most contradicted indices in turn, and return the rest if they are a majority.

    >>> _select_majority([0, 1, 2], [(0, 2), (1, 2)]), _select_majority([0, 1, 2], [(0, 2)])
    ([0, 1], [])
    """
    remaining = set(indices)
    while counts := Counter(i for pair in contradictions if remaining >= set(pair) for i in pair):
        max_count = max(counts.values())
        remaining -= {index for index, count in counts.items() if count == max_count}
    return sorted(remaining) if 2 * len(remaining) > len(indices) else []


def _merge_flags(repeats: Sequence[Repeat], pair_count: int) -> tuple[Flag, ...]:
    """Return each flag once. One that holds for fewer than `pair_count` pairs names their ids."""
    ids_by_flag: dict[Flag, list[str]] = {}
    for repeat in repeats:
        for flag in repeat.result.flags:
            ids_by_flag.setdefault(flag, []).append(repeat.id)
    return tuple(
        flag
        if len(ids) == pair_count
        else replace(flag, message=f"{', '.join(ids)}: {flag.message}")
        for flag, ids in ids_by_flag.items()
    )


def _flag_exclusion(repeat: Repeat) -> Flag:
    causes = [f.message for f in _get_causes(repeat.result)] or ["It contradicts other pairs."]
    return Flag("repeat_left_out", "ok", f"{repeat.id} was left out: {' '.join(causes)}")
