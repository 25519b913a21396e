"""MobileNetV3-Large (Howard et al. 2019) with a light pyramid decoder (Lin et al. 2017).

The encoder's layers have timm's names, so that its ImageNet weights load as they are.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import hardswish, interpolate, relu
lazy from huggingface_hub import hf_hub_download
lazy from safetensors.torch import load_file

BACKBONE = "timm/mobilenetv3_large_100.ra_in1k"  # Apache-2.0
# For each block: kernel, stride, and the expanded, squeeze and output channel counts.
# The published network's last block is omitted, which keeps the file under 7 MB.
_BLOCKS = (
    ((3, 2, 64, 0, 24), (3, 1, 72, 0, 24)),
    ((5, 2, 72, 24, 40), (5, 1, 120, 32, 40), (5, 1, 120, 32, 40)),
    ((3, 2, 240, 0, 80), (3, 1, 200, 0, 80), (3, 1, 184, 0, 80), (3, 1, 184, 0, 80)),
    ((3, 1, 480, 120, 112), (3, 1, 672, 168, 112)),
    ((5, 2, 672, 168, 160), (5, 1, 960, 240, 160)),
)


def _build_convolution(
    in_channels: int, out_channels: int, kernel: int = 1, stride: int = 1
) -> nn.Module:
    return nn.Conv2d(in_channels, out_channels, kernel, stride, kernel // 2, bias=False)


class Depthwise(nn.Conv2d):
    """A depthwise convolution. On a CPU, only kernel 3 with stride 1 is fast in bfloat16."""

    def __init__(self, width: int, kernel: int, stride: int) -> None:
        super().__init__(width, width, kernel, stride, kernel // 2, groups=width, bias=False)
        self.supports_bfloat16 = (kernel, stride) == (3, 1)

    def forward(self, x: Tensor) -> Tensor:
        if self.supports_bfloat16:
            return super().forward(x)
        with torch.autocast(x.device.type, enabled=False):
            return super().forward(x.float()).to(x.dtype)


class SqueezeExcite(nn.Module):
    """Scales each channel by a gate computed from the globally pooled features."""

    def __init__(self, width: int, squeeze_channels: int) -> None:
        super().__init__()
        self.conv_reduce = nn.Conv2d(width, squeeze_channels, 1)
        self.conv_expand = nn.Conv2d(squeeze_channels, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        gate = self.conv_expand(relu(self.conv_reduce(x.mean((2, 3), True))))
        # An explicit hard sigmoid: OpenCV 5.1 fuses x * hardsigmoid(gate) into hardswish(gate).
        return x * (gate / 6 + 0.5).clamp(0, 1)


class SeparableBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv_dw, self.bn1 = Depthwise(width, 3, 1), nn.BatchNorm2d(width)
        self.conv_pw, self.bn2 = _build_convolution(width, width), nn.BatchNorm2d(width)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.bn2(self.conv_pw(relu(self.bn1(self.conv_dw(x)))))


class InvertedResidual(nn.Module):
    def __init__(
        self,
        in_channels: int,
        kernel: int,
        stride: int,
        expanded_channels: int,
        squeeze_channels: int,
        out_channels: int,
    ) -> None:
        super().__init__()
        self.conv_pw, self.bn1 = (
            _build_convolution(in_channels, expanded_channels),
            nn.BatchNorm2d(expanded_channels),
        )
        self.conv_dw = Depthwise(expanded_channels, kernel, stride)
        self.bn2 = nn.BatchNorm2d(expanded_channels)
        self.se = (
            SqueezeExcite(expanded_channels, squeeze_channels)
            if squeeze_channels
            else nn.Identity()
        )
        self.conv_pwl, self.bn3 = (
            _build_convolution(expanded_channels, out_channels),
            nn.BatchNorm2d(out_channels),
        )
        self.activation = hardswish if out_channels >= 80 else relu
        self.has_skip_connection = stride == 1 and in_channels == out_channels

    def forward(self, x: Tensor) -> Tensor:
        y = self.activation(self.bn1(self.conv_pw(x)))
        y = self.bn3(self.conv_pwl(self.se(self.activation(self.bn2(self.conv_dw(y))))))
        return x + y if self.has_skip_connection else y


class DecoderBlock(nn.Module):
    """Upsamples a coarse feature map by 2, and adds the encoder's features at that resolution."""

    def __init__(self, coarse: int, fine: int, width: int) -> None:
        super().__init__()
        self.coarse, self.fine = _build_convolution(coarse, width), _build_convolution(fine, width)
        self.mix = nn.Sequential(
            nn.ReLU(), _build_convolution(width, width, 3), nn.BatchNorm2d(width), nn.ReLU()
        )

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return self.mix(interpolate(self.coarse(coarse), fine.shape[2:]) + self.fine(fine))


class PersonNetwork(nn.Module):
    """Maps standardised RGB, (n, 3, rows, columns), to foreground logits at half resolution."""

    def __init__(self) -> None:
        super().__init__()
        self.conv_stem, self.bn1 = _build_convolution(3, 16, 3, 2), nn.BatchNorm2d(16)
        self.blocks, width = nn.ModuleList([nn.Sequential(SeparableBlock(16))]), 16
        for shapes in _BLOCKS:
            widths = [width, *(shape[-1] for shape in shapes)]
            blocks = (InvertedResidual(w, *shape) for w, shape in zip(widths, shapes, strict=False))
            self.blocks.append(nn.Sequential(*blocks))
            width = widths[-1]
        decoder_widths = (160, 112, 96), (96, 40, 48), (48, 24, 32), (32, 16, 16)
        self.decoder = nn.ModuleList(DecoderBlock(*widths) for widths in decoder_widths)
        self.head = nn.Conv2d(16, 1, 1)

    def forward(self, image: Tensor) -> Tensor:
        feature_maps = [hardswish(self.bn1(self.conv_stem(image)))]
        for blocks in self.blocks:
            feature_maps.append(blocks(feature_maps[-1]))
        x = feature_maps[-1]
        for decoder_block, fine in zip(
            self.decoder,
            (feature_maps[5], feature_maps[3], feature_maps[2], feature_maps[1]),
            strict=True,
        ):
            x = decoder_block(x, fine)
        return self.head(x)

    @property
    def early_layers(self) -> nn.Module:
        """The edge and texture layers, which are frozen at the weights learned on ImageNet."""
        return nn.ModuleList([self.conv_stem, self.bn1, self.blocks[0], self.blocks[1]])


def load_pretrained_network() -> PersonNetwork:
    """Build a network whose encoder has the `BACKBONE` weights, downloaded from huggingface.co."""
    network = PersonNetwork()
    network.load_state_dict(load_file(hf_hub_download(BACKBONE, "model.safetensors")), strict=False)
    return network
