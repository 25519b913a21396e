"""A mixture of experts that also predicts the covariance of its errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from anthropometry.core.arrays import Array
from anthropometry.core.measurements import INTERVAL_Z
from anthropometry.learning.blocks import Blocks
from anthropometry.learning.conformal import COVERAGE
from anthropometry.learning.kernel_ridge import KernelRidge, RidgeSettings
from anthropometry.learning.mixture_of_experts import MixtureOfExperts, MixtureSettings, TrainingSet

SCALE_FOLD_COUNT = 3
SCALE_MODEL_SETTINGS = RidgeSettings(noise=0.03, centres=150, dimensions=14, kernel_penalty=3e-3)
RELATIVE_ERROR_FLOOR = 0.3  # of the median error: keeps the log of a near-zero error bounded
MAX_STANDARDISED_ERROR = 3.0  # in stds: stops an outlier from dominating a correlation
# The generalist's rows are heterogeneous. Overall coverage must exceed 90% for the hardest
# subgroups, slim people and those in loose clothes, to approach 90%.
GENERALIST_COVERAGE = 0.93
_STORED_ARRAY_KEYS = {
    "base_covariances": "shapes",
    "mixing_matrix": "mixing",
    "output_projection": "watched",
}


@dataclass(frozen=True, eq=False)
class GatedExperts:
    """A `MixtureOfExperts`, with a scale model regressed on its log out-of-fold errors.

    Each error is decomposed into a component proportional to the leading output's error, and a
    residual. Each component has its own scale, so the covariance remains calibrated after
    conditioning on the leading output.
    """

    input_blocks: Blocks
    mixture: MixtureOfExperts
    scale_model: KernelRidge
    base_covariances: Array  # (experts, outputs, outputs): of the components over their scales
    mixing_matrix: Array  # (outputs, outputs): maps error components to errors
    output_projection: Array  # (outputs, n): maps outputs to extra variance features

    @classmethod
    def fit(
        cls,
        input_blocks: Blocks,
        training_set: TrainingSet,
        settings: MixtureSettings,
        scale_output_indices: Sequence[int] = (0,),
    ) -> GatedExperts:
        """Fit the mixture, then the scale model on its errors in `SCALE_FOLD_COUNT` folds.

        The outputs at `scale_output_indices` are inputs of the scale model. The first is the
        leading output.
        """
        folds = np.arange(len(training_set.inputs)) % SCALE_FOLD_COUNT
        fold_predictions = [
            MixtureOfExperts.fit(training_set.select_rows(folds != fold), settings).predict(
                training_set.inputs[folds == fold]
            )
            for fold in range(SCALE_FOLD_COUNT)
        ]
        outputs, gate_outputs, variance_features = (
            np.vstack(arrays) for arrays in zip(*fold_predictions, strict=True)
        )
        training_set = training_set.select_rows(np.argsort(folds, kind="stable"))
        errors = training_set.outputs - outputs
        mixing_matrix = _fit_mixing_matrix(errors, lead_index=scale_output_indices[0])
        errors = errors @ np.linalg.inv(mixing_matrix)
        output_projection = (np.eye(len(mixing_matrix)) / outputs.std(axis=0).clip(1e-6) / 2)[
            :, scale_output_indices
        ]
        variance_features = np.hstack([variance_features, outputs @ output_projection])
        fit_scale_model = partial(
            KernelRidge.fit,
            variance_features,
            settings=SCALE_MODEL_SETTINGS,
            weights=training_set.sample_weights,
        )
        median_errors = np.median(np.abs(errors), axis=0) + 1e-6
        scale_model = fit_scale_model(np.log(np.abs(errors) + RELATIVE_ERROR_FLOOR * median_errors))
        # A mean of logarithms underestimates heavy tails, so a second fit corrects the first.
        initial_log_scales = scale_model.predict(variance_features)
        normalised_errors = np.abs(errors) / np.exp(initial_log_scales)
        scale_model = fit_scale_model(
            initial_log_scales + (normalised_errors / normalised_errors.mean(axis=0)).clip(0, 5)
        )
        normalised_errors = errors / np.exp(scale_model.predict(variance_features))
        mixture = MixtureOfExperts.fit(training_set, settings)
        coverages = [*(COVERAGE for _ in settings.gate_thresholds), GENERALIST_COVERAGE]
        base_covariances = [
            _fit_base_covariance(normalised_errors, *weights_and_coverage)
            for weights_and_coverage in zip(
                mixture.compute_expert_weights(gate_outputs).T, coverages, strict=True
            )
        ]
        return cls(
            input_blocks,
            mixture,
            scale_model,
            np.array(base_covariances),
            mixing_matrix,
            output_projection,
        )

    def to_arrays(self, name: str) -> dict[str, Array]:
        arrays = {
            f"{name}.{key}": getattr(self, field) for field, key in _STORED_ARRAY_KEYS.items()
        }
        arrays[f"{name}.inputs"] = self.input_blocks.to_array()
        return arrays | self.mixture.to_arrays(name) | self.scale_model.to_arrays(f"{name}.spread")

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], name: str) -> GatedExperts:
        return cls(
            Blocks.from_array(arrays[f"{name}.inputs"]),
            MixtureOfExperts.from_arrays(arrays, name),
            KernelRidge.from_arrays(arrays, f"{name}.spread"),
            *(arrays[f"{name}.{key}"] for key in _STORED_ARRAY_KEYS.values()),
        )

    def predict(self, named_inputs: Mapping[str, ArrayLike]) -> tuple[Array, Array, Array]:
        """Return the mean, the covariance and the gate outputs for one row of `named_inputs`."""
        (mean,), (covariance,), (gate_outputs,) = self.predict_rows(
            self.input_blocks.join(named_inputs)[None]
        )
        return mean, covariance, gate_outputs

    def predict_rows(self, inputs: Array) -> tuple[Array, Array, Array]:
        """Return the values of `predict` for each row of `inputs`, (rows, inputs)."""
        means, gate_outputs, variance_features = self.mixture.predict(inputs)
        scales = np.exp(
            self.scale_model.predict(np.hstack([variance_features, means @ self.output_projection]))
        )
        base_covariances = np.tensordot(
            self.mixture.compute_expert_weights(gate_outputs), self.base_covariances, 1
        )
        component_covariances = base_covariances * scales[:, :, None] * scales[:, None]
        return (
            means,
            self.mixing_matrix.T @ component_covariances @ self.mixing_matrix,
            gate_outputs,
        )


def _fit_mixing_matrix(errors: Array, lead_index: int) -> Array:
    """Fit M in errors = components M, by regressing each output on the error at `lead_index`."""
    mixing_matrix = np.eye(errors.shape[1])
    mixing_matrix[lead_index] = (
        errors[:, lead_index] @ errors / (errors[:, lead_index] @ errors[:, lead_index])
    )
    return mixing_matrix


def _fit_base_covariance(normalised_errors: Array, weights: Array, coverage: float) -> Array:
    """Fit a weighted covariance whose ±1.645 std interval contains `coverage` of the rows."""
    weights = weights + 1e-3
    bounds = np.quantile(
        np.abs(normalised_errors), coverage, axis=0, weights=weights, method="inverted_cdf"
    )
    stds = bounds / INTERVAL_Z + 1e-9
    standardised = (normalised_errors / stds).clip(-MAX_STANDARDISED_ERROR, MAX_STANDARDISED_ERROR)
    moments = (standardised.T * weights) @ standardised
    moments += 1e-3 * np.diag(moments.diagonal() + 1)  # keeps it invertible
    factors = stds / np.sqrt(moments.diagonal())
    return moments * np.outer(factors, factors)
