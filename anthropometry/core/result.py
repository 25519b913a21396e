"""The result for one person."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal

from anthropometry.core.capture import Person
from anthropometry.core.covariance import Covariance
from anthropometry.core.distribution import MeasurementDistribution
from anthropometry.core.drawable import Drawable
from anthropometry.core.health import Health, assess_health
from anthropometry.core.indices import Index, compute_indices
from anthropometry.core.size import Recommendation, append_sizing_notes, format_size_label
from anthropometry.core.version import __version__
from anthropometry.core.view import View

type Status = Literal["ok", "review", "failed"]
type Basis = Literal["front+side", "front", "roster", "tape"]
_STATUS_ORDER: tuple[Status, ...] = ("ok", "review", "failed")
#: What each basis rests on, as it reads after "Estimated from".
BASIS_DESCRIPTIONS: dict[str, str] = {
    "front+side": "the front and side photos",
    "front": "the front photo alone",
    "roster": "height and weight, with no photo",
    "tape": "height and tape values, with no photo",
}
NO_PHOTO_BASES = ("roster", "tape")
NO_PHOTO_CAUTION = (
    "Values that were not taped are only typical of such people, so tape them before cutting."
)
#: The flags that say that a person's inputs contradict each other, so that no probability holds.
CONTRADICTION_CODES = frozenset(
    {
        *("weight_mismatch", "height_mismatch", "tape_conflict", "unusual_body", "stretched"),
        *("different_people", "different_clothes", "several_people", "shared_photo"),
    }
)


@dataclass(frozen=True)
class Flag:
    """The outcome of one check that is reported to the user.

    Attributes
    ----------
    code : str
        A stable identifier, listed in docs/checks.md.
    status : {"ok", "review", "failed"}
        The severity. An `ok` flag is informational.
    message : str
        The cause and its remedy, for the user.
    affects : tuple of str
        The names of the measurements that may be wrong.
    views : tuple of str
        The photos that it is about, `front` or `side`. Empty if it is about the person or the pair.
    """

    code: str
    status: Status
    message: str
    affects: tuple[str, ...] = ()  # names of the measurements that may be wrong
    views: tuple[str, ...] = ()


def get_worst_status(flags: Iterable[Flag]) -> Status:
    return max((flag.status for flag in flags), key=_STATUS_ORDER.index, default="ok")


@dataclass(frozen=True)
class Measurement:
    """An estimated measurement with its 90% interval.

    Attributes
    ----------
    value_cm : float
        In cm, or in degrees for an angle.
    low_cm, high_cm : float
        The interval's bounds, in the same unit. NaN if the method gives no interval.
    """

    value_cm: float
    low_cm: float
    high_cm: float


@dataclass(frozen=True)
class Result(Drawable):
    """One person's measurements, with their uncertainty, sizes and status.

    Attributes
    ----------
    person : Person or None
        The stated height, weight, sex, age and tape values.
    distribution : MeasurementDistribution
        What `measurements`, `covariance` and `indices` are read from. It is empty if the status is
        `failed`.
    flags : tuple of Flag
        The findings, each with a stable code. `status` is the worst of their statuses, and
        `message` joins their messages.
    sizes : dict of str to Recommendation
        By garment. `size` is the label alone.
    basis : {"front+side", "front", "roster", "tape"} or None
        The evidence that the distribution rests on. None if the status is `failed`.
    method, model, segmenter : str
        The names of what produced the result.
    model_digest : str
        Sixteen hexadecimal digits that change with the content of any model in use.
    front, side : View or None
        The output of each step for each photo, also for one that was left out.
    """

    person: Person | None
    distribution: MeasurementDistribution = field(default_factory=MeasurementDistribution)
    flags: tuple[Flag, ...] = ()
    sizes: dict[str, Recommendation] = field(default_factory=dict)
    basis: Basis | None = None
    method: str = ""
    model: str = ""
    model_digest: str = ""
    segmenter: str = ""  # one name, or the front's and the side's joined by a plus sign
    front: View | None = field(default=None, compare=False, repr=False)
    side: View | None = field(default=None, compare=False, repr=False)

    @cached_property
    def measurements(self) -> dict[str, Measurement]:
        """Each value with its 90% interval, also as ``result["waist"]``. Unknown ends are NaN."""
        return {
            name: Measurement(marginal.value, *marginal.interval)
            for name, marginal in self.distribution.measurements.items()
        }

    @property
    def covariance(self) -> Covariance | None:
        """The covariance of the measurements' errors, or None if the method gives none."""
        return self.distribution.covariance

    @property
    def indices(self) -> dict[str, Index]:
        """`waist_hip_ratio`, `waist_height_ratio` and `volume_l`, each with its 90% interval."""
        return compute_indices(self.distribution, self.person.height_cm) if self.person else {}

    @property
    def health(self) -> Health:
        """The BMI, the body fat and the ratios' bands, as `--health` gives them."""
        if not (self.person and self.measurements):
            return Health()
        return assess_health(self.distribution, self.person, self.basis not in NO_PHOTO_BASES)

    @property
    def status(self) -> Status:
        return get_worst_status(self.flags)

    @property
    def message(self) -> str:
        return append_sizing_notes(" ".join(flag.message for flag in self.flags), self.sizes)

    @property
    def size(self) -> str | None:
        """The size's label. Several garments are listed, as `shirt: M; trousers: 32R`."""
        return format_size_label(self.sizes)

    @property
    def size_probability(self) -> float | None:
        """The probability that `size` is correct. With several garments, see `sizes`."""
        return self._single_recommendation.probability

    @property
    def size_runner_up(self) -> str | None:
        """The next most probable size, if it is likely. With several garments, see `sizes`."""
        return self._single_recommendation.runner_up

    @property
    def _single_recommendation(self) -> Recommendation:
        return next(iter(self.sizes.values())) if len(self.sizes) == 1 else Recommendation()

    def __getitem__(self, name: str) -> Measurement:
        return self.measurements[name]

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain JSON values, without the photos and the covariance.

        Returns
        -------
        dict
            The keys are the names of the attributes, and `version`. Lengths are in cm and angles
            in degrees, unrounded. An unknown end of an interval is None.
        """
        return {
            "status": self.status,
            "message": self.message,
            "flags": [
                asdict(flag) | {"affects": list(flag.affects), "views": list(flag.views)}
                for flag in self.flags
            ],
            "basis": self.basis,
            "person": asdict(self.person) if self.person else None,
            "measurements": {name: _to_json_numbers(m) for name, m in self.measurements.items()},
            "indices": {name: _to_json_numbers(index) for name, index in self.indices.items()},
            "size": self.size,
            "size_probability": self.size_probability,
            "size_runner_up": self.size_runner_up,
            "sizes": {garment: size.to_dict() for garment, size in self.sizes.items()},
            "method": self.method,
            "model": self.model,
            "model_digest": self.model_digest,
            "segmenter": self.segmenter,
            "version": __version__,
        }


def _to_json_numbers(interval: Measurement | Index) -> dict[str, float | None]:
    return {key: float(x) if math.isfinite(x) else None for key, x in vars(interval).items()}
