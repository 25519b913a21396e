"""The deep regressor's architectures and training hyperparameters."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Preset:
    """An architecture and its hyperparameters. The field names are keys in stored models."""

    name: str
    height_px: int
    width_px: int
    channels: tuple[int, ...]  # of the five convolutions, each of which has stride 2
    kernels: tuple[int, ...]
    units: tuple[int, ...]  # of the five dense layers before the output layer
    people: int
    epochs: int
    batch: int
    # AdamW has linear warm-up and decay; Adadelta has neither
    optimiser: Literal["adadelta", "adamw"]
    learning_rate: float
    loss: Literal["squared", "absolute"]
    augment: bool
    # Batch normalisation speeds up early training, but it is noisy and needs large batches, so its
    # statistics are frozen after this fraction of the schedule.
    settle: float = 0.7


PRESETS = {
    # The paper specifies the input size, the layer counts and the hyperparameters. The layer widths
    # are ours, chosen to total its 7.4 million parameters.
    "paper": Preset(
        name="paper",
        height_px=480,
        width_px=200,
        channels=(32, 64, 64, 64, 64),
        kernels=(5, 3, 3, 3, 3),
        units=(512, 256, 256, 128, 128),
        people=10_000,
        epochs=100,
        batch=32,
        optimiser="adadelta",
        learning_rate=1e-4,
        loss="squared",
        augment=False,
    ),
    "compact": Preset(
        name="compact",
        height_px=160,
        width_px=100,
        channels=(16, 32, 64, 96, 64),
        kernels=(5, 5, 3, 3, 3),
        units=(256, 256, 256, 256, 256),
        people=16_000,
        epochs=30,
        batch=64,
        optimiser="adamw",
        learning_rate=2e-3,
        loss="absolute",
        augment=True,
    ),
}
