"""The training objective of the motion network."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..network import to_channels_last
from .clips import Frame

# An object that differs from the background in less of its area than this is not labelled.
MIN_VISIBLE_RATIO = 0.1
# Below this ratio, only the cells that differ are: the rest would have to be guessed.
WHOLE_VISIBLE_RATIO = 0.7
# The cells of an object with a smaller area are weighted up, so that it is not given up as noise.
SMALL_OBJECT_AREA = 100
MAX_WEIGHT = 5
# The tracker judges a blob by its peak, so the peak of each tile of this side has a loss too.
TILE_SIZE = 8


def label_objects(frame: Frame, background: Tensor, noise: Tensor) -> Tensor:
    """Two channels: the mask of the visible objects, and each cell's weight in the loss."""
    differs = (frame.rgb - background).abs().amax(1, keepdim=True) > 3 + 2.5 * noise
    # A cell that is mostly covered counts as covered.
    masks = (2.5 * frame.opacities - 0.5).clamp(0, 1)
    area = masks.sum((2, 3), keepdim=True)
    visible_masks = masks * differs
    visible_ratio = (visible_masks.sum((2, 3), keepdim=True) - 0.3) / (area + 0.01)
    masks = torch.where(visible_ratio > WHOLE_VISIBLE_RATIO, masks, visible_masks)
    masks = masks * (visible_ratio > MIN_VISIBLE_RATIO)
    weights = (masks > 0) * (SMALL_OBJECT_AREA / (area + 1)).sqrt().clamp(max=MAX_WEIGHT)
    weights = F.max_pool2d(to_channels_last(weights), 3, 1, 1)
    # A gap between two objects keeps their blobs apart (Ronneberger et al., 2015).
    mask = masks.amax(1, keepdim=True)
    is_gap = ((weights > 0).sum(1, keepdim=True) > 1) & (mask < 0.5)
    weights = (weights.amax(1, keepdim=True).clamp(min=1) * (1 + is_gap)).clamp(max=MAX_WEIGHT)
    return torch.cat([mask, weights / MAX_WEIGHT], 1)


def compute_loss(logits: Tensor, cut_logits: Tensor, labels: Tensor, is_cut: Tensor) -> Tensor:
    """Weighted cross entropy and soft IoU of the mask, and cross entropy of peaks and the cut."""
    mask, weights = labels[:, :1] * (1 - is_cut), labels[:, 1:] * MAX_WEIGHT
    probability = logits.sigmoid()
    intersection = (weights * probability * mask).sum((1, 2, 3))
    union = (weights * (probability + mask)).sum((1, 2, 3)) - intersection
    peak_logits, peak_mask = (F.max_pool2d(plane, TILE_SIZE) for plane in (logits, mask))
    return (
        3 * F.binary_cross_entropy_with_logits(logits, mask, weights)
        + 1.5 * F.binary_cross_entropy_with_logits(peak_logits, peak_mask)
        + (1 - (intersection + 6) / (union + 6)).mean()
        + 0.5 * F.binary_cross_entropy_with_logits(cut_logits, is_cut.flatten())
    )
