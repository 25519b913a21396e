"""The people of an order, and the rule for whom it counts."""

from collections.abc import Sequence
from dataclasses import dataclass

from anthropometry.core.result import CONTRADICTION_CODES
from anthropometry.core.size import Recommendation
from anthropometry.io.tables.results import Row
from anthropometry.sizing.actions import REFERENCE_NAMES
from anthropometry.sizing.inputs import SizingInput
from anthropometry.sizing.rows import recommend_sizes
from anthropometry.sizing.sizer import OFF_CHART, Sizer

LOW_PROBABILITY = "low probability"
#: Why a garment may be left out of an order. The totals list each in place of a size.
EXCLUSION_CATEGORIES = ("review", LOW_PROBABILITY, OFF_CHART, "failed", "no size")


@dataclass(frozen=True, slots=True)
class SizedPerson:
    """One person with their sizes.

    Attributes
    ----------
    row : dict
        Their line of the results, for the id, the status and the columns that name them.
    sizing_input : SizingInput
        With at least the measurements of `collect_input_names`.
    sizes : dict of str to Recommendation
        By garment.
    """

    row: Row
    sizing_input: SizingInput
    sizes: dict[str, Recommendation]

    @classmethod
    def from_row(cls, row: Row, sizers: Sequence[Sizer]) -> SizedPerson:
        """Size a row of a saved table."""
        sizing_input = SizingInput.from_row(row).select_measurements(collect_input_names(sizers))
        return cls(row, sizing_input, recommend_sizes(sizing_input, sizers))

    def get_exclusion(self, sizer: Sizer, min_probability: float = 0) -> str | None:
        """Return one of `EXCLUSION_CATEGORIES`, or None if the garment of `sizer` is counted.

        A wide interval excludes nobody. Inputs that contradict each other do, unless the tape
        values alone give the size.
        """
        recommendation, status = self.sizes[sizer.garment], self.row.get("status")
        codes = (self.row.get("flags") or "").split()
        if "duplicate_id" in codes:  # this may be one person, twice
            return "failed"
        if recommendation.decided_by == ("override",):
            return None
        is_contradictory = status == "review" and not CONTRADICTION_CODES.isdisjoint(codes)
        if (is_contradictory or status == "failed") and not self._is_decided_by_tape(sizer):
            return str(status)
        if recommendation.size == OFF_CHART:
            return OFF_CHART
        if recommendation.size not in sizer.get_sizes(self.sizing_input.sex):
            return "no size"
        return LOW_PROBABILITY if (recommendation.probability or 0) < min_probability else None

    def _is_decided_by_tape(self, sizer: Sizer) -> bool:
        size = self.sizes[sizer.garment].size
        return bool(size) and sizer.recommend(self.sizing_input.drop_estimates()).size == size


def collect_input_names(sizers: Sequence[Sizer]) -> set[str]:
    """Return the measurements that `sizers` and the order read."""
    return set(REFERENCE_NAMES).union(*(sizer.measurements for sizer in sizers))
