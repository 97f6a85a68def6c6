"""Synthetic scenes that photo sets lack, as (count, 4, height, width): RGB and a mask."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from .random_params import sample_bernoulli, sample_uniform


def generate_empty_scenes(count: int, height: int, width: int) -> Tensor:
    """Models a wall, a sky or a covered lens: a smooth gradient with noise or stripes."""
    tint = 1 - sample_uniform(count, 0, 1) * torch.rand(count, 3, 1, 1)
    shading = 1 + 0.3 * sample_uniform(count, 0, 1) ** 2 * torch.randn(count, 1, 3, 3)
    gradient = 255 * sample_uniform(count, 0, 1) ** 1.5 * tint * shading
    gradient = F.interpolate(gradient, (height, width), mode="bicubic")

    # Stripes of any period and angle. Phase jitter models the aliasing of fine ones.
    frequency_y, frequency_x = (math.pi * sample_uniform(count, -1, 1, 0.75) ** 3 for _ in range(2))
    jitter = sample_uniform(count, 0, 3, 0.5) * torch.rand(count, 1, height, 1)
    phase = frequency_y * torch.arange(height)[:, None] + frequency_x * torch.arange(width) + jitter
    stripes = sample_uniform(count, 5, 70, 0.5) * (phase + sample_uniform(count, 0, math.tau)).sin()

    noise = torch.randn(count, 3, height, width)
    noise = (
        40
        * sample_uniform(count, 0, 1) ** 3
        * torch.where(sample_bernoulli(count, 0.5), noise[:, :1], noise)
    )
    return F.pad(gradient + stripes + noise, (0, 0, 0, 0, 0, 1))


def generate_shapes(count: int, height: int, width: int) -> Tensor:
    """A rectangle or ellipse on a uniform background, larger than a highlight."""
    radius = 3.5 + 16 * sample_uniform(count, 0, 1) ** 2

    def get_normalized_distance(cells: Tensor) -> Tensor:
        center = sample_uniform(count, 0.15, 0.85) * len(cells)
        return (cells - center).abs() / (radius * sample_uniform(count, 0.9, 1.4))

    x, y = (
        get_normalized_distance(torch.arange(width)),
        get_normalized_distance(torch.arange(height)[:, None]),
    )
    mask = torch.where(sample_bernoulli(count, 0.6), torch.maximum(x, y), x.hypot(y)) < 1
    background = sample_uniform(count, 0, 255) * (
        1 - sample_uniform(count, 0, 1) ** 2 * torch.rand(count, 3, 1, 1)
    )
    level = (background.mean(1, keepdim=True) + sample_uniform(count, 70, 185)) % 255
    color = level * (1 - sample_bernoulli(count, 0.5) * torch.rand(count, 3, 1, 1))
    return torch.cat([torch.where(mask, color, background), mask], 1)
