"""The training loss."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .dataset import MIN_COVERAGE
from .network import Network
from .sampler import Batch

PRIOR_WEIGHT = 0.5
PRESENCE_WEIGHT = 0.4
CONSISTENCY_WEIGHT = 2.0
SHIFTED_COPY_DIVISOR = 4  # 1 / this of a batch is repeated, shifted by one cell


def compute_map_loss(logits: Tensor, mask: Tensor) -> Tensor:
    """Cross-entropy plus one minus IoU, for each image."""
    entropy = F.binary_cross_entropy_with_logits(logits, mask, reduction="none").mean((1, 2, 3))
    prediction = logits.sigmoid()
    intersection = (prediction * mask).sum((1, 2, 3))
    return (
        entropy + 1 - (intersection + 1) / ((prediction + mask).sum((1, 2, 3)) - intersection + 1)
    )


def has_subject(mask: Tensor) -> Tensor:
    return mask.mean((1, 2, 3)) > MIN_COVERAGE


def _shift(planes: Tensor) -> Tensor:
    """Shifts the first half of the batch right by one cell, and the second half down."""
    right, down = planes.chunk(2)
    right = torch.cat([right[..., :1], right[..., :-1]], 3)
    return torch.cat([right, torch.cat([down[:, :, :1], down[:, :, :-1]], 2)])


def _compute_consistency_loss(first: Tensor, second: Tensor) -> Tensor:
    """The squared difference of two maps, divided by their foreground area."""
    first, second = first.sigmoid(), second.sigmoid()
    area = (first + second).sum((1, 2, 3)) / 2
    return ((first - second).square().sum((1, 2, 3)) / (area + 16)).mean()


def compute_loss(network: Network, batch: Batch) -> Tensor:
    """Sums the map, presence and shift-consistency losses.

    Images with no subject contribute only to the presence loss, so they cost no map accuracy.
    """
    count = len(batch.rgb)
    originals, copies = slice(count - count // SHIFTED_COPY_DIVISOR, count), slice(count, None)
    shifted = _shift(batch.rgb[originals]) + torch.randn(batch.rgb.shape[2:]).round()
    output = network(torch.cat([batch.rgb, shifted.clamp(0, 255)]))
    mask = torch.cat([batch.mask, _shift(batch.mask[originals])])

    present = has_subject(mask).float()
    maps = compute_map_loss(output.map, mask) + PRIOR_WEIGHT * compute_map_loss(output.prior, mask)
    presence = F.binary_cross_entropy_with_logits(output.presence, present)
    probabilities = output.presence.sigmoid()
    consistency = _compute_consistency_loss(_shift(output.map[originals]), output.map[copies])
    consistency = consistency + F.mse_loss(probabilities[originals], probabilities[copies])
    return (maps * present).mean() + PRESENCE_WEIGHT * presence + CONSISTENCY_WEIGHT * consistency
