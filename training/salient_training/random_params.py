"""Per-image random parameters, of shape (count, 1, 1, 1) so that they broadcast over a batch."""

import torch
from torch import Tensor


def sample_bernoulli(count: int, probability: float | Tensor) -> Tensor:
    return torch.rand(count, 1, 1, 1) < probability


def sample_uniform(
    count: int, low: float, high: float, probability: float | Tensor | None = None
) -> Tensor:
    """Samples [low, high). With `probability`, each value is 0 with 1 - `probability`."""
    values = torch.empty(count, 1, 1, 1).uniform_(low, high)
    return values if probability is None else values * sample_bernoulli(count, probability)
