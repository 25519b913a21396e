"""A multivariate normal distribution over named quantities."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from anthropometry.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Gaussian:
    """A multivariate normal distribution whose variables are addressed by name.

    Parameters
    ----------
    names : tuple of str
    mean : (n,) array
    covariance : (n, n) array

    Examples
    --------
    >>> covariance = np.array([[16.0, 12], [12, 16]])
    >>> joint = Gaussian(("chest", "waist"), np.array([100.0, 86]), covariance)
    >>> joint.given("waist", 90, std=0).means
    {'chest': 103.0, 'waist': 90.0}
    """

    names: tuple[str, ...]
    mean: Array
    covariance: Array

    @property
    def means(self) -> dict[str, float]:
        return dict(zip(self.names, self.mean.tolist(), strict=True))

    @property
    def deviations(self) -> dict[str, float]:
        return dict(zip(self.names, np.sqrt(self.covariance.diagonal()).tolist(), strict=True))

    def given(self, name: str, value: float, std: float) -> Gaussian:
        """Condition on an observation `value` of the variable `name`, with noise `std`.

        With c the variable's column of the covariance and s its variance plus `std`², the mean
        increases by c (value - mean) / s, and the covariance decreases by c cᵀ / s.
        """
        index = self.names.index(name)
        column = self.covariance[index]
        gain = column / (column[index] + std**2)
        mean = self.mean + gain * (value - self.mean[index])
        return Gaussian(self.names, mean, self.covariance - np.outer(gain, column))

    def surprise(self, name: str, value: float, std: float) -> float:
        """Return the absolute z-score of an observation `value` of `name`, with noise `std`."""
        index = self.names.index(name)
        return float(
            abs(value - self.mean[index]) / np.sqrt(self.covariance[index, index] + std**2)
        )

    def mix_with(self, other: Gaussian, weight: float) -> Gaussian:
        """Return the moment-matched Gaussian of a mixture in which `other` has `weight`."""
        mean_difference = other.mean - self.mean
        within = (1 - weight) * self.covariance + weight * other.covariance
        between = weight * (1 - weight) * np.outer(mean_difference, mean_difference)
        return Gaussian(self.names, self.mean + weight * mean_difference, within + between)

    def inflate_variance(self, extra_stds: Mapping[str, float]) -> Gaussian:
        """Add `extra_stds` in quadrature, preserving the correlations."""
        stds = np.array([extra_stds.get(name, 0) for name in self.names])
        return self.scale_stds(np.sqrt(1 + stds**2 / self.covariance.diagonal()))

    def scale_stds(self, factors: Array) -> Gaussian:
        """Multiply each standard deviation by its element of `factors`."""
        return replace(self, covariance=self.covariance * np.outer(factors, factors))
