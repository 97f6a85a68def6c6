"""Random parameters, one for each image of a batch, in shapes that broadcast over images."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor


@dataclass(frozen=True)
class Distributions:
    """Samples tensors of shape (count, 1, 1, 1), and fields of (count, channels, height, width)."""

    count: int
    height: int
    width: int

    def sample_bernoulli(self, probability: float | Tensor) -> Tensor:
        return (self.sample_uniform(0, 1) < probability).float()

    def sample_uniform(self, low: float, high: float) -> Tensor:
        return torch.empty(self.count, 1, 1, 1).uniform_(low, high)

    def sample_log_uniform(self, low: float, high: float) -> Tensor:
        return self.sample_uniform(math.log(low), math.log(high)).exp()

    def sample_optional(self, probability: float | Tensor, low: float, high: float) -> Tensor:
        """Uniform with `probability`, and otherwise 0."""
        return self.sample_bernoulli(probability) * self.sample_uniform(low, high)

    def sample_normal(self, channels: int = 1) -> Tensor:
        return torch.randn(self.count, channels, 1, 1)

    def sample_field(self, rows: int, columns: int, channels: int = 1) -> Tensor:
        """Smooth noise: a lattice of standard normal values, interpolated to the image size."""
        lattice = torch.randn(self.count, channels, rows, columns)
        size = (self.height, self.width)
        return F.interpolate(lattice, size, mode="bilinear", align_corners=True)

    def sample_fractal_noise(self, min_frequency: int) -> Tensor:
        """Octaves of smooth noise with a random spectral slope, scaled to unit variance."""
        exponent, anisotropy = self.sample_uniform(-0.2, 0.8), self.sample_bernoulli(0.3)
        total, frequency = torch.zeros(()), min_frequency
        while frequency < self.width:
            streaks = self.sample_field(frequency, frequency // 4 + 2)
            octave = self.sample_field(frequency, frequency).lerp(streaks, anisotropy)
            total = total + octave * frequency**-exponent
            frequency *= 2
        return total / total.std((1, 2, 3), keepdim=True)

    def get_coordinates(self) -> tuple[Tensor, Tensor]:
        """The x and y of each pixel's center, in pixels."""
        x, y = torch.arange(self.width) + 0.5, torch.arange(self.height) + 0.5
        return x.view(1, 1, 1, -1), y.view(1, 1, -1, 1)


def rotate_coordinates(x: Tensor, y: Tensor, angle: Tensor) -> tuple[Tensor, Tensor]:
    return x * angle.cos() + y * angle.sin(), y * angle.cos() - x * angle.sin()


def sample_texture(texture: Tensor, x: Tensor, y: Tensor, padding: str) -> Tensor:
    """Bilinear lookup at coordinates from -1 to 1."""
    grid = torch.stack([axis[:, 0] for axis in torch.broadcast_tensors(x, y)], -1)
    return F.grid_sample(texture, grid, "bilinear", padding, align_corners=False)
