"""Kernel regression whose projection and centres are fitted too (Snelson and Ghahramani 2006).

`KernelRidge.fit` has a closed form because it fixes both. Fitting them takes gradient descent and
many rows, but finds the directions in which the outputs are nonlinear, and allows a robust loss.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.learning.kernel_ridge import (
    KernelRidge,
    compute_input_range,
    compute_principal_axes,
    compute_rbf_kernel,
)
from anthropometry.learning.schedule import compute_rate_factor

BATCH_SIZE = 256
HUBER_DELTA = 0.2  # in output stds; beyond it the loss is the absolute error
INITIAL_PROJECTED_STD = 0.7  # then two typical rows have a kernel value of 1 / e
WARM_UP_FRACTION = 0.05
MOMENTUM_DECAY, VARIANCE_DECAY = 0.9, 0.99  # Adam's β₁ and β₂ (Kingma and Ba 2015)
NOISE_ROW_COUNT = 20_000  # sampled once, since fresh noise would take half of each step


class Parameters[T](NamedTuple):
    """One value for each fitted array of `KernelRidge`."""

    intercept: T
    linear_coefficients: T
    projection: T
    centres: T
    dual_coefficients: T


LEARNING_RATES = Parameters(1e-2, 3e-4, 2e-4, 1e-2, 0.15)
WEIGHT_DECAYS = Parameters(0, 3e-4, 3e-4, 0, 1e-4)  # per step, at the peak learning rate


@dataclass(frozen=True)
class AdaptiveKernelSettings:
    """Hyperparameters of `fit_adaptive_kernel`.

    Parameters
    ----------
    min_input_std : float
        Added in quadrature to each input's std, so that standardising does not amplify noise.
    noise : float
        The std of the noise that is added to the standardised inputs, as a regulariser.
    centre_count : int
    dimension_count : int
        The number of columns of the projection.
    step_count : int
    """

    min_input_std: float
    noise: float = 0.22
    centre_count: int = 400
    dimension_count: int = 48
    step_count: int = 6000


def fit_adaptive_kernel(
    inputs: Array, outputs: Array, settings: AdaptiveKernelSettings, weights: Array
) -> KernelRidge:
    """Fit every parameter of a `KernelRidge` by stochastic gradient descent on the Huber loss.

    Parameters
    ----------
    inputs : (rows, inputs) array
    outputs : (rows, outputs) array
    settings : AdaptiveKernelSettings
    weights : (rows,) array
        Sample weights: each row's relative probability of being in a batch.

    Returns
    -------
    KernelRidge
    """
    input_mean, input_std = (
        inputs.mean(axis=0),
        np.hypot(inputs.std(axis=0), settings.min_input_std),
    )
    output_mean, output_std = outputs.mean(axis=0), outputs.std(axis=0).clip(1e-9)
    fitted = _minimise_loss(
        ((inputs - input_mean) / input_std).astype(np.float32),
        ((outputs - output_mean) / output_std).astype(np.float32),
        settings,
        weights,
    )
    arrays = (
        *compute_input_range(inputs),
        input_mean,
        output_mean + output_std * fitted.intercept,
        output_std * fitted.linear_coefficients / input_std[:, None],
        fitted.projection / input_std[:, None],
        fitted.centres,
        output_std * fitted.dual_coefficients,
    )
    return KernelRidge(*(array.astype(np.float32) for array in arrays))


def _minimise_loss(
    inputs: Array, outputs: Array, settings: AdaptiveKernelSettings, weights: Array
) -> Parameters[Array]:
    """Run Adam on standardised rows, with a learning rate that warms up and then falls to 0."""
    rng = np.random.default_rng(0)
    parameters = _initialise_parameters(inputs, outputs.shape[1], settings, rng)
    momenta, variances = ([np.zeros_like(array) for array in parameters] for _ in range(2))
    noise = settings.noise * rng.standard_normal((NOISE_ROW_COUNT, inputs.shape[1]), np.float32)
    batches = rng.choice(len(inputs), (settings.step_count, BATCH_SIZE), p=weights / weights.sum())
    for step, rows in enumerate(batches):
        noisy_inputs = inputs[rows] + noise[rng.integers(NOISE_ROW_COUNT, size=BATCH_SIZE)]
        gradients = compute_gradients(parameters, noisy_inputs, outputs[rows])
        progress = (step + 0.5) / settings.step_count
        rate_factor = compute_rate_factor(progress, WARM_UP_FRACTION)
        for array, gradient, momentum, variance, rate, decay in zip(
            parameters, gradients, momenta, variances, LEARNING_RATES, WEIGHT_DECAYS, strict=True
        ):
            momentum += (1 - MOMENTUM_DECAY) * (gradient - momentum)
            variance += (1 - VARIANCE_DECAY) * (gradient**2 - variance)
            array -= rate_factor * (decay * array + rate * momentum / (np.sqrt(variance) + 1e-6))
    return parameters


def _initialise_parameters(
    inputs: Array, output_count: int, settings: AdaptiveKernelSettings, rng: np.random.Generator
) -> Parameters[Array]:
    """Start from the principal axes, with random rows as the centres and zero coefficients."""
    projection = compute_principal_axes(inputs, settings.dimension_count)
    projection *= INITIAL_PROJECTED_STD / np.sqrt((inputs @ projection).var(axis=0).sum())
    return Parameters(
        np.zeros(output_count, np.float32),
        np.zeros((inputs.shape[1], output_count), np.float32),
        projection,
        rng.choice(inputs, settings.centre_count) @ projection,
        np.zeros((settings.centre_count, output_count), np.float32),
    )


def compute_gradients(
    parameters: Parameters[Array], inputs: Array, outputs: Array
) -> Parameters[Array]:
    """Return the gradients of the Huber loss over `HUBER_DELTA`, summed over rows and outputs."""
    intercept, linear_coefficients, projection, centres, dual_coefficients = parameters
    points = inputs @ projection
    kernel = compute_rbf_kernel(points, centres)
    errors = intercept + inputs @ linear_coefficients + kernel @ dual_coefficients - outputs
    slopes = (errors / HUBER_DELTA).clip(-1, 1)
    # The kernel value k of a point p and a centre c has the gradient 2 k (c - p) with respect to p.
    weights = 2 * kernel * (slopes @ dual_coefficients.T)
    return Parameters(
        slopes.sum(axis=0),
        inputs.T @ slopes,
        inputs.T @ (weights @ centres - weights.sum(axis=1)[:, None] * points),
        weights.T @ points - weights.sum(axis=0)[:, None] * centres,
        kernel.T @ slopes,
    )
