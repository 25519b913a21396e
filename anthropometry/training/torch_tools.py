"""Torch utilities shared by the segmentation network and the deep regressor."""

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from anthropometry.core.arrays import Array

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_HAS_FAST_BFLOAT16 = DEVICE.type == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
_FULL_PRECISION_SUFFIXES = (
    "mean",
    "spread",
    "_var",
)  # statistics: small, and must not be rounded


def enable_mixed_precision() -> torch.autocast:
    """Return an autocast context that uses bfloat16 where the hardware accelerates it."""
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=_HAS_FAST_BFLOAT16)


def export_onnx(
    network: nn.Module, inputs: dict[str, Tensor], output_names: list[str], fold_batch_norm: bool
) -> Array:
    """Serialise `network` as ONNX bytes. Rounding weights to float16 halves the compressed size.

    `fold_batch_norm` merges each normalisation into its convolution, which loses the weight names.
    """
    network = network.cpu().eval().to(memory_format=torch.contiguous_format)
    program = torch.onnx.export(
        network,
        tuple(inputs.values()),
        input_names=list(inputs),
        output_names=output_names,
        optimize=fold_batch_norm,
        verbose=False,
    )
    assert program is not None
    model = program.model_proto
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and not tensor.name.endswith(
            _FULL_PRECISION_SUFFIXES
        ):
            rounded = onnx.numpy_helper.to_array(tensor).astype(np.float16).astype(np.float32)
            tensor.CopyFrom(onnx.numpy_helper.from_array(rounded, tensor.name))
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of the machine that trained it
    return np.frombuffer(model.SerializeToString(), np.uint8)
