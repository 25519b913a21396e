"""One person's visits, each compared with the first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from anthropometry.history.changes import Change, compute_changes, have_same_model
from anthropometry.history.visits import Visit

MAX_HEIGHT_DIFFERENCE_CM = 4  # between two statements of one adult's height


@dataclass(frozen=True)
class Comparison:
    """A visit, with its changes since the baseline and what limits them."""

    visit: Visit
    changes: dict[str, Change]  # empty for the baseline, and for a visit that is not comparable
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Timeline:
    """One person's visits in order, and the one that the others are compared with."""

    comparisons: list[Comparison]
    baseline: Visit | None  # None if every visit failed

    @property
    def name(self) -> str:
        return self.comparisons[0].visit.name

    @property
    def latest(self) -> Comparison | None:
        """The last visit that has changes. One with a photo or a tape value is preferred."""
        compared = [comparison for comparison in reversed(self.comparisons) if comparison.changes]
        return max(compared, key=lambda comparison: comparison.visit.has_evidence, default=None)


def build_timeline(visits: Sequence[Visit]) -> Timeline:
    """Compare `visits`, which are in order, with the first that has a photo or a tape value.

    If none has, the baseline is the first that did not fail.
    """
    usable = [visit for visit in visits if visit.marginals]
    has_dates = any(visit.date for visit in usable)
    ordered = [visit for visit in usable if visit.date or not has_dates]
    baseline = max(ordered, key=lambda visit: visit.has_evidence, default=None)
    comparisons = []
    for visit in visits:
        if not visit.marginals:
            obstacle = f"It has no measurements. {visit.row.get('message') or ''}".strip()
        elif visit not in ordered:
            obstacle = "It has no date, so it is not compared. Fill in its date column."
        else:
            assert baseline
            obstacle = _find_obstacle(
                baseline, visit, ordered.index(visit) - ordered.index(baseline)
            )
        if obstacle or not baseline:
            comparisons.append(Comparison(visit, {}, (obstacle,)))
        else:
            notes = tuple(_iter_notes(baseline, visit))
            comparisons.append(Comparison(visit, compute_changes(baseline, visit), notes))
    return Timeline(comparisons, baseline)


def _find_obstacle(baseline: Visit, visit: Visit, offset: int) -> str:
    """Return why `visit`, which is `offset` visits after `baseline`, gets no changes, or ""."""
    if offset == 0:
        return "The first visit."
    if offset < 0:
        return "It has no photo or tape value, so changes count from a later visit."
    heights_cm = [v.row.get("height_cm") for v in (baseline, visit)]
    if {baseline.row.get("sex"), visit.row.get("sex")} == {"female", "male"} or (
        heights_cm[0]
        and heights_cm[1]
        and abs(heights_cm[1] - heights_cm[0]) > MAX_HEIGHT_DIFFERENCE_CM
    ):
        return (
            "Its height or sex is not the first visit's, so it may be somebody else. Correct it, "
            "or give each person their own --id or person."
        )
    return ""


def _iter_notes(baseline: Visit, visit: Visit) -> Iterator[str]:
    if not visit.date:
        yield "The visits have no dates, so they are taken in the order given."
    if baseline.has_photos and visit.has_photos and not have_same_model(baseline, visit):
        yield (
            "The visits were measured with different models, so their errors do not cancel. "
            "Measure the first again for narrower intervals."
        )
    if visit.has_photos and baseline.row.get("height_cm") != visit.row.get("height_cm"):
        yield "The stated heights differ, which widens the intervals."
    for label, candidate in (("The first visit", baseline), ("This visit", visit)):
        if candidate.row.get("status") == "review" and candidate.has_photos:
            yield f"{label} is marked review ({candidate.row.get('flags')})."
