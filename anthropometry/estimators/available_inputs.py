"""The combinations of optional inputs. A calibration has a model for each."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

from anthropometry.core.capture import Person
from anthropometry.core.view import View
from anthropometry.estimators.evidence import PhotoEvidence


class AvailableInputs(NamedTuple):
    """Which of the side photo, the weight and the sex are present."""

    side: bool
    weight: bool
    sex: bool

    @classmethod
    def from_person(cls, side: View | None, person: Person) -> AvailableInputs:
        return cls(side is not None, person.weight_kg is not None, person.sex is not None)

    @property
    def name(self) -> str:
        """
        >>> AvailableInputs(side=True, weight=False, sex=True).name
        'front+side+sex'
        """
        return "+".join(["front", *(field for field in self._fields if getattr(self, field))])

    def is_subset_of(self, other: AvailableInputs) -> bool:
        return all(
            available or not required for required, available in zip(self, other, strict=True)
        )

    def select_inputs(
        self, evidence: PhotoEvidence, person: Person
    ) -> tuple[PhotoEvidence, Person]:
        """Return `evidence` and `person` without the inputs that are false here."""
        weight_kg, sex = person.weight_kg if self.weight else None, person.sex if self.sex else None
        return evidence if self.side else evidence.front_only, replace(
            person, weight_kg=weight_kg, sex=sex
        )


# Each combination precedes its subsets.
INPUT_COMBINATIONS = [
    AvailableInputs(*combination) for combination in product((True, False), repeat=3)
]
