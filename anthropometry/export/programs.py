"""Maps each pattern program's measurement names to formulas over this package's measurements."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from anthropometry.core.distribution import Marginal
from anthropometry.core.measurements import DEFINITIONS
from anthropometry.export.derivations import (
    FREESEWING_DERIVATIONS,
    VALENTINA_DERIVATIONS,
    Derivation,
)
from anthropometry.export.valentina_names import VALENTINA_NAMES
from anthropometry.io.tables.headers import KNOWN_NAMES, parse_header


@dataclass(frozen=True)
class Translation:
    """One person's measurements under a program's names."""

    values: dict[str, float]  # in cm, or degrees for an angle
    derived: dict[str, Marginal]  # the values that a `Derivation` gave
    input_names: frozenset[str]  # our names and the custom names that were read
    warnings: tuple[str, ...]  # the reason for each omitted value


@dataclass(frozen=True)
class Vocabulary:
    """A program's measurement names, each with a formula such as `a + b - c` or a derivation."""

    formulas: dict[str, str]
    derivations: dict[str, Derivation]
    ascending_chains: tuple[str, ...]  # space-separated names whose values ascend on every body
    extra_names: tuple[str, ...] = ()  # names that only custom columns supply

    @cached_property
    def required_inputs(self) -> dict[str, str]:
        """The text that names the inputs of each measurement that a full row gives."""
        derived = {name: " and ".join(entry.weights) for name, entry in self.derivations.items()}
        return self.formulas | {n: text for n, text in derived.items() if n not in self.formulas}

    def translate(self, marginals: Mapping[str, Marginal]) -> Translation:
        """Convert to the program's names. Priority: custom column, formula, derivation."""
        inputs = {name: marginal.value for name, marginal in marginals.items()}
        values, derived, input_names = {}, {}, set()
        for name, formula in self.formulas.items():
            if inputs.keys() >= (terms := set(formula.split()[::2])):
                values[name] = _evaluate_formula(formula, inputs)
                input_names |= terms
        for name, value in inputs.items():
            if program_name := self.find_program_name(name):
                values[program_name] = value
                input_names.add(name)
        for name, derivation in self.derivations.items():
            if name not in values and inputs.keys() >= derivation.weights.keys():
                derived[name] = derivation.predict(marginals)
                values[name] = derived[name].value
                input_names |= derivation.weights.keys()
        conflicts = self._find_conflicts(values)
        omitted = {name for names in conflicts for name in names}
        return Translation(
            {name: value for name, value in values.items() if name not in omitted},
            {name: marginal for name, marginal in derived.items() if name not in omitted},
            frozenset(input_names),
            tuple(conflicts.values()),
        )

    def find_program_name(self, name: str) -> str | None:
        """Return the program's name for the custom column `name`. Built-in names give None."""
        return None if name in KNOWN_NAMES else self._names_by_key.get(name.replace("_", ""))

    def _find_conflicts(self, values: Mapping[str, float]) -> dict[tuple[str, ...], str]:
        """Return a warning for each value, or pair of values, that no body has."""
        conflicts: dict[tuple[str, ...], str] = {
            (name,): f"{name} is left out: {self.formulas.get(name, 'it')} is {value:.1f} cm."
            for name, value in values.items()
            if value <= 0
        }
        for chain in self.ascending_chains:
            names = [name for name in chain.split() if values.get(name, 0) > 0]
            conflicts |= {
                (first, second): f"{first} ({values[first]:.1f} cm) and {second} "
                f"({values[second]:.1f} cm) are left out: on every body the first is the smaller. "
                "Tape both again."
                for first, second in combinations(names, 2)
                if values[first] > values[second]
            }
        return conflicts

    @cached_property
    def _names_by_key(self) -> dict[str, str]:
        names = (*self.formulas, *self.extra_names)
        return {parse_header(name).name.replace("_", ""): name for name in names}


def _evaluate_formula(formula: str, values: Mapping[str, float]) -> float:
    """Evaluate `formula` on `values`.

    >>> _evaluate_formula("a + b - c", {"a": 5, "b": 2, "c": 3})
    4
    """
    terms = zip(["+", *formula.split()[1::2]], formula.split()[::2], strict=True)
    return sum(values[name] if sign == "+" else -values[name] for sign, name in terms)


# Valentina's waist is our `waist`, a little below the natural one, where the trunk is upright.
_WAIST_DROP_FORMULA = "natural_waist_height - waist_height"
VALENTINA = Vocabulary(
    {"height": "height"}
    | {entry.valentina: name for name, entry in DEFINITIONS.items() if entry.valentina}
    | {
        "height_waist_side_to_hip": "waist_height - hip_height",
        "height_waist_side_to_knee": "waist_height - knee_height",
        "armpit_to_waist_side": "armpit_height - waist_height",
        "neck_side_to_waist_f": f"neck_point_to_waist_front + {_WAIST_DROP_FORMULA}",
        "neck_side_to_waist_b": f"neck_point_to_waist_back + {_WAIST_DROP_FORMULA}",
        "rise_length_side": "waist_height - inside_leg",
    },
    VALENTINA_DERIVATIONS,
    (
        "height_knee leg_crotch_to_floor height_hip height_waist_side height_armpit height",
        "leg_crotch_to_floor leg_waist_side_to_floor height",
        "height_waist_side_to_hip height_waist_side_to_knee height_waist_side",
        "neck_side_to_bust_f neck_side_to_waist_f",
        "neck_front_to_bust_f neck_front_to_waist_flat_f",
        "shoulder_length shoulder_tip_to_shoulder_tip_b",
        "arm_shoulder_tip_to_elbow arm_shoulder_tip_to_wrist",
        "arm_wrist_circ arm_above_elbow_circ bust_circ",
        "leg_ankle_high_circ leg_calf_circ leg_thigh_upper_circ hip_circ",
        "leg_ankle_high_circ leg_knee_circ leg_thigh_upper_circ",
        "bustpoint_to_bustpoint bust_arc_f bust_circ",
        "highbust_arc_f highbust_circ",
        "waist_natural_arc_b waist_natural_circ",
        "hip_arc_b hip_circ",
    ),
    VALENTINA_NAMES,
)
FREESEWING = Vocabulary(
    {entry.freesewing: name for name, entry in DEFINITIONS.items() if entry.freesewing}
    | {
        "waistToArmpit": "armpit_height - natural_waist_height",
        "waistToUnderbust": "underbust_height - natural_waist_height",
        "waistToHips": "natural_waist_height - trouser_waist_height",
        "waistToSeat": "natural_waist_height - hip_height",
        "waistToUpperLeg": "natural_waist_height - thigh_height",
        "waistToKnee": "natural_waist_height - knee_height",
        # It is taken seated. In ANSUR II, the standing drop is within 1 cm of that on average.
        "crotchDepth": "natural_waist_height - inside_leg",
    },
    FREESEWING_DERIVATIONS,
    (
        "waistToHips waistToSeat waistToUpperLeg waistToKnee waistToFloor",
        "waistToHips crotchDepth waistToKnee",
        "waistToUnderbust waistToArmpit hpsToWaistBack",
        "inseam waistToFloor",
        "hpsToBust hpsToWaistFront",
        "shoulderToElbow shoulderToWrist",
        "wrist biceps chest",
        "ankle knee upperLeg seat",
        "bustSpan bustFront chest",
        "highBustFront highBust",
        "waistBack waist",
        "seatBack seat",
        "crossSeamFront crossSeam",
    ),
)
