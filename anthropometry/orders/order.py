"""Order quantities, spares, and the items that are excluded from an order."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.measurements import DEFINITIONS
from anthropometry.core.size import SIZING_NOTES_PREFIX, Recommendation
from anthropometry.io.tables.results import Row
from anthropometry.orders.people import EXCLUSION_CATEGORIES, LOW_PROBABILITY, SizedPerson
from anthropometry.sizing.sizer import OFF_CHART, Sizer, format_list

#: Keys of each row of an order's totals.
ORDER_COLUMNS = ("garment", "sex", "size", "quantity")
# A spare is suggested if it is needed with at least this probability. With a lower threshold, a
# small order would have more spares than garments.
MIN_SPARE_PROBABILITY = 0.25
_MIN_PROBABILITY = 1e-9  # truncating below this keeps the time near linear in the row count

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OrderItem:
    """One garment that applies to one person."""

    number: int  # the person's row in the table, from 1
    row: Row
    garment: str
    cut: str | None  # the sex whose sizes they take, or None for unisex sizes
    recommendation: Recommendation
    exclusion: str | None  # one of `EXCLUSION_CATEGORIES`, if it cannot be ordered yet

    @property
    def reason(self) -> str:
        """Why it cannot be ordered yet."""
        photo_message = (self.row.get("message") or "").partition(SIZING_NOTES_PREFIX)[0].strip()
        causes = [photo_message] if self.exclusion in ("review", "failed") else []
        if self.exclusion == LOW_PROBABILITY:
            causes = [f"The size is only {self.recommendation.probability or 0:.0%} likely."]
        notes = (note.removeprefix("No size: ") for note in self.recommendation.notes)
        return " ".join([*causes, *(note[0].upper() + note[1:] for note in notes)]).strip()


@dataclass(frozen=True)
class OrderLine:
    """One size of one garment."""

    garment: str
    cut: str | None
    size: str
    quantity: int
    spare: int
    shortfall: float  # expected unmet demand, spares included


@dataclass(frozen=True)
class Order:
    """The garments to order for a table of people.

    Parameters
    ----------
    people : sequence of SizedPerson
    sizers : sequence of Sizer
        One for each garment.
    min_probability : float
        A less likely size is not counted. By default every size is.

    Attributes
    ----------
    items : list of OrderItem
        Each garment that applies to each person. `counted` and `excluded` partition it.
    lines : list of OrderLine
        Quantity and spares by garment, cut and size. The spares raise the quantity to the 75th
        percentile of `compute_demand_distribution`.
    total : int
        Number of counted garments, without spares.
    exchanges, exchanges_covered : float
        Expected number of garments in the wrong size, and how many of those the spares and
        returns can replace.
    """

    people: Sequence[SizedPerson]
    sizers: Sequence[Sizer]
    min_probability: float = 0

    @classmethod
    def from_rows(
        cls, rows: Sequence[Row], sizers: Sequence[Sizer], min_probability: float = 0
    ) -> Order:
        """Size the rows of a saved table, as `size_row` takes them, and order for them."""
        return cls([SizedPerson.from_row(row, sizers) for row in rows], sizers, min_probability)

    @cached_property
    def items(self) -> list[OrderItem]:
        """By person, and then by garment."""
        self._warn_of_unused_columns()
        return [
            OrderItem(
                number,
                person.row,
                sizer.garment,
                get_cut(sizer, person.sizing_input.sex),
                person.sizes[sizer.garment],
                person.get_exclusion(sizer, self.min_probability),
            )
            for number, person in enumerate(self.people, 1)
            for sizer in self.sizers
            if person.sizes[sizer.garment].quantity
        ]

    @property
    def validation_note(self) -> str:
        """Names the deciding estimates that were never compared with real people, if any."""
        names = {
            name
            for person in self.people
            for recommendation in person.sizes.values()
            for name in recommendation.decided_by
            if name in DEFINITIONS and not DEFINITIONS[name].is_validated
            if person.sizing_input.marginals[name].source == "estimate"
        }
        if not names:
            return ""
        return (
            f"The {format_list(sorted(names))} decided some sizes, and our estimate of "
            f"{'each' if len(names) > 1 else 'it'} has had no check on real people."
        )

    @property
    def counted(self) -> list[OrderItem]:
        return [item for item in self.items if not item.exclusion]

    @property
    def excluded(self) -> list[OrderItem]:
        return [item for item in self.items if item.exclusion]

    @property
    def total(self) -> int:
        """How many garments are counted, without the spares."""
        return sum(item.recommendation.quantity for item in self.counted)

    @property
    def lines(self) -> list[OrderLine]:
        """The lines to order, in chart order. A size with quantity 0 may still need a spare."""
        return [line for line in self._all_lines if line.quantity or line.spare]

    @property
    def exchanges(self) -> float:
        """How many of the counted garments are expected to be in the wrong size."""
        recommendations = (
            item.recommendation
            for item in self.counted
            if item.recommendation.probability is not None
        )
        return sum(
            recommendation.quantity
            * (1 - recommendation.probabilities.get(recommendation.size or "", 0))
            for recommendation in recommendations
        )

    @property
    def exchanges_covered(self) -> float:
        """The expected number of `exchanges` that spares and returned garments cover."""
        off_chart_count = sum(
            item.recommendation.quantity * item.recommendation.probabilities.get(OFF_CHART, 0)
            for item in self.counted
        )
        return max(
            self.exchanges - off_chart_count - sum(line.shortfall for line in self._all_lines), 0
        )

    @cached_property
    def _all_lines(self) -> list[OrderLine]:
        lines, counted = [], self.counted
        for sizer in self.sizers:
            for cut in ("female", "male", None):
                items = [
                    item for item in counted if (item.garment, item.cut) == (sizer.garment, cut)
                ]
                counts = _sum_quantities(items)
                for size in dict.fromkeys([*sizer.get_sizes(cut), *counts]) if items else ():
                    demands, probabilities = compute_demand_distribution(
                        [item.recommendation for item in items], size
                    )
                    required_count = demands[
                        np.searchsorted(probabilities.cumsum(), 1 - MIN_SPARE_PROBABILITY)
                    ]
                    spare = max(int(required_count) - counts[size], 0)
                    shortfall = float(probabilities @ (demands - counts[size] - spare).clip(0))
                    lines.append(
                        OrderLine(sizer.garment, cut, size, counts[size], spare, shortfall)
                    )
        return lines

    def compute_totals(self) -> list[dict[str, Any]]:
        """Sum quantities by garment, sex and size, then by `EXCLUSION_CATEGORIES`."""
        totals = []
        for sizer in self.sizers:
            for sex in ("female", "male", None):
                counts = _sum_quantities(
                    [
                        item
                        for item in self.items
                        if (item.garment, item.row.get("sex") or None) == (sizer.garment, sex)
                    ]
                )
                overrides = [size for size in counts if size not in EXCLUSION_CATEGORIES]
                totals += [
                    dict(zip(ORDER_COLUMNS, (sizer.garment, sex, size, counts[size]), strict=True))
                    for size in dict.fromkeys(
                        [*sizer.get_sizes(sex), *overrides, *EXCLUSION_CATEGORIES]
                    )
                    if counts[size]
                ]
        return totals

    def _warn_of_unused_columns(self) -> None:
        garments = [sizer.garment for sizer in self.sizers]
        for column in self.people[0].row if self.people else ():
            for prefix in ("quantity_", "size_override_"):
                if column.startswith(prefix) and column.removeprefix(prefix) not in garments:
                    log.warning("%s is not used: the garments are %s.", column, ", ".join(garments))


def compute_order_totals(rows: Sequence[Row], sizers: Sequence[Sizer]) -> list[dict[str, Any]]:
    """Count the garments for a table of people.

    Parameters
    ----------
    rows : sequence of dict
        As `size_row` takes them.
    sizers : sequence of Sizer
        One for each garment.

    Returns
    -------
    list of dict
        With the keys `ORDER_COLUMNS`. Garments that cannot be ordered yet have one of
        `EXCLUSION_CATEGORIES` as their size. One that does not apply to a person is not counted.
    """
    return Order.from_rows(rows, sizers).compute_totals()


def compute_demand_distribution(
    recommendations: Sequence[Recommendation], size: str
) -> tuple[Array, Array]:
    """Return the possible demands for `size` after fitting, and the probability of each.

    The demand is the sum of q_i B_i, where person i takes q_i garments and B_i is Bernoulli with
    their probability of `size`. So a garment that one person returns may go to another.
    """
    min_demand, probabilities = 0, np.ones(1)
    for recommendation in recommendations:
        probability = (
            recommendation.probabilities.get(size, 0)
            if recommendation.probabilities
            else float(recommendation.size == size)
        )
        if probability:
            person_distribution = np.zeros(recommendation.quantity + 1)
            person_distribution[[0, -1]] = 1 - probability, probability
            probabilities = np.convolve(probabilities, person_distribution)
            first, last = np.flatnonzero(probabilities > _MIN_PROBABILITY)[[0, -1]]
            min_demand, probabilities = min_demand + first, probabilities[first : last + 1]
    return min_demand + np.arange(len(probabilities)), probabilities


def _sum_quantities(items: Sequence[OrderItem]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for item in items:
        counts[item.exclusion or str(item.recommendation.size)] += item.recommendation.quantity
    return counts


def get_cut(sizer: Sizer, sex: str | None) -> str | None:
    """Return the sex whose sizes a person of `sex` takes, or None for unisex sizes."""
    return None if sizer.get_sizes(sex) == sizer.get_sizes(None) else sex
