"""The error covariance of one person's measurements."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from anthropometry.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Covariance:
    """The covariance of the errors of named measurements.

    Parameters
    ----------
    names : tuple of str
        The measurements, in the order of the rows and columns.
    matrix_cm2 : (n, n) array
        In square centimetres. A row named `volume` counts in litres.
    """

    names: tuple[str, ...]
    matrix_cm2: Array

    def of(self, names: Sequence[str]) -> Array:
        """Return the submatrix for `names`, in that order.

        >>> Covariance(("chest", "waist"), np.array([[9.0, 6], [6, 16]])).of(["waist"])
        array([[16.]])
        """
        rows = [self.names.index(name) for name in names]
        return self.matrix_cm2[np.ix_(rows, rows)]

    def compute_correlation(self, first: str, second: str) -> float | None:
        """Return the error correlation, or None if either name is absent or has zero variance."""
        if first not in self.names or second not in self.names:
            return None
        block = self.of([first, second])
        variance_product = float(block[0, 0] * block[1, 1])
        return float(block[0, 1]) / variance_product**0.5 if variance_product > 0 else None
