"""The deep regressor in torch, and its serialisation as a model file."""

from dataclasses import asdict
from itertools import pairwise
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from anthropometry.core.capture import Person
from anthropometry.estimators.deep import DEEP_KIND, Frame, encode_person
from anthropometry.models import load_model, save_model
from anthropometry.training.deep.presets import Preset
from anthropometry.training.torch_tools import export_onnx

_CODE_SIZE = len(encode_person(Person(170)))


class Network(nn.Module):
    """Two unshared branches of five convolutions, a merge, and six dense layers.

    It predicts the logarithm of each measurement's ratio to the height. The attribute names of its
    layers and buffers are keys in stored models.
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, preset: Preset, frame: Frame, outputs: list[str]) -> None:
        super().__init__()
        self.preset, self.frame, self.outputs = preset, frame, outputs
        self.front, self.side = _build_branch(preset, frame), _build_branch(preset, frame)
        feature_count = self.front.eval()(torch.zeros(1, *frame.shape)).numel()
        self.merge = nn.Linear(2 * feature_count, preset.units[0], bias=False)
        self.merged = nn.BatchNorm1d(preset.units[0])
        self.person = nn.Linear(_CODE_SIZE, preset.units[0])
        self.dense = nn.Sequential(*(_build_dense_layer(*pair) for pair in pairwise(preset.units)))
        self.last = nn.Linear(preset.units[-1], len(outputs))
        self.register_buffer("mean", torch.zeros(len(outputs)))
        self.register_buffer("spread", torch.ones(len(outputs)))

    def forward(self, front: Tensor, side: Tensor, person: Tensor) -> tuple[Tensor, Tensor]:
        features = torch.cat([self.front(front), self.side(side)], dim=1)
        with torch.autocast(features.device.type, enabled=False):  # millimetres need full precision
            merged = self.merged(self.merge(features.float())) + self.person(person)
            hidden = self.dense(nn.functional.silu(merged))
            return self.mean + self.spread * self.last(hidden), hidden


def _build_dense_layer(in_features: int, out_features: int) -> nn.Sequential:
    layer = nn.Linear(in_features, out_features)
    nn.init.kaiming_normal_(layer.weight)
    return nn.Sequential(layer, nn.SiLU())


def _build_branch(preset: Preset, frame: Frame) -> nn.Sequential:
    layers: list[nn.Module] = []
    widths = pairwise((frame.shape[0], *preset.channels))
    for (in_channels, out_channels), kernel in zip(widths, preset.kernels, strict=True):
        convolution = nn.Conv2d(
            in_channels, out_channels, kernel, stride=2, padding=kernel // 2, bias=False
        )
        layers += [convolution, nn.BatchNorm2d(out_channels), nn.ReLU()]
    return nn.Sequential(*layers, nn.Flatten())


def save_network(
    path: Path, network: Network, relative_errors: dict[str, dict[str, float]]
) -> None:
    inputs = {name: torch.zeros(1, *network.frame.shape) for name in ("front", "side")}
    inputs["person"] = torch.zeros(1, _CODE_SIZE)
    model = export_onnx(
        network, inputs, ["log_shares", "hidden"], fold_batch_norm=False
    )  # `load_network` needs names
    settings = {
        "preset": asdict(network.preset),
        "frame": asdict(network.frame),
        "outputs": network.outputs,
        "error_shares": relative_errors,
    }
    save_model(path, DEEP_KIND, {"onnx": model}, settings)


def load_network(path: Path) -> Network:
    model = load_model(path, DEEP_KIND)
    settings = model.settings
    network = Network(Preset(**settings["preset"]), Frame(**settings["frame"]), settings["outputs"])
    graph = onnx.load_from_string(model.arrays["onnx"].tobytes()).graph
    saved = {
        tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor))
        for tensor in graph.initializer
    }
    network.load_state_dict(
        {name: saved[name] for name in network.state_dict() if "batches" not in name}
    )
    return network
