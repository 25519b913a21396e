import numpy as np
import pytest
from scipy.special import huber

from anthropometry.learning.adaptive_kernel import (
    HUBER_DELTA,
    AdaptiveKernelSettings,
    Parameters,
    compute_gradients,
    fit_adaptive_kernel,
)
from anthropometry.learning.kernel_ridge import KernelRidge, RidgeSettings, compute_rbf_kernel

SETTINGS = AdaptiveKernelSettings(0, centre_count=30, dimension_count=4, step_count=1500)


def test_the_gradients_agree_with_finite_differences():
    rng = np.random.default_rng(0)
    inputs, outputs = rng.normal(size=(20, 5)), rng.normal(size=(20, 2))
    shapes = Parameters((2,), (5, 2), (5, 3), (4, 3), (4, 2))
    parameters = Parameters(*(rng.normal(0, 0.3, shape) for shape in shapes))

    def compute_loss(intercept, linear_coefficients, projection, centres, dual_coefficients):
        kernel_term = compute_rbf_kernel(inputs @ projection, centres) @ dual_coefficients
        errors = intercept + inputs @ linear_coefficients + kernel_term - outputs
        return huber(HUBER_DELTA, errors).sum() / HUBER_DELTA

    for name, gradient in compute_gradients(parameters, inputs, outputs)._asdict().items():
        offset = rng.normal(0, 1e-7, gradient.shape)
        perturbed = parameters._replace(**{name: getattr(parameters, name) + offset})
        expected = compute_loss(*perturbed) - compute_loss(*parameters)
        assert np.sum(gradient * offset) == pytest.approx(expected, rel=1e-3), name


def test_a_nonlinearity_outside_the_principal_axes_is_found():
    rng = np.random.default_rng(0)
    inputs = 5 + rng.normal(size=(4000, 12)) * np.linspace(1, 3, 12)
    outputs = 100 + 10 * np.abs(inputs[:, :1] - 5)
    training, held_out = np.s_[:3000], np.s_[3000:]
    adaptive = fit_adaptive_kernel(inputs[training], outputs[training], SETTINGS, np.ones(3000))
    fixed = KernelRidge.fit(inputs[training], outputs[training], RidgeSettings(0.01, 30, 4))
    adaptive_error, fixed_error = (
        np.abs(model.predict(inputs[held_out]) - outputs[held_out]).mean()
        for model in (adaptive, fixed)
    )
    assert adaptive_error < fixed_error / 3


def test_rows_with_no_weight_do_not_affect_the_prediction():
    rng = np.random.default_rng(0)
    inputs, is_corrupt = rng.normal(size=(2000, 4)), np.arange(2000) % 3 > 0
    outputs = inputs[:, :1] + 2 * is_corrupt[:, None]
    model = fit_adaptive_kernel(inputs, outputs, SETTINGS, 1.0 * ~is_corrupt)
    assert np.abs(model.predict(inputs) - inputs[:, :1]).mean() < 0.1
