"""The estimator protocol and its return type."""

from dataclasses import dataclass, field
from typing import Protocol

from anthropometry.core.arrays import Array
from anthropometry.core.capture import Person
from anthropometry.core.covariance import Covariance
from anthropometry.core.result import Flag
from anthropometry.core.view import View


@dataclass(frozen=True, eq=False)
class Estimate:
    """An estimator's output, before quality checks widen its intervals or discard it.

    Attributes
    ----------
    values_cm : dict of str to float
        By measurement name. Measurements that the method cannot estimate are omitted.
    features : (N,) array
        The feature vector on which `calibrate` regresses. It may be empty.
    margins_cm : dict of str to float, optional
        The half-width of each 90% interval.
    flags : tuple of Flag, optional
        Flags raised by the estimator itself.
    covariance : Covariance, optional
        Of the errors of `values_cm`. It may also include `volume` and the stated `height`.
    volume_l : float, optional
        The body volume in litres.
    """

    values_cm: dict[str, float]
    features: Array
    margins_cm: dict[str, float] = field(default_factory=dict)
    flags: tuple[Flag, ...] = ()
    covariance: Covariance | None = None
    volume_l: float | None = None


class Estimator(Protocol):
    """Turns a front view, and a side view where there is one, into measurements."""

    @property
    def name(self) -> str:
        """The value of the `method` column in the results."""

    def estimate(self, front: View, side: View | None, person: Person) -> Estimate:
        """Measure one person.

        Parameters
        ----------
        front : View
        side : View or None
            Each has its silhouette, landmarks and scale.
        person : Person
            The height, and whatever else is known.

        Returns
        -------
        Estimate
        """
