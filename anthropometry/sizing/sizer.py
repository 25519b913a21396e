"""The sizer protocol, its input, and message formatting shared by its implementations."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

from anthropometry.core.arrays import Array
from anthropometry.core.measurements import DEFINITIONS
from anthropometry.core.size import Recommendation
from anthropometry.sizing.inputs import SizingInput

#: The size label of a person whom no size in the chart fits.
OFF_CHART = "off chart"
# Fit -> shift of the girths, in size steps. The middle half of a size's range keeps its size.
FIT_OFFSETS = {"slim": -0.25, "regular": 0.0, "relaxed": 0.25}
_LENGTH_PATTERN = re.compile("length|height|rise|depth|drop|reach|torso|inseam|sleeve")


@dataclass(frozen=True)
class KitLine:
    """The quantity of a garment for each person of a role and sex. None matches anyone."""

    role: str | None
    sex: str | None
    quantity: int


MISSING_SEX_RESULT = Recommendation(notes=("No size: the chart needs a sex, and none was given.",))


@dataclass(frozen=True)
class SizeClassifier:
    """A sizer's decision rule for one person, as a function of their true measurements.

    Attributes
    ----------
    sizing_input : SizingInput
        With any substitute waist converted.
    names : list of str
        The measurements that the rule reads.
    labels : list of str
    classify : callable
        Maps arrays of one shape, by name, to an array of indices into `labels`.
    """

    sizing_input: SizingInput
    names: list[str]
    labels: list[str]
    classify: Callable[[Mapping[str, Array]], Array]


class Sizer(Protocol):
    """Protocol for recommending the size of one garment.

    Attributes
    ----------
    garment : str
        The garment's name, as used in column names.
    kit : tuple of KitLine
        Quantities by role and sex. If it is empty, everyone gets one.
    """

    @property
    def garment(self) -> str: ...

    @property
    def kit(self) -> tuple[KitLine, ...]:
        """Who gets the garment. With no lines, everyone gets one."""

    @property
    def measurements(self) -> set[str]:
        """Every measurement that the sizer may read."""

    def list_missing(self, sizing_input: SizingInput) -> list[str]:
        """List the measurements that decide the size and that `sizing_input` lacks."""

    def get_classifier(self, sizing_input: SizingInput) -> SizeClassifier:
        """Return the decision rule for a person to whom `recommend` gives a size."""

    def get_sizes(self, sex: str | None) -> list[str]:
        """Return the size labels for `sex` in display order, or the unisex ones for None."""

    def describe(self) -> str:
        """Describe the loaded chart or model, for the user to check."""

    def recommend(self, sizing_input: SizingInput) -> Recommendation:
        """Recommend a size from the person's measurements, ignoring `kit`."""


def resolve_fit(sizing_input: SizingInput, default_fit: str) -> str:
    """Return the person's own fit if it is one of `FIT_OFFSETS`, and otherwise `default_fit`."""
    fit = (sizing_input.fit or "").casefold()
    return fit if fit in FIT_OFFSETS else default_fit


def is_girth(name: str) -> bool:
    """Return whether `name` is a girth. A custom measurement is classified by its name.

    >>> [is_girth(name) for name in ("chest", "weight", "belt", "height", "foot_length")]
    [True, True, True, False, False]
    """
    if name in DEFINITIONS:
        return DEFINITIONS[name].kind == "girth"
    return not _LENGTH_PATTERN.search(name)


def normalise_garment_name(text: str) -> str:
    """Convert `text` to the form used in column names: `Dress shirt` gives `dress_shirt`."""
    return "_".join(re.findall(r"[^\W_]+", text.casefold())) or "garment"


def normalise_size_label(size: str) -> str:
    """Return a comparison key that is equal for spellings such as `34 x 32` and `34X32`."""
    return (
        "".join(size.casefold().split()).replace("\N{MULTIPLICATION SIGN}", "x").replace(",", ".")
    )


def format_name(name: str) -> str:
    return name.replace("_", " ")


def format_list(names: Iterable[str]) -> str:
    """Join `names` for a sentence, as in `neck, chest and inside leg`."""
    *others, last = map(format_name, names)
    return f"{', '.join(others)} and {last}" if others else last


def build_missing_input_result(names: list[str]) -> Recommendation:
    """Return a Recommendation with no size, whose note lists the missing `names`."""
    return Recommendation(notes=(f"No size without the {format_list(names)}.",))


def build_not_applicable_result(reason: str) -> Recommendation:
    """Return a Recommendation with quantity 0, for a garment that does not apply."""
    return Recommendation(
        decided_by=("not applicable",), notes=(f"Not applicable: {reason}.",), quantity=0
    )


def build_unsupported_sex_result(sex: str | None) -> Recommendation:
    return (
        build_not_applicable_result(f"the chart has no {sex} sizes") if sex else MISSING_SEX_RESULT
    )
