"""Random augmentation of the deep regressor's minibatches."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from anthropometry.core.measurements import DEFINITIONS, GIRTHS
from anthropometry.estimators.deep import BUILD_SCALE, HEIGHT_SCALE_CM
from anthropometry.estimators.photo_model import REFERENCE_HEIGHT_CM

_ARCS = {name for name, definition in DEFINITIONS.items() if definition.kind == "arc"}
_BREADTHS = {"shoulder_breadth", "across_shoulder"}
_LOG_STRETCH_STD = 0.06  # of the factors on widths and depths
_LOG_ZOOM_STD = 0.03  # of the factor on a whole person, which preserves the ratios to the height
# Grid coordinates run from -1 to 1 over 210 cm, so 0.001 is about a millimetre.
_POSTURE_WARP_STD, _EDGE_WARP_STD, _PROPORTION_WARP_STD = 0.008, 0.0015, 0.004


class Minibatch(NamedTuple):
    views: Tensor  # (people, 2, channels, rows, columns), from 0 to 1
    codes: Tensor  # see `encode_person`
    log_ratios: Tensor


def compute_stretch_response(outputs: list[str]) -> Tensor:
    """Return the (2, outputs) derivatives of each log output by log width and by log depth."""
    girth = torch.tensor([name in GIRTHS or name.endswith("_girth") for name in outputs]) / 2
    girth += torch.tensor([name in _ARCS for name in outputs]) / 2
    breadth = torch.tensor([name in _BREADTHS for name in outputs])
    return torch.stack([girth + breadth, girth])


def augment_batch(batch: Minibatch, response: Tensor) -> Minibatch:
    """Stretch each person's width and depth by known factors, and apply label-preserving warps.

    The stretch trains the network to predict girths from the outline and not the population mean.
    The warps simulate postures and edge noise that the renderer does not produce.
    """
    views, device = batch.views.flatten(0, 1), batch.views.device
    count, _, height, width = views.shape

    def sample_field(rows: int, columns: int, std: float) -> Tensor:
        coarse = torch.randn(count, 1, rows, columns, device=device) * std
        return nn.functional.interpolate(coarse, (height, width), mode="bilinear")[:, 0]

    log_stretch = torch.randn(count // 2, 2, device=device) * _LOG_STRETCH_STD
    inverse_stretch = torch.exp(-log_stretch)
    inverse_stretch[:, 0] *= torch.randn(
        count // 2, device=device
    ).sign()  # mirrors half of the fronts
    x = (torch.arange(width, device=device) * 2 + 1) / width - 1
    y = (torch.arange(height, device=device)[:, None] * 2 + 1) / height - 1
    x_offsets = (
        (sample_field(5, 1, _POSTURE_WARP_STD) + sample_field(24, 16, _EDGE_WARP_STD))
        * height
        / width
    )
    grid = torch.stack(
        [
            x * inverse_stretch.view(-1, 1, 1) + x_offsets,
            y + sample_field(8, 2, _PROPORTION_WARP_STD),
        ],
        -1,
    )
    zoom = torch.exp(torch.randn(count // 2, device=device) * _LOG_ZOOM_STD)
    grid /= zoom.repeat_interleave(2).view(-1, 1, 1, 1)
    views = nn.functional.grid_sample(views, grid, align_corners=False)
    codes = batch.codes.clone()
    codes[:, 0] += (codes[:, 0] + REFERENCE_HEIGHT_CM / HEIGHT_SCALE_CM) * (zoom - 1)
    codes[:, 1] += BUILD_SCALE * log_stretch.sum(dim=1) * codes[:, 2]  # the weight scales too
    return Minibatch(views.view_as(batch.views), codes, batch.log_ratios + log_stretch @ response)
