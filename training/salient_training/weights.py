"""Serializes and parses weights files. `docs/training.md` describes the format."""

import dataclasses
import io
import struct
import zlib
from collections.abc import Iterable

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .architecture import (
    ARCHITECTURE_BYTES,
    COLOR_FEATURES,
    FORMAT_1,
    MOTION_FEATURES,
    POSITION_FEATURE,
    Architecture,
)
from .network import ACTIVATION_SCALE, REFINER_INPUT_CHANNELS, Block, Dense, Network, Stem

MAGIC = b"SALW"
VERSION = 2
# A depthwise filter's sum then fits 16 bits: 127 * 255 < 2 ** 15.
DEPTHWISE_MAX_L1_NORM = 255
DEPTHWISE_SHIFT = 6
ROW_MULTIPLE = 16  # the kernels read sixteen inputs at a time
RGB_SCALE = (
    2 / 64 / ACTIVATION_SCALE
)  # the core halves the centred RGB, which training divides by 64
ROW_L2_NORM = 2.0  # about where weight decay leaves a normalized layer's rows


def _to_bytes(values: Tensor, dtype: str) -> bytes:
    return bytes(values.numpy().astype(dtype).tobytes())


def _get_rows(conv: nn.Conv2d) -> Tensor:
    """Returns one row for each output channel, in (y, x, input channel) order."""
    return conv.weight.permute(0, 2, 3, 1).flatten(1).double()


def _encode_matrix(layer: Dense, rows: Tensor) -> bytes:
    """Encodes a layer that computes `(dot * multiplier + offset) >> 16`."""
    if norm := layer.norm:
        assert norm.running_mean is not None and norm.running_var is not None
        gain = (norm.weight / (norm.running_var + norm.eps).sqrt()).double()
        rows, bias = rows * gain[:, None], norm.bias - gain * norm.running_mean
    else:
        assert layer.conv.bias is not None
        bias = layer.conv.bias.double()
    rows = F.pad(rows * 2**16, (0, -rows.shape[1] % ROW_MULTIPLE))
    # The integer multiplier is chosen first, so that the weights absorb its rounding error.
    multipliers = (rows.abs().amax(1) / 127).ceil().clamp(min=1)
    offsets = (bias / ACTIVATION_SCALE * 2**16).round() + 2**15
    requantization = torch.stack([multipliers, offsets], 1)
    return _to_bytes(requantization, "<i4") + _to_bytes((rows / multipliers[:, None]).round(), "i1")


def _encode_layer(layer: nn.Module, auxiliary_features: int) -> bytes:
    if isinstance(layer, Stem):
        position = [layer.position.flatten(1)] if auxiliary_features & POSITION_FEATURE else []
        return _encode_matrix(layer, torch.cat([_get_rows(layer.conv) * RGB_SCALE, *position], 1))
    if isinstance(layer, Dense):
        return _encode_matrix(layer, _get_rows(layer.conv))
    assert isinstance(layer, Block)
    taps = layer.depthwise.weight.flatten(1).double()
    # Rounding nine taps adds at most 4.5 to their total.
    tap_scale = torch.maximum(
        taps.abs().amax(1) / 127, taps.abs().sum(1) / (DEPTHWISE_MAX_L1_NORM - 5)
    )
    tap_scale = tap_scale.clamp(min=1e-12)
    rows = _get_rows(layer.pointwise.conv) * tap_scale * 2**DEPTHWISE_SHIFT
    return _to_bytes((taps / tap_scale[:, None]).round().T, "i1") + _encode_matrix(
        layer.pointwise, rows
    )


@torch.no_grad()
def encode(architecture: Architecture, named_layers: Iterable[tuple[str, nn.Module]]) -> bytes:
    """Quantizes to int8."""
    layers = (_encode_layer(layer, architecture.auxiliary_features) for _, layer in named_layers)
    body = architecture.to_bytes() + b"".join(layers)
    return MAGIC + struct.pack("<II", VERSION, zlib.adler32(body)) + body


def write(network: Network) -> bytes:
    return encode(network.architecture, network.named_layers())


def _read_tensor(file: io.BytesIO, dtype: str, *shape: int) -> Tensor:
    data = file.read(np.dtype(dtype).itemsize * int(np.prod(shape)))
    return torch.as_tensor(np.frombuffer(data, dtype).astype(np.float32).reshape(shape))


def _read_matrix(file: io.BytesIO, outputs: int, inputs: int) -> tuple[Tensor, Tensor]:
    """The rows and the biases, as real numbers."""
    multipliers, offsets = _read_tensor(file, "<i4", outputs, 2).T / 2**16
    rows = _read_tensor(file, "i1", outputs, inputs + -inputs % ROW_MULTIPLE)[:, :inputs]
    return rows * multipliers[:, None], (offsets - 0.5) * ACTIVATION_SCALE


def _set_weights(layer: Dense, rows: Tensor, bias: Tensor) -> Tensor:
    """Loads `rows` and `bias` into `layer`. Returns each row's divisor."""
    outputs, _, kernel_size, _ = layer.conv.weight.shape
    scale = torch.ones(outputs)
    if layer.norm:
        scale = rows.norm(dim=1).clamp(min=1e-6) / ROW_L2_NORM
        layer.norm.weight.copy_(scale)
        layer.norm.bias.copy_(bias)
    if layer.conv.bias is not None:
        layer.conv.bias.copy_(bias)
    layer.conv.weight.copy_(
        (rows / scale[:, None]).view(outputs, kernel_size, kernel_size, -1).movedim(3, 1)
    )
    return scale


def _read_layer(file: io.BytesIO, name: str, layer: nn.Module, auxiliary_features: int) -> None:
    """Drops the weights of format 1's colour features, which training does not use."""
    if isinstance(layer, Block):
        outputs, inputs = layer.pointwise.conv.weight.shape[:2]
        taps = _read_tensor(file, "i1", 9, inputs).T / 2**DEPTHWISE_SHIFT
        tap_norm = taps.norm(dim=1).clamp(min=1e-6)
        layer.depthwise.weight.copy_((taps / tap_norm[:, None]).view(-1, 1, 3, 3))
        rows, bias = _read_matrix(file, outputs, inputs)
        _set_weights(layer.pointwise, rows * tap_norm, bias)
        return
    assert isinstance(layer, Dense)
    outputs, channels, kernel_size, _ = layer.conv.weight.shape
    inputs, has_color_features = (
        channels * kernel_size**2,
        bool(auxiliary_features & COLOR_FEATURES),
    )
    if isinstance(layer, Stem):
        rows, bias = _read_matrix(
            file,
            outputs,
            inputs + 2 * has_color_features + bool(auxiliary_features & POSITION_FEATURE),
        )
        scale = _set_weights(layer, rows[:, :inputs] / RGB_SCALE, bias)
        layer.position.copy_(
            (rows[:, -1] / scale * bool(auxiliary_features & POSITION_FEATURE)).view(-1, 1, 1)
        )
    elif name == "refiner.0":
        rows, bias = _read_matrix(
            file, outputs, (REFINER_INPUT_CHANNELS + has_color_features) * kernel_size**2
        )
        _set_weights(
            layer,
            rows.view(outputs, kernel_size**2, -1)[..., :REFINER_INPUT_CHANNELS].flatten(1),
            bias,
        )
    else:
        _set_weights(layer, *_read_matrix(file, outputs, inputs))


@torch.no_grad()
def read(data: bytes) -> Network:
    """The network in a weights file of format 1 or 2."""
    if len(data) < 12 or data[:4] != MAGIC:
        raise ValueError("not a weights file")
    version, checksum = struct.unpack_from("<II", data, 4)
    if version not in (1, VERSION):
        raise ValueError(f"weights format {version} is unknown to this release")
    if zlib.adler32(data[12:]) != checksum:
        raise ValueError("the weights file's checksum does not match")
    file = io.BytesIO(data[12:])
    architecture = (
        FORMAT_1 if version == 1 else Architecture.from_bytes(file.read(ARCHITECTURE_BYTES))
    )
    if architecture.auxiliary_features & MOTION_FEATURES:
        raise ValueError("the weights file holds the motion network, not a model of `fused`")
    network = Network(
        dataclasses.replace(
            architecture, auxiliary_features=architecture.auxiliary_features & ~COLOR_FEATURES
        )
    )
    for name, layer in network.named_layers():
        _read_layer(file, name, layer, architecture.auxiliary_features)
    return network.eval()
