"""Validation metrics, and calibration of the presence and map thresholds."""

import dataclasses
from collections.abc import Iterator
from itertools import batched

import torch
from torch import Tensor

from . import augmentations, sampler
from .dataset import Example
from .loss import has_subject
from .network import ACTIVATION_SCALE, Network

FALSE_NEGATIVE_RATE = 0.02
CALIBRATION_IMAGE_COUNT = 4000
MAX_REPEATS = 40
MAX_LOGIT_OFFSET = 0.25  # a larger offset fragments low-confidence subjects
_THRESHOLDS = torch.linspace(-4, 4, 33)  # the logits at which a map is binarized


def _iterate_batches(network: Network, examples: list[Example]) -> Iterator[sampler.Batch]:
    width, height = network.architecture.view
    for portrait, size in ((False, (width, height)), (True, (height, width))):
        for chunk in batched(
            (example for example in examples if example.is_portrait == portrait), 128
        ):
            yield sampler.make_batch(list(chunk), size)


def _compute_f_curves(logits: Tensor, mask: Tensor) -> Tensor:
    predicted = logits.flatten(1)[:, None] > _THRESHOLDS[:, None]
    true_positives = (predicted * mask.flatten(1)[:, None]).sum(2)
    return (
        1.3 * true_positives / (0.3 * mask.sum((1, 2, 3))[:, None] + predicted.sum(2)).clamp(min=1)
    )


@torch.no_grad()
def format_metrics(network: Network, examples: list[Example]) -> str:
    """Returns max F and MAE at the network's resolution, against downsampled masks."""
    network.eval()
    outputs = [(network(rgb), mask) for rgb, mask in _iterate_batches(network, examples)]
    present = torch.cat([has_subject(mask) for _, mask in outputs])
    final = (
        torch.cat([_compute_f_curves(out.map, mask) for out, mask in outputs])[present]
        .mean(0)
        .max()
    )
    prior = (
        torch.cat([_compute_f_curves(out.prior, mask) for out, mask in outputs])[present]
        .mean(0)
        .max()
    )
    error = torch.cat([(out.map.sigmoid() - mask).abs().mean((1, 2, 3)) for out, mask in outputs])
    return f"max F {final:.4f} (prior alone {prior:.4f}), MAE {error[present].mean():.4f}"


def calibrate(network: Network, examples: list[Example]) -> None:
    """Calibrates the presence threshold and the map's bias."""
    network.eval()
    _calibrate_presence(network, examples)
    _calibrate_map(network, examples)


@torch.no_grad()
def _calibrate_map(network: Network, examples: list[Example]) -> None:
    """Shifts the best-F threshold toward logit 0, where objects are segmented.

    Training overestimates the foreground, which enlarges the boxes of small subjects.
    """
    curves = [
        _compute_f_curves(network(rgb).map, mask)
        for rgb, mask in _iterate_batches(network, examples)
    ]
    best = _THRESHOLDS[torch.cat(curves).mean(0).argmax()]
    network.get_parameter(f"refiner.{len(network.refiner) - 1}.conv.bias").sub_(
        best.clamp(-MAX_LOGIT_OFFSET, MAX_LOGIT_OFFSET)
    )


@torch.no_grad()
def _calibrate_presence(network: Network, examples: list[Example]) -> None:
    """Sets the presence threshold that gives FALSE_NEGATIVE_RATE on `examples`.

    Training has far more positives than negatives, so a threshold of 0 gives false positives. The
    examples are augmented as in training, repeatedly if there are few.
    """
    torch.manual_seed(0)
    batches = list(_iterate_batches(network, examples)) * min(
        CALIBRATION_IMAGE_COUNT // len(examples) + 1, MAX_REPEATS
    )
    logits = torch.cat(
        [
            network(augmentations.augment(rgb)[0]).presence[has_subject(mask)]
            for rgb, mask in batches
        ]
    )
    if not len(logits):
        raise ValueError("no validation image has a subject, so the threshold cannot be set")
    threshold = int(
        (logits.quantile(FALSE_NEGATIVE_RATE) / ACTIVATION_SCALE).round().clamp(-96, 96)
    )
    network.architecture = dataclasses.replace(network.architecture, threshold=threshold)
