"""Trains the default method on rendered people."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from anthropometry.core.arrays import Array
from anthropometry.core.measurements import MEASUREMENTS
from anthropometry.estimators.photo_model import (
    CORRECTION_FILE,
    MALE,
    PhotoModel,
    compute_height_feature,
    get_height_exponents,
)
from anthropometry.learning.adaptive_kernel import AdaptiveKernelSettings, fit_adaptive_kernel
from anthropometry.learning.blocks import Blocks, stack_rows
from anthropometry.learning.experts import GatedExperts
from anthropometry.learning.kernel_ridge import KernelRidge, RidgeSettings
from anthropometry.learning.mixture_of_experts import ExpertSettings, MixtureSettings, TrainingSet
from anthropometry.training.job import Job
from anthropometry.training.samples import TrainingSample, compute_rarity_weight, render_samples

# Tuned on BodyM's train split and rendered people. Both experts are regularised more strongly than
# suits rendered people, as real ones then do better.
SPECIALIST_RIDGE_SETTINGS = RidgeSettings(0.006, 600, dimensions=28, kernel_penalty=2e-4)
GENERALIST_KERNEL_SETTINGS = AdaptiveKernelSettings(min_input_std=0.012)
PCA_COMPONENT_COUNT = 32
MIXTURE_SETTINGS = MixtureSettings(
    experts=tuple(
        ExpertSettings(PCA_COMPONENT_COUNT, fit_regression)
        for fit_regression in (
            partial(KernelRidge.fit, settings=SPECIALIST_RIDGE_SETTINGS),
            partial(fit_adaptive_kernel, settings=GENERALIST_KERNEL_SETTINGS),
        )
    ),
    gate=RidgeSettings(0.008, centres=500, kernel_penalty=3e-5),
    # The experts' errors differ, so the generalist keeps some of the weight on any photo.
    gate_thresholds=((0.2, 1.1),),
)
OUTPUT_NAMES = (*MEASUREMENTS, "weight", "male")
TRUNK_INDICES = [OUTPUT_NAMES.index(name) for name in ("chest", "waist", "hip")]
SCALE_OUTPUT_INDICES = [
    OUTPUT_NAMES.index("weight"),
    OUTPUT_NAMES.index("male"),
]  # errors depend on these
COST_SAMPLE_STRIDE = 3  # a subsample suffices to fit the cost of each capture condition


def train_correction(job: Job) -> None:
    samples, truths = zip(*render_samples(job).values(), strict=True)
    fit_photo_model(samples, truths).save(job.output_directory / CORRECTION_FILE)


def fit_photo_model(
    samples: Sequence[TrainingSample], truths: Sequence[dict[str, float]]
) -> PhotoModel:
    truth, capture_conditions = (
        stack_rows(truths),
        stack_rows([item.capture_conditions for item in samples]),
    )
    features = stack_rows([item.features for item in samples]) | {
        "height": compute_height_feature(truth["height"])
    }
    outputs = np.column_stack(
        [*(np.log(truth[name]) for name in OUTPUT_NAMES[:-1]), MALE * truth["male"]]
    )
    outputs -= np.outer(np.log(truth["height"]), get_height_exponents(OUTPUT_NAMES))
    is_compliant = np.array([sample.is_compliant for sample in samples])
    condition_levels = np.column_stack([*capture_conditions.values()]).clip(0, 1)
    gate_targets = np.column_stack([is_compliant, condition_levels])
    # The specialist learns from compliant samples, and the generalist from all.
    expert_weights = np.column_stack([is_compliant, np.ones(len(samples))])
    sample_weights = np.array([compute_rarity_weight(item) for item in truths])

    experts, log_stds = {}, {}
    for kind, excluded_prefix in {"front": "side.", "pair": "nothing"}.items():
        blocks = Blocks.from_table(
            {name: rows for name, rows in features.items() if not name.startswith(excluded_prefix)}
        )
        training_set = TrainingSet(
            blocks.join(features), outputs, gate_targets, expert_weights, sample_weights
        )
        experts[kind] = GatedExperts.fit(
            blocks, training_set, MIXTURE_SETTINGS, SCALE_OUTPUT_INDICES
        )
        variances = experts[kind].predict_rows(training_set.inputs[::COST_SAMPLE_STRIDE])[1][
            :, TRUNK_INDICES, TRUNK_INDICES
        ]
        log_stds[kind] = np.log(variances).mean(axis=1) / 2
    slopes = _fit_linear(condition_levels[::COST_SAMPLE_STRIDE], log_stds["pair"])[0][1:]
    costs = dict(zip(capture_conditions, slopes.tolist(), strict=True))
    costs["front_only"] = float(np.mean(log_stds["front"] - log_stds["pair"]))
    prior_coefficients, residuals = _fit_linear(features["height"], outputs)
    return PhotoModel(
        OUTPUT_NAMES,
        prior_coefficients,
        np.cov(residuals.T),
        experts,
        tuple(capture_conditions),
        costs,
    )


def _fit_linear(inputs: Array, outputs: Array) -> tuple[Array, Array]:
    """Return the least-squares coefficients, intercept first, and the residuals."""
    design = np.column_stack([np.ones(len(inputs)), inputs])
    coefficients = np.linalg.lstsq(design, outputs)[0]
    return coefficients, outputs - design @ coefficients
