"""The network's inputs. `core/src/track/motion/features.rs` computes the same integers."""

import torch
import torch.nn.functional as F
from torch import Tensor

FEATURE_COUNT = 32


def compute_luma(rgb: Tensor) -> Tensor:
    return ((rgb.sum(1, keepdim=True) + rgb[:, 1:2] + 2) / 4).floor()


def _encode_log(value: Tensor) -> Tensor:
    """In this code a change of illumination is nearly an offset."""
    return (90 * (value / 16).log1p()).round()


def _compand(value: Tensor) -> Tensor:
    return value.sign() * (24 * (value.abs().clamp(max=255) / 2).log1p()).round()


def _compute_gradient(plane: Tensor) -> Tensor:
    """The companded L1 norm of the forward differences."""
    padded = F.pad(plane, (0, 1, 0, 1), "replicate")
    return _compand((padded[..., :-1, 1:] - plane).abs() + (padded[..., 1:, :-1] - plane).abs())


def _average_blocks(planes: Tensor) -> Tensor:
    return F.avg_pool2d(planes, 2).floor()


def _compute_chroma(rgb: Tensor) -> Tensor:
    """Red and blue relative to green, for each block."""
    logs = _encode_log(_average_blocks(rgb))
    return logs[:, ::2] - logs[:, 1:2]


def _compute_chroma_gradient(rgb: Tensor) -> Tensor:
    """The companded change of R - G and B - G from a block's first row and column to the next's."""
    chroma = F.pad(rgb[:, ::2] - rgb[:, 1:2], (0, 1, 0, 1), "replicate")
    dx = F.avg_pool2d(chroma[..., :-1, ::2].diff(dim=3), (2, 1))
    dy = F.avg_pool2d(chroma[..., ::2, :-1].diff(dim=2), (1, 2))
    return _compand((dx.abs() + dy.abs()).sum(1, keepdim=True).floor())


def compute_features(
    frame: Tensor,
    background: Tensor,
    previous_luma: Tensor,
    deviation_q2: Tensor,
    age: Tensor,
    interval_ms: Tensor,
) -> Tensor:
    """`FEATURE_COUNT` signed bytes for each block of 2x2 cells, from whole numbers.

    `age` counts the frames that the background has learned from.
    """
    current, model = _encode_log(compute_luma(frame)), _encode_log(compute_luma(background))
    previous = _encode_log(previous_luma)
    difference, model_gradient = _compand(current - model), _compute_gradient(model)
    cell_planes = [
        difference,
        difference.abs(),
        _compand(current - previous).abs(),
        _compute_gradient(current) - model_gradient,
        _compute_gradient(current - model),
    ]
    frame_chroma, model_chroma = _compute_chroma(frame), _compute_chroma(background)
    chroma_difference = frame_chroma - model_chroma
    chromas = (chroma_difference, frame_chroma, model_chroma)
    block_deviation = _compand(_average_blocks(deviation_q2))
    block_planes = [
        _compand(chroma_difference),
        *(_compand(chroma.abs().sum(1, keepdim=True)) for chroma in chromas),
        _compute_chroma_gradient(frame) - _compute_chroma_gradient(background),
        _average_blocks(current / 2) - 64,
        _average_blocks(torch.cat([model_gradient, _compand(previous - model).abs()], 1)),
        block_deviation,
        (64 / age).floor().expand_as(block_deviation),
        _compand((interval_ms / 8).floor()).expand_as(block_deviation),
    ]
    return torch.cat([F.pixel_unshuffle(torch.cat(cell_planes, 1), 2), *block_planes], 1)
