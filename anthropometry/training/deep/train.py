"""Trains the deep regressor on examples, and writes its model file."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch

from anthropometry.core.errors import InputError
from anthropometry.core.measurements import MEASUREMENTS
from anthropometry.estimators.available_inputs import INPUT_COMBINATIONS
from anthropometry.estimators.deep import DEEP_FILE, Frame
from anthropometry.models.files import compute_short_digest
from anthropometry.training.deep.examples import CropDataset, CropExample, build_shared_examples
from anthropometry.training.deep.fit import RunConfig, fit, predict
from anthropometry.training.deep.network import Network, save_network
from anthropometry.training.deep.presets import PRESETS, Preset
from anthropometry.training.job import Job
from anthropometry.training.runner import build_provenance
from anthropometry.training.samples import FRAME

MIN_NETWORK_PEOPLE = 30
_HELD_OUT_COUNT_RANGE = (
    10,
    1000,
)  # bounds on the held-out person count, otherwise a tenth

RelativeErrors = dict[str, dict[str, float]]  # input set name -> measurement name -> bound


def train_deep(job: Job) -> None:
    """Train the shipped network. An interrupted run resumes from its last epoch."""
    preset = replace(
        PRESETS["compact"], people=len(job.person_indices), epochs=job.recipe["epochs"]
    )
    checkpoint = (
        job.cache_directory
        / f"{compute_short_digest(asdict(build_provenance(job.stage)))}.checkpoint"
    )
    examples = build_shared_examples(job)
    outputs = list(examples[0].truth_cm)
    train_regressor(
        job.output_directory / DEEP_FILE,
        examples,
        preset,
        FRAME,
        RunConfig(checkpoint, job.seed),
        outputs=outputs,
    )


def train_regressor(
    path: Path,
    examples: Sequence[CropExample],
    preset: Preset,
    frame: Frame,
    run_config: RunConfig,
    initial_network: Network | None = None,
    outputs: list[str] | None = None,
) -> RelativeErrors:
    """Write a model to `path`, and return the 90% bound on each output's relative error."""
    person_count = len({example.person_id for example in examples})
    if person_count < MIN_NETWORK_PEOPLE:
        raise InputError(
            f"Training needs {MIN_NETWORK_PEOPLE} people, and there are {person_count}. "
            "`calibrate` works with fewer."
        )
    torch.manual_seed(run_config.seed)
    network = initial_network or Network(preset, frame, outputs or _select_outputs(examples))
    network.preset = preset
    training_set, held_out_set = _split_by_person(
        CropDataset.from_examples(examples, network.outputs), run_config.seed
    )
    if initial_network:
        # Use the initial predictions as targets for unlabelled outputs, or they would drift.
        initial_predictions = predict(initial_network, training_set, INPUT_COMBINATIONS[0])
        is_unlabelled = np.isnan(training_set.log_ratios).all(axis=0)
        training_set.log_ratios[:, is_unlabelled] = initial_predictions[:, is_unlabelled]
        # A small dataset gives too few steps to learn the tape's offset by gradient descent.
        offsets = np.nanmedian(training_set.log_ratios - initial_predictions, axis=0)
        network.mean += torch.tensor(offsets, device=network.mean.device)
    else:
        network.mean.copy_(torch.tensor(np.nanmean(training_set.log_ratios, axis=0)))
        network.spread.copy_(torch.tensor(np.nanstd(training_set.log_ratios, axis=0) + 1e-3))
    fit(network, training_set, run_config)
    relative_errors = _compute_relative_errors(network, held_out_set)
    save_network(path, network, relative_errors)
    run_config.checkpoint.unlink(missing_ok=True)
    return relative_errors


def _select_outputs(examples: Sequence[CropExample]) -> list[str]:
    """Select the measurements that are labelled in at least half of `examples`."""
    names = dict.fromkeys(name for example in examples for name in example.truth_cm)
    outputs = [
        n for n in names if 2 * sum(n in example.truth_cm for example in examples) >= len(examples)
    ]
    if not outputs:
        raise InputError("None of our measurements was taped on at least half of the people.")
    return outputs


def _split_by_person(examples: CropDataset, seed: int) -> tuple[CropDataset, CropDataset]:
    person_ids = np.random.default_rng(seed).permutation(np.unique(examples.person_ids))
    is_held_out = np.isin(
        examples.person_ids, person_ids[: np.clip(len(person_ids) // 10, *_HELD_OUT_COUNT_RANGE)]
    )
    return examples[~is_held_out], examples[is_held_out]


def _compute_relative_errors(network: Network, held_out_set: CropDataset) -> RelativeErrors:
    """Apply split conformal prediction: the error of rank 0.9 (n + 1) among n held-out people."""
    relative_errors: RelativeErrors = {}
    for available_inputs in INPUT_COMBINATIONS:
        errors = np.abs(
            np.expm1(held_out_set.log_ratios - predict(network, held_out_set, available_inputs))
        )
        relative_errors[available_inputs.name] = {}
        for name, column in zip(network.outputs, errors.T, strict=True):
            is_finite = np.isfinite(column)
            if name in MEASUREMENTS and (
                person_count := len(np.unique(held_out_set.person_ids[is_finite]))
            ):
                level = min(0.9 * (person_count + 1) / person_count, 1)
                relative_errors[available_inputs.name][name] = float(
                    np.quantile(column[is_finite], level)
                )
    return relative_errors
