"""The training loop, and the export to ONNX."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits

from anthropometry import synth
from anthropometry.core.arrays import Array
from anthropometry.io.atomic import replace_atomically
from anthropometry.learning.schedule import compute_rate_factor
from anthropometry.models import save_model
from anthropometry.models.files import compute_short_digest
from anthropometry.parallel.progress import track_progress
from anthropometry.segmentation.network import (
    INPUT_COLUMNS,
    INPUT_ROWS,
    NETWORK_FILE,
    NETWORK_KIND,
    standardise_images,
)
from anthropometry.synth.poses import apply_arm_pose
from anthropometry.training.job import Job
from anthropometry.training.network.crops import sample_crop
from anthropometry.training.network.layers import PersonNetwork, load_pretrained_network
from anthropometry.training.rendered import TRAINING_POSES, sample_training_scene
from anthropometry.training.segmenter.example import LabelledPhoto
from anthropometry.training.segmenter.sources import build_labelled_photos
from anthropometry.training.torch_tools import DEVICE, enable_mixed_precision, export_onnx

BATCH_SIZE = 12
REAL_PHOTO_FRACTION = 0.25  # of each batch: original street photos, with no composited edge
ENCODER_LEARNING_RATE, DECODER_LEARNING_RATE = 6e-4, 3e-3
WARM_UP_FRACTION = 0.03
STEPS_PER_CHECKPOINT = 250
EDGE_WEIGHT = 4  # on cells near the outline, which determine the girths
TUNING_RATE_FACTOR = 0.3  # a low rate preserves what the main phase learned
GLOSSY_FLOOR_PROBABILITY, FLOOR_GLOSS_RANGE = 0.4, (0.2, 0.8)


def train_network(job: Job) -> None:
    """Train on people with low arms, then fine-tune on raised arms and glossy floors."""
    torch.manual_seed(job.seed)
    network, digest = load_pretrained_network(), compute_short_digest([job.seed, job.recipe])
    checkpoints = [job.cache_directory / f"{digest}.{phase}.pt" for phase in ("main", "tuning")]
    fit_network(network, *build_labelled_photos(job), job.recipe["steps"], job.seed, checkpoints[0])
    tune_network(network, job, checkpoints[1])
    save_model(job.output_directory / NETWORK_FILE, NETWORK_KIND, {"onnx": export_network(network)})
    for checkpoint in checkpoints:
        checkpoint.unlink(missing_ok=True)


def tune_network(network: PersonNetwork, job: Job, checkpoint: Path) -> None:
    """Continue training at a low rate, on other people, from `sample_tuning_scene`."""
    recipe, seed = job.recipe | {"people": job.recipe["tuning_people"]}, job.seed + 1
    tuning_job = replace(job, stage=replace(job.stage, seed=seed, recipe=recipe))
    examples = build_labelled_photos(tuning_job, sample_tuning_scene)
    fit_network(network, *examples, recipe["tuning_steps"], seed, checkpoint, TUNING_RATE_FACTOR)


def sample_tuning_scene(seed: int, index: int) -> synth.Scene:
    """Sample a scene. Half have a pose of `TRAINING_POSES`, and some a reflection to ignore."""
    scene, rng = sample_training_scene(seed, index), np.random.default_rng([seed, index, 2])
    if rng.random() < GLOSSY_FLOOR_PROBABILITY:
        scene = replace(scene, floor_gloss=rng.uniform(*FLOOR_GLOSS_RANGE))
    pose = TRAINING_POSES[index % len(TRAINING_POSES)]
    return apply_arm_pose(scene, pose) if rng.random() < 0.5 else scene


def fit_network(
    network: PersonNetwork,
    real_examples: Sequence[LabelledPhoto],
    synthetic_examples: Sequence[LabelledPhoto],
    step_count: int,
    seed: int,
    checkpoint: Path,
    rate_factor: float = 1,
) -> None:
    """Train `network` in place with AdamW, resuming from `checkpoint` if it exists."""
    cv2.setNumThreads(1)
    network.to(DEVICE, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    network.early_layers.requires_grad_(False).eval()
    groups = [
        {"params": list(network.blocks[2:].parameters())},
        {"params": [*network.decoder.parameters(), *network.head.parameters()]},
    ]
    optimiser, first_step = torch.optim.AdamW(groups, weight_decay=0.02, fused=True), 0
    if checkpoint.exists():
        first_step, weights, optimiser_state = torch.load(checkpoint, DEVICE, weights_only=True)
        network.load_state_dict(weights)
        optimiser.load_state_dict(optimiser_state)
    for step in track_progress(range(first_step, step_count), step_count - first_step, "Training"):
        progress = (step + 0.5) / step_count
        for group, rate in zip(
            optimiser.param_groups, (ENCODER_LEARNING_RATE, DECODER_LEARNING_RATE), strict=True
        ):
            group["lr"] = rate_factor * rate * compute_rate_factor(progress, WARM_UP_FRACTION)
        images, targets = _sample_batch(
            np.random.default_rng([seed, step]), real_examples, synthetic_examples
        )
        with enable_mixed_precision():
            logits = network(images)
        optimiser.zero_grad()
        _compute_loss(logits.float(), targets).backward()
        optimiser.step()
        if (step + 1) % STEPS_PER_CHECKPOINT == 0:
            with replace_atomically(checkpoint) as temporary_path:
                torch.save((step + 1, network.state_dict(), optimiser.state_dict()), temporary_path)


def _sample_batch(
    rng: np.random.Generator,
    real_examples: Sequence[LabelledPhoto],
    synthetic_examples: Sequence[LabelledPhoto],
) -> tuple[Tensor, Tensor]:
    sources = [
        real_examples if index < REAL_PHOTO_FRACTION * BATCH_SIZE else synthetic_examples
        for index in range(BATCH_SIZE)
    ]
    crops = [sample_crop(rng, source[int(rng.integers(len(source)))]) for source in sources]
    images, targets = (np.stack(column) for column in zip(*crops, strict=True))
    arrays = standardise_images(images), targets[:, None] / np.float32(255)
    return torch.from_numpy(arrays[0]).to(DEVICE), torch.from_numpy(arrays[1]).to(DEVICE)


def _compute_loss(logits: Tensor, targets: Tensor) -> Tensor:
    local_mean = avg_pool2d(targets, 7, 1, 3, count_include_pad=False)
    weights = 1 + EDGE_WEIGHT * 4 * local_mean * (1 - local_mean)
    return binary_cross_entropy_with_logits(logits, targets, weights)


def export_network(network: PersonNetwork) -> Array:
    return export_onnx(
        network,
        {"image": torch.zeros(1, 3, INPUT_ROWS, INPUT_COLUMNS)},
        ["log_odds"],
        fold_batch_norm=True,
    )
