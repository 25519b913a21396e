"""Kernel ridge regression: a linear term, plus an RBF kernel term for the nonlinearity."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from anthropometry.core.arrays import Array
from anthropometry.learning.blocks import Blocks
from anthropometry.learning.stored import StoredArrays

INPUT_RANGE_MARGIN = 0.25  # of the training range: admits a new extreme, but clips a fault
JITTER = 1e-9  # keeps the system nonsingular when two centres coincide


@dataclass(frozen=True)
class RidgeSettings:
    """Hyperparameters of `KernelRidge`. Inputs are not standardised, so use comparable units.

    Parameters
    ----------
    noise : float
        The ridge penalty on the linear term, as an equivalent noise std on every input.
    centres : int
        The number of Nyström centres. With 0, the model is linear.
    dimensions : int
        The number of principal components of the inputs that the kernel uses.
    length_scale : float
        The kernel width, as a fraction of the typical distance between rows.
    kernel_penalty : float
        The ridge penalty on the kernel term.
    """

    noise: float
    centres: int = 1000
    dimensions: int = 40
    length_scale: float = 1.0
    kernel_penalty: float = 1e-4


@dataclass(frozen=True, eq=False)
class KernelRidge(StoredArrays):
    """y = b + A z + Σ_j w_j exp(-|P z - c_j|²), where z is the input minus its mean.

    Inputs are clipped to [`input_min`, `input_max`], the training range plus a margin, which bounds
    the effect of one corrupt feature on the prediction.
    """

    input_min: Array
    input_max: Array
    mean: Array
    intercept: Array  # b
    linear_coefficients: Array  # A, (inputs, outputs)
    projection: Array  # P, (inputs, dimensions)
    centres: Array  # c, (centres, dimensions)
    dual_coefficients: Array  # w, (centres, outputs)

    STORED_KEYS: ClassVar[Mapping[str, str]] = {
        "input_min": "low",
        "input_max": "high",
        "linear_coefficients": "slopes",
        "dual_coefficients": "heights",
    }

    @classmethod
    def fit(
        cls, inputs: Array, outputs: Array, settings: RidgeSettings, weights: Array | None = None
    ) -> KernelRidge:
        """Fit the linear and kernel terms jointly, by Nyström's method (Williams and Seeger 2001).

        Parameters
        ----------
        inputs : (rows, inputs) array
        outputs : (rows, outputs) array
        settings : RidgeSettings
        weights : (rows,) array, optional
            Sample weights.
        """
        weights = np.ones(len(inputs)) if weights is None else weights
        weights = weights / weights.sum()
        mean = weights @ inputs
        centred = inputs - mean
        penalties = np.full(inputs.shape[1], settings.noise**2)
        _, linear_coefficients = _solve_ridge(centred, outputs, weights, np.diag(penalties))

        projection = _fit_projection(
            centred, linear_coefficients / outputs.std(axis=0).clip(1e-9), settings
        )
        points = centred @ projection
        centres = points[np.random.default_rng(0).permutation(len(points))[: settings.centres]]
        penalty = np.diag(np.append(penalties, np.full(len(centres), JITTER)))
        penalty[len(mean) :, len(mean) :] += settings.kernel_penalty * compute_rbf_kernel(
            centres, centres
        )
        design = np.hstack([centred, compute_rbf_kernel(points, centres)])
        intercept, solution = _solve_ridge(design, outputs, weights, penalty)

        joint_linear_coefficients, dual_coefficients = np.split(solution, [len(mean)])
        arrays = (
            *compute_input_range(inputs),
            mean,
            intercept,
            joint_linear_coefficients,
            projection,
            centres,
            dual_coefficients,
        )
        return cls(*(array.astype(np.float32) for array in arrays))

    def predict(self, inputs: Array) -> Array:
        """Return the outputs for one row of `inputs`, (inputs,), or for many, (rows, inputs)."""
        centred = (inputs.clip(self.input_min, self.input_max) - self.mean).astype(np.float32)
        kernel_term = (
            compute_rbf_kernel(centred @ self.projection, self.centres) @ self.dual_coefficients
        )
        return self.intercept + centred @ self.linear_coefficients + kernel_term


@dataclass(frozen=True, eq=False)
class NamedKernelRidge:
    """A kernel ridge regression with named input and output blocks.

    It selects its inputs by name, and raises `InputError` if one is missing or has another shape.
    A block is a scalar or an array; for many rows, each has a leading row axis.
    """

    ridge: KernelRidge
    inputs: Blocks
    outputs: Blocks

    @classmethod
    def fit(
        cls,
        inputs: Mapping[str, ArrayLike],
        outputs: Mapping[str, ArrayLike],
        settings: RidgeSettings,
        weights: Array | None = None,
    ) -> NamedKernelRidge:
        """Fit as `KernelRidge.fit` does, on named blocks with a leading row axis."""
        input_blocks, output_blocks = Blocks.from_table(inputs), Blocks.from_table(outputs)
        ridge = KernelRidge.fit(
            input_blocks.join(inputs), output_blocks.join(outputs), settings, weights
        )
        return cls(ridge, input_blocks, output_blocks)

    def predict(self, inputs: Mapping[str, ArrayLike]) -> dict[str, Array]:
        return self.outputs.split(self.ridge.predict(self.inputs.join(inputs)))

    def to_arrays(self, name: str) -> dict[str, Array]:
        blocks_by_key = {f"{name}.inputs": self.inputs, f"{name}.outputs": self.outputs}
        return self.ridge.to_arrays(name) | {
            key: blocks.to_array() for key, blocks in blocks_by_key.items()
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], name: str) -> NamedKernelRidge:
        blocks = (Blocks.from_array(arrays[f"{name}.{suffix}"]) for suffix in ("inputs", "outputs"))
        return cls(KernelRidge.from_arrays(arrays, name), *blocks)


def compute_rbf_kernel(points: Array, centres: Array) -> Array:
    """Compute exp(-|point - centre|²) for every pair, with shape (points, centres)."""
    squared_norms = np.sum(points**2, axis=-1, keepdims=True) + np.einsum(
        "ij,ij->i", centres, centres
    )
    return np.exp(2 * points @ centres.T - squared_norms)


def compute_input_range(inputs: Array) -> tuple[Array, Array]:
    """Return each input's minimum and maximum, extended by `INPUT_RANGE_MARGIN`."""
    margin = INPUT_RANGE_MARGIN * np.ptp(inputs, axis=0)
    return inputs.min(axis=0) - margin, inputs.max(axis=0) + margin


def compute_principal_axes(centred: Array, count: int) -> Array:
    """Return the `count` leading principal axes of `centred` as columns, half-whitened."""
    variances, axes = np.linalg.eigh(centred.T @ centred)
    return axes[:, -count:] / variances[-count:].clip(1e-12) ** 0.25


def _solve_ridge(
    design: Array, outputs: Array, weights: Array, penalty: Array
) -> tuple[Array, Array]:
    """Solve for the intercept b and coefficients C minimising Σ w |b + x C - y|² + Cᵀ penalty C."""
    mean, sqrt_weights = weights @ design, np.sqrt(weights)[:, None]
    weighted = (design - mean) * sqrt_weights
    solution = np.linalg.solve(
        weighted.T @ weighted + penalty, weighted.T @ (outputs * sqrt_weights)
    )
    return weights @ outputs - mean @ solution, solution


def _fit_projection(centred: Array, linear_coefficients: Array, settings: RidgeSettings) -> Array:
    """Project onto the half-whitened principal components and the linear term's outputs."""
    principal_axes = compute_principal_axes(centred, settings.dimensions)
    projections = [
        projection / np.sqrt((centred @ projection).var(axis=0).sum() + 1e-12)
        for projection in (principal_axes, linear_coefficients)
    ]
    return np.hstack(projections) / (2 * settings.length_scale)
