"""The training loop: seeded, resumable and limited by a time budget."""

import hashlib
import logging
import math
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from anthropometry.core.arrays import Array
from anthropometry.core.errors import InputError
from anthropometry.core.measurements import BASIC_MEASUREMENTS
from anthropometry.estimators.available_inputs import AvailableInputs
from anthropometry.io.atomic import replace_atomically
from anthropometry.learning.schedule import compute_rate_factor
from anthropometry.parallel.memory import retain_freed_memory
from anthropometry.parallel.progress import track_progress
from anthropometry.training.deep.augment import Minibatch, augment_batch, compute_stretch_response
from anthropometry.training.deep.examples import CropDataset
from anthropometry.training.deep.network import Network
from anthropometry.training.torch_tools import DEVICE, enable_mixed_precision

_INPUT_PROBABILITIES = (
    0.88,
    0.4,
    0.6,
)  # that training includes the side view, weight and sex
# Sizes and status depend on the trunk girths; part and pattern measurements are secondary.
_LOSS_WEIGHTS = dict.fromkeys(BASIC_MEASUREMENTS, 1.0) | dict.fromkeys(
    ("chest", "waist", "hip"), 3.0
)
_DEFAULT_LOSS_WEIGHT = 0.2
_REGRESSOR_WARM_UP_FRACTION = 0.05

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunConfig:
    checkpoint: Path  # written after every epoch, and resumed from if it exists
    seed: int = 0
    time_limit_minutes: float = math.inf  # the schedule is compressed to end within this time


def fit(network: Network, examples: CropDataset, run_config: RunConfig) -> None:
    """Train `network` in place, with the hyperparameters of `network.preset`."""
    retain_freed_memory()
    preset = network.preset
    network.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
    arrays = examples.crops, examples.codes, examples.log_ratios, examples.sampling_weights
    crops, codes, targets, sampling_weights = (
        torch.from_numpy(array).to(DEVICE) for array in arrays
    )
    loss_weights = [_LOSS_WEIGHTS.get(name, _DEFAULT_LOSS_WEIGHT) for name in network.outputs]
    weights = torch.tensor(loss_weights, device=DEVICE)
    response = compute_stretch_response(network.outputs).to(DEVICE)
    optimiser = _build_optimiser(network)
    run_digest = hashlib.sha256(
        f"{preset} {network.frame} {run_config.seed}".encode() + examples.log_ratios.tobytes()
    )
    first_epoch, progress = _load_checkpoint(
        run_config.checkpoint, run_digest.hexdigest(), network, optimiser
    )
    start_time, initial_progress = time.monotonic(), progress
    epochs = range(first_epoch, preset.epochs)
    for epoch in track_progress(epochs, len(epochs), "Training"):
        torch.manual_seed(int(np.random.default_rng([run_config.seed, epoch]).integers(2**63)))
        sampled_indices = torch.multinomial(sampling_weights, len(crops), replacement=True)
        batches = sampled_indices.tensor_split(-(-len(crops) // preset.batch))
        for step, rows in enumerate(batches):
            time_progress = (
                initial_progress
                + (1 - initial_progress)
                * (time.monotonic() - start_time)
                / 60
                / run_config.time_limit_minutes
            )
            progress = max((epoch + (step + 0.5) / len(batches)) / preset.epochs, time_progress)
            if progress >= 1:
                return
            network.train(progress < preset.settle)
            if preset.optimiser == "adamw":
                rate_factor = compute_rate_factor(progress, _REGRESSOR_WARM_UP_FRACTION)
                optimiser.param_groups[0]["lr"] = preset.learning_rate * rate_factor
            batch = Minibatch(crops[rows] / 255, codes[rows], targets[rows])
            optimiser.zero_grad()
            _compute_loss(
                network, augment_batch(batch, response) if preset.augment else batch, weights
            ).backward()
            optimiser.step()
        with replace_atomically(run_config.checkpoint) as temporary_path:
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            torch.save(
                {"job": run_digest.hexdigest(), "epoch": epoch + 1, "done": progress, **state},
                temporary_path,
            )


def _build_optimiser(network: Network) -> torch.optim.Optimizer:
    rate = network.preset.learning_rate
    if network.preset.optimiser == "adadelta":
        return torch.optim.Adadelta(network.parameters(), rate)
    return torch.optim.AdamW(network.parameters(), rate, weight_decay=0.15, fused=True)


def _load_checkpoint(
    checkpoint: Path, run_digest: str, network: Network, optimiser: torch.optim.Optimizer
) -> tuple[int, float]:
    """Restore `checkpoint`, and return the next epoch and the schedule fraction completed."""
    if not checkpoint.exists():
        return 0, 0.0
    try:
        state = torch.load(checkpoint, DEVICE, weights_only=True)
        is_same_run = state["job"] == run_digest
    except Exception as error:  # torch raises many exception types for an invalid file
        raise InputError(f"{checkpoint} is damaged. Delete it to start afresh.") from error
    if not is_same_run:
        raise InputError(f"{checkpoint} is from other settings or data. Delete it to start afresh.")
    network.load_state_dict(state["network"])
    optimiser.load_state_dict(state["optimiser"])
    log.warning("Resuming after epoch %d, from %s.", state["epoch"], checkpoint)
    return state["epoch"], state["done"]


def _compute_loss(network: Network, batch: Minibatch, weights: Tensor) -> Tensor:
    input_mask = torch.stack(
        [torch.rand_like(batch.codes[:, 0]) < probability for probability in _INPUT_PROBABILITIES],
        dim=1,
    )
    with enable_mixed_precision():
        predicted, _ = network(*_mask_inputs(batch.views, batch.codes, input_mask))
    errors = (predicted - batch.log_ratios).nan_to_num() / network.spread  # NaN targets: no loss
    losses = errors**2 if network.preset.loss == "squared" else (errors**2 + 0.01).sqrt()
    return (losses @ weights / weights.sum()).mean()


def _mask_inputs(views: Tensor, codes: Tensor, input_mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Zero the side view, weight and sex where `input_mask`, (people, 3), is False."""
    side, weight, sex = input_mask.float().T
    code_mask = torch.stack([torch.ones_like(sex), weight, weight, sex], dim=1)
    return views[:, 0], views[:, 1] * side.view(-1, 1, 1, 1), codes * code_mask


@torch.no_grad()
def predict(network: Network, examples: CropDataset, available_inputs: AvailableInputs) -> Array:
    """Predict log(output / height) for all `examples`, using only `available_inputs`."""
    network.to(DEVICE).eval()
    crops, codes = torch.from_numpy(examples.crops), torch.from_numpy(examples.codes)
    input_mask = torch.tensor([available_inputs], device=DEVICE)
    predictions = [
        network(*_mask_inputs(views.to(DEVICE) / 255, code.to(DEVICE), input_mask))[0]
        for views, code in zip(crops.split(32), codes.split(32), strict=True)
    ]
    return torch.cat(predictions).cpu().numpy()
