import numpy as np
import pytest

from anthropometry import InputError
from anthropometry.learning.kernel_ridge import (
    KernelRidge,
    NamedKernelRidge,
    RidgeSettings,
    compute_rbf_kernel,
)
from anthropometry.models import load_model, save_model


@pytest.fixture
def fitted_model(tmp_path):
    rng = np.random.default_rng(0)
    inputs = {"widths": rng.normal(size=(200, 2)), "height": rng.normal(size=200)}
    outputs = {"sum": inputs["widths"].sum(axis=1), "pair": inputs["height"][:, None] * [1, 2]}
    model = NamedKernelRidge.fit(inputs, outputs, RidgeSettings(noise=1e-4, centres=0))
    save_model(tmp_path / "model.npz", "toy", model.to_arrays("ridge"))
    return NamedKernelRidge.from_arrays(load_model(tmp_path / "model.npz", "toy").arrays, "ridge")


def test_inputs_are_picked_by_name_and_outputs_come_by_name(fitted_model):
    row_prediction = fitted_model.predict({"new": [9, 9], "height": 0.5, "widths": [1, -0.25]})
    assert row_prediction["sum"] == pytest.approx(0.75, abs=1e-3)
    assert row_prediction["pair"] == pytest.approx([0.5, 1], abs=1e-3)
    batch_prediction = fitted_model.predict({"height": np.zeros(3), "widths": np.ones((3, 2))})
    assert batch_prediction["sum"] == pytest.approx([2, 2, 2], abs=1e-3)


@pytest.mark.parametrize("widths", [{}, {"widths": [1, 2, 3]}, {"widths": 1}])
def test_a_missing_or_resized_input_is_rejected(fitted_model, widths):
    with pytest.raises(InputError, match="widths"):
        fitted_model.predict({"height": 0} | widths)


def test_rbf_kernel_is_the_exponential_of_the_negative_squared_distance():
    points, centres = np.array([[0.0, 0], [1, 2]]), np.array([[0.0, 0], [1, 0], [-1, 1]])
    assert compute_rbf_kernel(points, centres) == pytest.approx(
        np.exp(-np.array([[0, 1, 2], [5, 4, 5]]))
    )


def test_prediction_adds_the_rbf_term_to_the_linear_term():
    model = KernelRidge(
        input_min=np.array([-9.0]),
        input_max=np.array([9.0]),
        mean=np.array([1.0]),
        intercept=np.array([10.0]),
        linear_coefficients=np.array([[3.0]]),
        projection=np.array([[0.5]]),
        centres=np.array([[1.0], [-1.0]]),
        dual_coefficients=np.array([[2.0], [-7.0]]),
    )
    # The input 3 is centred to 2 and projected to 1, so its squared distances are 0 and 4.
    assert model.predict(np.array([3.0])) == pytest.approx([10 + 3 * 2 + 2 - 7 * np.exp(-4)])


def test_rbf_term_recovers_a_function_that_the_linear_term_cannot():
    inputs = np.random.default_rng(0).uniform(-2, 2, (600, 2))
    targets = np.cos(1.5 * inputs[:, :1]) + inputs[:, :1] * inputs[:, 1:]

    def compute_test_rmse(centre_count):
        settings = RidgeSettings(noise=1e-3, centres=centre_count, kernel_penalty=1e-6)
        model = KernelRidge.fit(inputs[:400], targets[:400], settings)
        return np.sqrt(np.mean((model.predict(inputs[400:]) - targets[400:]) ** 2))

    assert compute_test_rmse(0) > 1
    assert compute_test_rmse(100) < 0.05
