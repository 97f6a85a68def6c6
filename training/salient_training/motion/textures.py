"""Backdrops and object sprites, drawn with a dead-leaves model (Matheron, 1968)."""

import math
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageDraw
from torch import Tensor

from .distributions import Distributions, rotate_coordinates, sample_texture

SPRITE_SIZE = 32
CHUNK_SIZE = 64


class Textures(NamedTuple):
    """Colours are RGB from 0 to 255. A sprite has two silhouettes, between which its limbs move."""

    backdrops: Tensor
    sprite_colors: Tensor
    sprite_silhouettes: Tensor


def _sample_color(random: Distributions, mean: Tensor, spread: Tensor, vividness: Tensor) -> Tensor:
    """Around `mean`, whose channels are luma and two chroma differences."""
    luma = (mean[:, :1] + spread * random.sample_normal()).clamp(6, 252)
    saturation = vividness * (0.8 * random.sample_normal()).exp()
    blue, red = (mean[:, 1:] + saturation * random.sample_normal(2)).split(1, 1)
    chroma = torch.cat([red, -(red + blue) / 2, blue], 1)
    return (luma + chroma * (luma / 90).clamp(max=1)).clamp(0, 255)


def _rasterize_leaves(width: int, height: int, leaf_count: int, min_radius: float) -> Tensor:
    """Each pixel's topmost leaf, from 1 up: ellipses, rectangles and lines of power-law sizes."""
    random = Distributions(leaf_count, height, width)
    rectangle_ratio, line_ratio, tilt = torch.rand(3).tolist()
    rank = torch.arange(leaf_count).view(-1, 1, 1, 1) + random.sample_uniform(0.5, 1.5)
    radius = (min_radius * leaf_count / rank).clamp(max=0.4 * width)
    aspect = (0.7 * random.sample_normal()).exp()
    is_line = random.sample_bernoulli(0.8 * line_ratio - 0.4)
    half_length = (radius * aspect).lerp(random.sample_uniform(8, width / 2), is_line)
    half_width = (radius / aspect).lerp(random.sample_uniform(0.2, 2), is_line)
    angle = torch.arange(16) * math.pi / 8
    u, v = angle.cos(), angle.sin()
    scale = 1 / u.abs().maximum(v.abs()) ** random.sample_bernoulli(rectangle_ratio)
    angle = 0.02 * 100**tilt * random.sample_normal() + random.sample_bernoulli(0.5) * math.pi / 2
    x, y = rotate_coordinates(u * scale * half_length, v * scale * half_width, angle)
    x, y = x + random.sample_uniform(0, width), y + random.sample_uniform(0, height)
    labels = Image.new("L", (width, height))
    canvas = ImageDraw.Draw(labels)
    for label, outline in enumerate(torch.stack([x, y], -1).flatten(1).tolist(), 1):
        canvas.polygon(outline, label)
    return torch.as_tensor(np.array(labels))


def _draw_dead_leaves(random: Distributions, max_leaf_count: int, min_radius: Tensor) -> Tensor:
    """Leaves of related colours, warped, shaded, and each with its own amount of grain."""
    leaf_counts = random.sample_log_uniform(max_leaf_count / 40, max_leaf_count).ceil().int()
    shapes = zip(leaf_counts.flatten().tolist(), min_radius.flatten().tolist(), strict=True)
    labels = torch.stack([_rasterize_leaves(random.width, random.height, *each) for each in shapes])
    mean = torch.cat([random.sample_uniform(55, 190), 12 * random.sample_normal(2)], 1)
    spread, vividness = random.sample_uniform(12, 70), random.sample_log_uniform(2, 24)

    def sample_material() -> Tensor:
        roughness = random.sample_uniform(0, 1) ** 2
        return torch.cat([_sample_color(random, mean, spread, vividness), roughness], 1)

    materials = torch.cat([sample_material() for _ in range(max_leaf_count + 1)], 2)[..., 0]
    image = materials.gather(2, labels.long().flatten(1)[:, None].expand(-1, 4, -1))
    warp = random.sample_optional(0.7, 0, 0.025)
    x, y = random.get_coordinates()
    x = 2 * x / random.width - 1 + warp * random.sample_fractal_noise(4)
    y = 2 * y / random.height - 1 + warp * random.sample_fractal_noise(4)
    image = sample_texture(image.unflatten(2, labels.shape[1:]), x, y, "reflection")
    shading = random.sample_log_uniform(0.005, 0.2) * random.sample_fractal_noise(2)
    grain = random.sample_log_uniform(0.03, 0.7) * random.sample_fractal_noise(16)
    return (image[:, :3] * (shading + grain * image[:, 3:]).exp()).clamp(0, 255)


def _draw_backdrops(count: int) -> Tensor:
    random = Distributions(count, 144, 192)
    return F.avg_pool2d(_draw_dead_leaves(random, 240, random.sample_uniform(1, 5)), 2)


def _draw_sprite_colors(count: int) -> Tensor:
    """Patterns as on fur or vehicles, bands as on clothes, or one plain colour."""
    random = Distributions(count, 2 * SPRITE_SIZE, 2 * SPRITE_SIZE)
    image = _draw_dead_leaves(random, 24, random.sample_uniform(2, 8))
    mean = torch.cat([random.sample_uniform(30, 170), 0 * random.sample_normal(2)], 1)

    def sample_paint() -> Tensor:
        spread, vividness = random.sample_uniform(20, 90), random.sample_log_uniform(3, 50)
        dye = torch.cat([random.sample_uniform(10, 245) for _ in "rgb"], 1)
        natural = _sample_color(random, mean, spread, vividness)
        return natural.lerp(dye, random.sample_bernoulli(0.25))

    y = random.get_coordinates()[1] / random.height
    is_banded = random.sample_bernoulli(0.7)
    bands = sample_paint().lerp(sample_paint(), is_banded * (y > random.sample_uniform(0.4, 0.6)))
    bands = bands.lerp(sample_paint(), is_banded * (y < random.sample_uniform(0.1, 0.35)))
    grain = random.sample_optional(0.7, 0, 0.2) * random.sample_fractal_noise(2)
    image = image.lerp((bands * grain.exp()).clamp(0, 255), random.sample_bernoulli(0.5))
    return F.avg_pool2d(image, 2)


def _draw_sprite_silhouettes(count: int) -> Tensor:
    """A body from a rectangle to an ellipse and, in most, a head and limbs in two poses."""
    random = Distributions(count, 2 * SPRITE_SIZE, 2 * SPRITE_SIZE)
    x, y = (axis / SPRITE_SIZE - 1 for axis in random.get_coordinates())
    has_limbs = random.sample_bernoulli(0.65)
    is_rectangle = random.sample_bernoulli(0.4) * (1 - has_limbs)
    warp = random.sample_uniform(0, 0.07) * (1 - is_rectangle)
    x, y = (axis + warp * random.sample_field(5, 5) for axis in (x, y))
    u, v = rotate_coordinates(x, y, 0.25 * random.sample_normal() * (1 - is_rectangle))
    exponent = random.sample_log_uniform(1.5, 5) + 30 * is_rectangle
    radii = [0.65 - has_limbs * random.sample_uniform(0.1, 0.35) for _ in "uv"]
    silhouettes = (u / radii[0]).abs() ** exponent + (v / radii[1]).abs() ** exponent < 1
    for mean_angle in (-math.pi / 2, math.pi / 2, math.pi / 2, math.pi / 2, 0, math.pi):
        angle = mean_angle + 0.5 * random.sample_normal() + 0.25 * random.sample_normal(2)
        u, v = rotate_coordinates(x - 0.12 * random.sample_normal(), y, angle)
        thickness = random.sample_uniform(0.05, 0.2) * has_limbs * random.sample_bernoulli(0.7)
        overshoot = u - u.clamp(min=0).minimum(random.sample_uniform(0.4, 0.68))
        silhouettes = silhouettes | (overshoot**2 + v**2 < thickness**2)
    return F.avg_pool2d(silhouettes.float(), 2)


def draw_textures(count: int) -> Textures:
    """`count` backdrops of 96x72 pixels, and as many sprites."""
    sizes = [min(CHUNK_SIZE, count - start) for start in range(0, count, CHUNK_SIZE)]
    painters = (_draw_backdrops, _draw_sprite_colors, _draw_sprite_silhouettes)
    return Textures(*(torch.cat([draw(size) for size in sizes]) for draw in painters))
