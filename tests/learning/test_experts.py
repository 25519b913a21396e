from functools import partial

import numpy as np
import pytest

from anthropometry.learning.blocks import Blocks
from anthropometry.learning.experts import GatedExperts
from anthropometry.learning.gaussian import Gaussian
from anthropometry.learning.kernel_ridge import KernelRidge, RidgeSettings
from anthropometry.learning.mixture_of_experts import (
    ExpertSettings,
    MixtureOfExperts,
    MixtureSettings,
    TrainingSet,
)


def build_expert_settings(component_count, ridge_settings):
    return ExpertSettings(component_count, partial(KernelRidge.fit, settings=ridge_settings))


def test_conditioning_and_mixing_agree_with_sampling():
    rng = np.random.default_rng(0)
    prior = Gaussian(("a", "b"), np.array([1.0, 2]), np.array([[4.0, 3], [3, 9]]))
    draws = rng.multivariate_normal(prior.mean, prior.covariance, 400_000)
    accepted = draws[np.abs(draws[:, 1] + rng.normal(0, 2, len(draws)) - 5) < 0.1]
    posterior = prior.given("b", 5, std=2)
    assert posterior.mean == pytest.approx(accepted.mean(axis=0), abs=0.06)
    assert posterior.covariance == pytest.approx(np.cov(accepted.T), abs=0.15)
    pooled, mixed = (
        np.vstack([draws[: 3 * len(accepted)], accepted]),
        prior.mix_with(posterior, 0.25),
    )
    assert mixed.mean == pytest.approx(pooled.mean(axis=0), abs=0.05)
    assert mixed.covariance == pytest.approx(np.cov(pooled.T), abs=0.2)


def test_the_predicted_variance_is_large_only_for_the_noisy_rows():
    rng = np.random.default_rng(0)
    size, easy = rng.normal(size=3000), rng.random(3000) < 0.5
    inputs = np.repeat(np.column_stack([size, easy]), 4, axis=1) + rng.normal(0, 0.01, (3000, 8))
    noise = np.where(easy, 0.1, 0.5) * rng.normal(size=3000)
    outputs = np.column_stack([size + noise, size - noise]) / 10
    training_set = TrainingSet(
        inputs, outputs, easy[:, None] * 1.0, np.column_stack([easy, np.ones(3000)]), np.ones(3000)
    )
    ridge = RidgeSettings(0.01, centres=20)
    expert = build_expert_settings(2, ridge)
    model = GatedExperts.fit(
        Blocks({"x": (8,)}),
        training_set,
        MixtureSettings((expert, expert), ridge, ((0.15, 0.5),)),
    )
    reloaded = GatedExperts.from_arrays(model.to_arrays("model"), "model")
    for kind, std in {1: 0.01, 0: 0.05}.items():
        mean, covariance, _ = reloaded.predict({"x": np.repeat([0.5, kind], 4)})
        assert mean == pytest.approx([0.05, 0.05], abs=0.006)
        assert covariance / std**2 == pytest.approx(np.array([[1, -1], [-1, 1]]), abs=0.35)


def test_the_covariance_holds_once_the_leading_output_is_known():
    rng = np.random.default_rng(0)
    size, hard = rng.normal(size=4000), rng.random(4000) < 0.5
    inputs = np.repeat(np.column_stack([size, hard]), 4, axis=1) + rng.normal(0, 0.01, (4000, 8))
    lead = size + np.where(hard, 0.8, 0.2) * rng.normal(size=4000)
    outputs = np.column_stack([lead, lead + 0.1 * rng.normal(size=4000)]) / 10
    gate_targets = np.column_stack([np.ones(4000), hard])
    ridge = RidgeSettings(0.01, centres=20)
    expert = build_expert_settings(2, ridge)
    model = GatedExperts.fit(
        Blocks({"x": (8,)}),
        TrainingSet(inputs, outputs, gate_targets, np.ones((4000, 2)), np.ones(4000)),
        MixtureSettings((expert, expert), ridge, ((0.15, 0.5),)),
    )
    for kind in (0, 1):
        joint = Gaussian(("lead", "other"), *model.predict({"x": np.repeat([0, kind], 4)})[:2])
        assert joint.given("lead", 0, std=0).deviations["other"] == pytest.approx(0.01, rel=0.25)


def test_the_gate_selects_the_most_specialised_matching_expert():
    rng = np.random.default_rng(0)
    size, kind = rng.normal(size=3000), rng.integers(3, size=3000)
    gate_targets = np.column_stack([kind == 0, kind <= 1]) * 1.0
    inputs = np.repeat(np.column_stack([size, gate_targets]), 3, axis=1) + rng.normal(
        0, 0.01, (3000, 9)
    )
    ridge = RidgeSettings(0.01, centres=0)
    linear_expert = build_expert_settings(3, ridge)
    mixture = MixtureOfExperts.fit(
        TrainingSet(
            inputs, (size * (1 + kind))[:, None], gate_targets, np.eye(3)[kind], np.ones(3000)
        ),
        MixtureSettings((linear_expert,) * 3, ridge, ((0.2, 0.6),) * 2),
    )
    outputs, gate_outputs, _ = MixtureOfExperts.from_arrays(mixture.to_arrays("p"), "p").predict(
        inputs
    )
    assert (mixture.compute_expert_weights(gate_outputs) == np.eye(3)[kind]).all()
    assert np.abs(outputs[:, 0] - size * (1 + kind)).mean() < 0.05
