"""A sizer's input, from a result or from a row of a saved table."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from anthropometry.core.capture import STATED_HEIGHT_ERROR
from anthropometry.core.distribution import Marginal, MeasurementDistribution
from anthropometry.core.measurements import CHART_NAMES, INTERVAL_Z
from anthropometry.core.result import Result
from anthropometry.io.tables.distribution_cells import (
    read_custom_lengths,
    read_distribution,
    read_tape_values,
    round_as_written,
)
from anthropometry.io.tables.results import Row


@dataclass(frozen=True)
class SizingInput:
    """Everything that sizing knows of one person.

    Attributes
    ----------
    distribution : MeasurementDistribution
        With `height` and `weight`, and with each accepted tape value in place of its estimate.
    sex : {"female", "male"}, optional
    preferences : mapping
        The user's sizing options: `fit`, `role`, quantities and size overrides.
    rejected_tape_cm : dict of str to float
        The tape values that conflict with the estimate, by name.
    failed : bool
        Whether the person's status is `failed`.
    basis : str, optional
        As `Result.basis`.
    """

    distribution: MeasurementDistribution
    sex: str | None = None
    preferences: Mapping[str, Any] = field(default_factory=dict)
    rejected_tape_cm: dict[str, float] = field(default_factory=dict)
    failed: bool = False
    basis: str | None = None

    @classmethod
    def from_result(
        cls,
        result: Result,
        cells: Mapping[str, Any] | None = None,
        names: Collection[str] | None = None,
    ) -> SizingInput:
        """Build the input of a measured person.

        `cells` are the roster's further columns. `names` limits the estimates, beside the taped
        ones, which keeps the input small enough to hold for a whole batch.
        """
        distribution, person, cells = result.distribution, result.person, cells or {}
        tape_cm = read_tape_values(cells) | (person.tape_cm if person else {})
        if names is not None:
            distribution = distribution.select_measurements({*names, *tape_cm})
        marginals = {
            name: round_as_written(marginal) for name, marginal in distribution.measurements.items()
        }
        if person:
            height_cm = round(person.height_cm, 2)
            marginals["height"] = Marginal(height_cm, STATED_HEIGHT_ERROR * height_cm, "table")
        sizing_input = cls(
            replace(distribution, marginals=marginals),
            person.sex if person else None,
            cells,
            failed=result.status == "failed",
            basis=result.basis,
        )
        return sizing_input._add_stated_values(
            person.weight_kg if person else None,
            tape_cm,
            [flag.code for flag in result.flags],
        )

    @classmethod
    def from_row(cls, row: Row) -> SizingInput:
        """Build the input of a row of results, or of any table of measurements."""
        failed = row.get("status") == "failed"
        sizing_input = cls(
            read_distribution(row),
            row.get("sex") or None,
            row,
            failed=failed,
            basis=row.get("basis"),
        )
        codes = (row.get("flags") or "").split()
        return sizing_input._add_stated_values(row.get("weight_kg"), read_tape_values(row), codes)

    @property
    def marginals(self) -> dict[str, Marginal]:
        """The distribution's marginals, by name."""
        return self.distribution.marginals

    @property
    def fit(self) -> str | None:
        """The person's preferred fit, as typed."""
        return self.preferences.get("fit")

    def update_marginals(self, marginals: Mapping[str, Marginal]) -> SizingInput:
        """Return a copy with `marginals` added or replaced."""
        return replace(self, distribution=self.distribution.update_marginals(marginals))

    def select_measurements(self, names: Collection[str]) -> SizingInput:
        """Return a copy with only `names`, which is small enough to keep for a whole batch."""
        return replace(self, distribution=self.distribution.select_measurements(names))

    def accept_all_tapes(self) -> SizingInput:
        """Return a copy in which the rejected tape values replace their estimates too."""
        taped = {name: Marginal.from_tape(cm) for name, cm in self.rejected_tape_cm.items()}
        return replace(self.update_marginals(taped), rejected_tape_cm={})

    def drop_estimates(self) -> SizingInput:
        """Return a copy with only the values that the user gave."""
        stated = {
            name: marginal
            for name, marginal in self.marginals.items()
            if marginal.source != "estimate"
        }
        return replace(self, distribution=MeasurementDistribution(stated))

    def _add_stated_values(
        self, weight_kg: float | None, tape_cm: dict[str, float], flag_codes: Collection[str]
    ) -> SizingInput:
        marginals = self.marginals | read_custom_lengths(self.preferences)
        conflicts = self.distribution.find_tape_conflicts(tape_cm)
        if not conflicts and "tape_conflict" in flag_codes:
            # The row records a conflict that its rounded or edited cells no longer show. It is
            # attributed to the largest z-score, and an estimate that follows that tape is dropped.
            z_scores = self.distribution.compute_tape_z_scores(tape_cm)
            conflicts = [name for name in tape_cm if name not in marginals]
            conflicts += [max(z_scores, key=z_scores.__getitem__)] if z_scores else []
            marginals = {
                name: marginal
                for name, marginal in marginals.items()
                if name not in conflicts or z_scores.get(name, 0) > INTERVAL_Z
            }
        marginals |= {
            name: Marginal.from_tape(cm) for name, cm in tape_cm.items() if name not in conflicts
        }
        # `Sleeve` means the same in a table and in a chart
        for heading, name in CHART_NAMES.items():
            if heading in marginals and name not in marginals:
                marginals[name] = marginals.pop(heading)
        if weight_kg:
            marginals["weight"] = Marginal(round(weight_kg, 2), 0, "table")
        return replace(
            self,
            distribution=replace(self.distribution, marginals=marginals),
            rejected_tape_cm={name: tape_cm[name] for name in conflicts},
        )
