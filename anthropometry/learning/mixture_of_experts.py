"""A mixture of experts (Jacobs et al. 1991), ordered from most specialised to generalist."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.learning.kernel_ridge import KernelRidge, RidgeSettings
from anthropometry.learning.robust_pca import RobustPCA


class ExpertSettings(NamedTuple):
    component_count: int  # of the robust PCA
    fit_regression: Callable[..., KernelRidge]  # takes the inputs, the outputs and `weights`


class MixtureSettings(NamedTuple):
    experts: tuple[ExpertSettings, ...]
    gate: RidgeSettings
    # Per specialist, the gate outputs between which its weight ramps from 0 to 1. The gate's
    # output is at most 1, so a higher end leaves part of the weight to the later experts.
    gate_thresholds: tuple[tuple[float, float], ...]


class TrainingSet(NamedTuple):
    """The inputs, targets and weights of a `MixtureOfExperts` fit, one row per sample."""

    inputs: Array
    outputs: Array
    gate_targets: Array  # in [0, 1]; the first columns mark membership of each specialist
    expert_weights: Array  # (rows, experts)
    sample_weights: Array  # (rows,): applies to the experts and the gate

    def select_rows(self, rows: Array) -> TrainingSet:
        return TrainingSet(*(array[rows] for array in self))


@dataclass(frozen=True, eq=False)
class Expert:
    """Kernel regression, on inputs that robust PCA has denoised."""

    pca: RobustPCA
    ridge: KernelRidge
    feature_weights: Array  # multiplies each input; 1 except in the files of 0.1.0 and 0.2.0

    @classmethod
    def fit(cls, inputs: Array, outputs: Array, weights: Array, settings: ExpertSettings) -> Expert:
        inputs, outputs, weights = (array[weights > 0] for array in (inputs, outputs, weights))
        pca = RobustPCA.fit(inputs, settings.component_count)
        ridge = settings.fit_regression(pca.denoise(inputs), outputs, weights=weights)
        return cls(pca, ridge, np.ones(()))

    def predict(self, inputs: Array) -> tuple[Array, Array]:
        """Return the outputs, and the log RMS reconstruction error of `inputs` under the PCA."""
        inputs = inputs * self.feature_weights
        denoised = self.pca.denoise(inputs)
        reconstruction_error = np.sqrt(
            np.mean(((inputs - denoised) / self.pca.scale) ** 2, axis=-1)
        )
        return self.ridge.predict(denoised), np.log(reconstruction_error + 0.01)

    def to_arrays(self, name: str) -> dict[str, Array]:
        arrays = self.pca.to_arrays(f"{name}.pca") | self.ridge.to_arrays(name)
        return arrays | {f"{name}.emphasis": self.feature_weights}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], name: str) -> Expert:
        pca = RobustPCA.from_arrays(arrays, f"{name}.pca")
        return cls(pca, KernelRidge.from_arrays(arrays, name), arrays[f"{name}.emphasis"])


@dataclass(frozen=True, eq=False)
class MixtureOfExperts:
    """The experts, and a gate whose outputs determine each expert's weight for a row."""

    experts: tuple[Expert, ...]
    gate: KernelRidge
    gate_thresholds: Array

    @classmethod
    def fit(cls, training_set: TrainingSet, settings: MixtureSettings) -> MixtureOfExperts:
        inputs, outputs, gate_targets, expert_weights, sample_weights = training_set
        expert_arguments = zip(expert_weights.T * sample_weights, settings.experts, strict=True)
        experts = tuple(Expert.fit(inputs, outputs, *arguments) for arguments in expert_arguments)
        gate = KernelRidge.fit(inputs, gate_targets, settings.gate, sample_weights)
        return cls(experts, gate, np.array(settings.gate_thresholds))

    def compute_expert_weights(self, gate_outputs: Array) -> Array:
        """Compute the (rows, experts) weights by stick-breaking, in the order of `experts`."""
        weights, remaining = [], np.ones(len(gate_outputs))
        for gate_output, thresholds in zip(gate_outputs.T, self.gate_thresholds, strict=False):
            weights.append(remaining * np.interp(gate_output, thresholds, (0, 1)))
            remaining = remaining - weights[-1]
        return np.column_stack([*weights, remaining])

    def predict(self, inputs: Array) -> tuple[Array, Array, Array]:
        """Return the outputs, gate outputs and variance features for `inputs`, (rows, inputs)."""
        gate_outputs = self.gate.predict(inputs).clip(0, 1)
        predictions, reconstruction_errors = zip(
            *(expert.predict(inputs) for expert in self.experts), strict=True
        )
        expert_weights = self.compute_expert_weights(gate_outputs)
        outputs = np.einsum("re,ero->ro", expert_weights, predictions)
        expert_disagreement = np.log(
            np.median(np.abs(predictions[0] - predictions[-1]), axis=1) + 0.002
        )
        variance_features = np.column_stack(
            [
                expert_weights[:, :-1],
                gate_outputs,
                reconstruction_errors[0],
                reconstruction_errors[-1],
                expert_disagreement / 2,
            ]
        )
        return outputs, gate_outputs, variance_features

    def to_arrays(self, name: str) -> dict[str, Array]:
        arrays = self.gate.to_arrays(f"{name}.gate") | {f"{name}.handovers": self.gate_thresholds}
        for index, expert in enumerate(self.experts):
            arrays |= expert.to_arrays(f"{name}.expert{index}")
        return arrays

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], name: str) -> MixtureOfExperts:
        gate_thresholds = arrays[f"{name}.handovers"]
        names = [f"{name}.expert{index}" for index in range(len(gate_thresholds) + 1)]
        experts = tuple(Expert.from_arrays(arrays, expert_name) for expert_name in names)
        return cls(experts, KernelRidge.from_arrays(arrays, f"{name}.gate"), gate_thresholds)
