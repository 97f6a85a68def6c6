"""Augmentations that model sensor, lens and lighting defects. Codes are 0 to 255."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from .color_features import compute_radial_distance
from .random_params import sample_bernoulli, sample_uniform

GRAY_PROBABILITY = 0.3
_LUMA = torch.tensor([0.299, 0.587, 0.114])


def _jitter_color(rgb: Tensor, is_gray: Tensor) -> Tensor:
    """Changes hue, saturation, white balance and gamma."""
    count = len(rgb)
    identity, gray = torch.eye(3), _LUMA.expand(3, 3)
    hue = sample_uniform(count, -0.2, 0.2, 0.6) + sample_uniform(count, -math.pi, math.pi, 0.03)
    cross = (identity.roll(1, 0) - identity.roll(1, 1)) / math.sqrt(3)
    rotation = hue.cos() * (identity - 1 / 3) + hue.sin() * cross + 1 / 3
    saturation = sample_uniform(count, 0.75, 1.35) * ~is_gray
    cast = 1 + 0.04 * torch.randn(count, 1, 3, 1) * ~is_gray
    matrix = cast * (gray + saturation * (identity - gray)) @ rotation
    rgb = (matrix[:, 0] / 255 @ rgb.flatten(2)).view(rgb.shape).clamp(0, 1)
    return 255 * rgb ** sample_uniform(count, -0.3, 0.3, 0.7).exp()


def _jitter_sharpness(rgb: Tensor) -> Tensor:
    """Sharpens or blurs, so that blur does not identify the upsampled empty crops."""
    blurred = F.avg_pool2d(rgb, 3, 1, 1, count_include_pad=False)
    # The intake subsamples a large frame's cells, which aliases textures.
    aliasing = sample_uniform(len(rgb), 0.0, 0.5, 0.4) * torch.randn(rgb.shape[2:])
    # A small or letterboxed grid is upsampled to the network's input size.
    is_upsampled = sample_bernoulli(len(rgb), 0.15)
    blur_weight = torch.where(
        is_upsampled, sample_uniform(len(rgb), 0.5, 1.0), sample_uniform(len(rgb), -0.7, 0.4)
    )
    return rgb.lerp(blurred, blur_weight + aliasing * ~is_upsampled)


def _sample_aperture_mask(count: int, height: int, width: int) -> Tensor:
    """Returns 0 where a circular aperture or letterbox bars occlude the scene."""
    x, y = ((torch.arange(length) + 0.5) / length - 0.5 for length in (width, height))
    x, y = (
        x + sample_uniform(count, -0.04, 0.04, 0.5),
        y[:, None] + sample_uniform(count, -0.04, 0.04, 0.5),
    )
    radius = (2 * (x**2 + (y * (1 + sample_uniform(count, -0.3, 0.3, 0.5))) ** 2)).sqrt()
    edge, blur = (
        2 - sample_uniform(count, 1.1, 1.4, 0.03),
        0.02 + sample_uniform(count, 0.0, 0.15, 0.4),
    )
    lens = ((edge - radius) / blur + 0.5).clamp(0, 1)
    half_width, half_height = (0.6 - sample_uniform(count, 0.13, 0.3, 0.007) for _ in range(2))
    return lens * (x.abs() < half_width) * (y.abs() < half_height)


def _sample_highlight_mask(count: int, height: int, width: int) -> Tensor:
    """Returns 1 in a few saturated cells at a random position, with a soft edge."""

    def sample_profile(length: int) -> Tensor:
        radius = 1 + 2.5 * sample_uniform(count, 0, 1) ** 2
        return (radius - (torch.arange(length) - sample_uniform(count, 0, length)).abs()).clamp(
            0, 1
        )

    return sample_profile(height).mT * sample_profile(width)


def augment(rgb: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the augmented images and the mask of their unoccluded cells."""
    count, _, height, width = rgb.shape
    is_gray = sample_bernoulli(count, GRAY_PROBABILITY)
    rgb = _jitter_sharpness(_jitter_color(rgb, is_gray))

    # An infrared camera is monochrome, and its illuminator falls off from the centre.
    falloff = sample_uniform(count, 0.25, 1.0, 0.08 + 0.5 * is_gray) * compute_radial_distance(
        height, width
    )
    aperture = _sample_aperture_mask(count, height, width)
    dimmed = sample_uniform(count, 0.5, 0.87, 0.08)
    haze = dimmed * sample_uniform(count, 0, 230, 0.4)
    rgb = haze.addcmul(
        rgb, sample_uniform(count, 0.9, 1.15) * (1 - dimmed) * aperture * (1 - falloff)
    )
    rgb = rgb + (255 - rgb) * (
        sample_bernoulli(count, 0.4 * (dimmed > 0)) * _sample_highlight_mask(count, height, width)
    )

    noise = torch.where(is_gray, torch.randn(height, width), torch.randn(3, height, width))
    rgb = rgb.addcmul(
        noise, sample_uniform(count, 0.0, 4.5, 0.2 + 0.4 * is_gray) * (1 - dimmed / 2)
    )
    return rgb.clamp(0, 255).round(), aperture > 0.2
