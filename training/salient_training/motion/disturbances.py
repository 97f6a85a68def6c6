"""Changes of a procedural clip that are not foreground: wind, water, light and overlays."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from .distributions import Distributions, rotate_coordinates, sample_texture

STREAK_COUNT = 4


class OscillatingField:
    """Smooth noise that varies over time, at `frequency` radians a frame."""

    def __init__(
        self, random: Distributions, lattice: tuple[int, int], channels: int, frequency: Tensor
    ) -> None:
        self.components = [random.sample_field(*lattice, channels) for _ in range(3)]
        self.frequency = frequency

    def evaluate(self, time: Tensor) -> Tensor:
        phase, (first, second, third) = self.frequency * time, self.components
        return first * phase.cos() + second * phase.sin() + 0.7 * third * (1.7 * phase).sin()


def _sample_region(random: Distributions, probability: float) -> Tensor:
    """A soft mask over part of the image, which is empty with 1 - `probability`."""
    region = (2.5 * random.sample_field(3, 4) + random.sample_uniform(-2, 1.5)).clamp(0, 1)
    return region * random.sample_bernoulli(probability)


class Scenery:
    """A backdrop with foliage, water, sun flecks, a swaying strand and camera shake."""

    def __init__(self, random: Distributions, backdrops: Tensor, pace: Tensor) -> None:
        self.random = random
        backdrop = backdrops[torch.randint(len(backdrops), (random.count,))]
        mean = backdrop.mean((2, 3), keepdim=True)
        contrast = random.sample_uniform(0.7, 1.3) * (1 - random.sample_optional(0.15, 0.4, 1))
        self.backdrop = ((backdrop - mean) * contrast + mean).clamp(min=0)
        self.span = random.sample_uniform(0.55, 0.98)
        self.center = [random.sample_uniform(-1, 1) * (1 - self.span) for _ in "xy"]
        frequency = (pace.sqrt() * random.sample_log_uniform(0.4, 3)).clamp(max=2.2)
        self.sway = _sample_region(random, 0.4) * random.sample_uniform(0.1, 1.7)
        self.gusts = OscillatingField(random, (10, 13), 2, frequency)
        self.ripple = _sample_region(random, 0.25) * random.sample_uniform(0.02, 0.22)
        self.waves = OscillatingField(random, (44, 20), 1, frequency)
        self.fleck_gain = _sample_region(random, 0.12) * random.sample_uniform(0.2, 1)
        self.flecks = OscillatingField(random, (26, 34), 1, frequency)
        self.shake = random.sample_optional(0.25, 0, 0.5) + random.sample_optional(0.3, 0, 0.06)
        self.defocus = random.sample_optional(0.08, 0, 1)
        self.strand_opacity = random.sample_optional(0.16, 0.2, 0.9)
        x, y = random.get_coordinates()
        self.strand_coordinates = rotate_coordinates(
            x - random.sample_uniform(0, random.width),
            y - random.sample_uniform(0, random.height),
            random.sample_uniform(0, math.pi),
        )
        self.strand_shape = [random.sample_uniform(*span) for span in ((6, 30), (0.3, 1), (0.3, 3))]
        self.strand_bend, self.frequency = 0.03 * random.sample_normal(), frequency

    def render(self, time: Tensor) -> Tensor:
        random = self.random
        offset = self.sway * self.gusts.evaluate(time) + self.shake * random.sample_normal(2)
        x, y = random.get_coordinates()
        x = (2 * (x + offset[:, :1]) / random.width - 1) * self.span + self.center[0]
        y = (2 * (y + offset[:, 1:]) / random.height - 1) * self.span + self.center[1]
        image = sample_texture(self.backdrop, x, y, "reflection")
        flecks = self.fleck_gain * (self.flecks.evaluate(time) - 0.6).clamp(0, 1)
        image = image * (1 + flecks + self.ripple * self.waves.evaluate(time))
        (u, v), (half_length, radius, amplitude) = self.strand_coordinates, self.strand_shape
        taper = (1 - (u / half_length) ** 2).clamp(min=0)
        v = v + self.strand_bend * u**2 + amplitude * taper * (self.frequency * time).sin()
        strand = self.strand_opacity * (1 - v.abs() / (1.8 * radius)).clamp(min=0) * (taper > 0)
        return image + strand * (240 - image)

    def blur(self, image: Tensor) -> Tensor:
        """Focus that hunts from frame to frame."""
        blurred = F.avg_pool2d(image, 3, 1, 1, count_include_pad=False)
        return image.lerp(blurred, self.defocus * self.random.sample_uniform(0, 1))


class Lighting:
    """The light on a scene and the camera's response to it, at one time of day."""

    def __init__(self, random: Distributions) -> None:
        x, y = random.get_coordinates()
        x = x / random.width - random.sample_uniform(0.35, 0.65)
        y = y / random.height - random.sample_uniform(0.4, 0.9)
        is_night = random.sample_bernoulli(0.23)
        falloff = (-is_night * random.sample_uniform(0.5, 7) * (x**2 + y**2)).exp()
        exposure = 1.1 - random.sample_uniform(0, 1) * (0.3 + 0.45 * is_night)
        exposure = exposure + random.sample_optional(0.15, 0, 0.8)
        sunlight = (random.sample_field(7, 9) * random.sample_uniform(0.5, 5)).clamp(-1, 1)
        relief = random.sample_field(30, 40) * random.sample_optional(0.5, 0, 0.12)
        shading = (sunlight * random.sample_optional(0.35, 0, 0.4) + relief).exp()
        self.gain = falloff * exposure * shading * (0.08 * random.sample_normal(3)).exp()
        is_infrared = random.sample_bernoulli(0.06 + 0.65 * is_night)
        self.saturation = (1 - is_infrared) * random.sample_uniform(0.5, 1.3)
        self.spectrum = 1 / 3 + is_infrared * 0.35 * random.sample_normal(3)
        self.spectrum = self.spectrum + (1 - self.spectrum.sum(1, keepdim=True)) / 3
        self.contrast = 0.12 * random.sample_normal()
        self.haze = random.sample_optional(0.3, 0, 25)

    def apply_to(self, image: Tensor) -> Tensor:
        grey = (image * self.spectrum).sum(1, keepdim=True)
        gain = self.gain.mean(1, keepdim=True).lerp(self.gain, (self.saturation > 0).float())
        image = (grey.lerp(image, self.saturation) * gain).clamp(min=0)
        return image * (1 + self.contrast * (image.clamp(max=255) / 128 - 1)) + self.haze


class LightChanges:
    """Exposure steps, clouds, headlights and mains flicker."""

    def __init__(self, random: Distributions, pace: Tensor, length: int) -> None:
        self.random, self.step_time = random, random.sample_uniform(-1, length)
        gradient = random.sample_field(3, 4) * random.sample_optional(0.3, 0, 0.25)
        exposure = random.sample_normal() * random.sample_optional(0.35, 0, 0.45)
        balance = random.sample_normal(3) * random.sample_optional(0.15, 0, 0.12)
        self.step = gradient + exposure + balance
        self.clouds = OscillatingField(random, (4, 5), 1, pace.sqrt().clamp(max=2) / 2)
        self.cloud_depth = random.sample_optional(0.18, -0.6, 0.5)
        self.cloud_sharpness = random.sample_log_uniform(0.7, 7)
        x, y = random.get_coordinates()
        self.beam_coordinates = rotate_coordinates(
            x - random.sample_uniform(0, random.width),
            y - random.sample_uniform(0, random.height),
            0.4 * random.sample_normal(),
        )
        self.beam_radii = random.sample_uniform(6, 25), random.sample_uniform(4, 16)
        self.beam_gain = random.sample_optional(0.1, 0.3, 3.5)
        self.beam_speed = random.sample_uniform(-6, 6)
        self.flicker_depth = random.sample_optional(0.13, 0.03, 0.22)
        axis = y.lerp(x, random.sample_bernoulli(0.2))
        self.flicker_phase = axis * random.sample_uniform(0.15, 0.8)
        self.flicker_frequency = random.sample_uniform(0.1, 3)

    def apply_to(self, image: Tensor, time: Tensor) -> Tensor:
        clouds = (self.clouds.evaluate(time) * self.cloud_sharpness).sigmoid() * self.cloud_depth
        flicker = self.flicker_depth * (self.flicker_phase + self.flicker_frequency * time).sin()
        (u, v), (length, width) = self.beam_coordinates, self.beam_radii
        u = u - self.beam_speed * (time - self.step_time)
        beam = self.beam_gain * (-((u / length) ** 2) - (v / width) ** 2).clamp(min=-20).exp()
        gain = (self.step * (time > self.step_time) + clouds + flicker).exp() * (1 + beam)
        return image * gain / (1 + 0.5 * self.beam_gain)


class Sensor:
    """What is added in front of the lens and behind it: rain, snow, noise and a burnt-in clock."""

    def __init__(self, random: Distributions) -> None:
        self.random = random
        self.noise = random.sample_log_uniform(0.2, 1.5) + random.sample_optional(0.1, 0, 4)
        self.chroma_noise = random.sample_optional(0.7, 0, 1)
        self.rain_opacity = random.sample_optional(0.16, 0.15, 0.65)
        self.rain_angle = 0.3 * random.sample_normal() + random.sample_bernoulli(0.15) * math.pi / 2
        self.snow_density = random.sample_optional(0.05, 0, 0.02)
        x, y = random.get_coordinates()
        margin = random.sample_optional(0.5, 0, 3)
        edge_distance = y.lerp(random.height - y, random.sample_bernoulli(0.5)) - margin
        line_height = random.sample_optional(0.3, 0.8, 3)
        line = (edge_distance + 0.5).clamp(0, 1) * (line_height - edge_distance + 0.5).clamp(0, 1)
        line = line * (line_height > 0)
        start, text_width = random.sample_uniform(-5, 35), random.sample_uniform(18, 60)
        self.text = line * (x > start) * (x < start + text_width)
        self.bar = line * random.sample_bernoulli(0.5)
        last_digit = start + text_width * random.sample_uniform(0.3, 1)
        self.digits = ((x - last_digit).abs() < random.sample_uniform(0.6, 4)).float()
        self.glyphs, self.tick_probability = self._sample_glyphs(), random.sample_uniform(0.1, 1)

    def _sample_glyphs(self) -> Tensor:
        return torch.rand(self.random.count, 1, self.random.height, self.random.width)

    def _sample_rain(self) -> Tensor:
        """The opacity of this frame's streaks."""
        random = self.random
        x, y = random.get_coordinates()
        start = torch.rand(2, random.count, STREAK_COUNT, 1, 1)
        u, v = rotate_coordinates(
            x - random.width * start[0], y - random.height * start[1], self.rain_angle
        )
        radius, half_length = random.sample_uniform(0.3, 0.65), random.sample_uniform(2, 7)
        streaks = (1 - u.abs() / (1.8 * radius)).clamp(min=0) * (half_length - v.abs()).clamp(0, 1)
        return self.rain_opacity * streaks.amax(1, keepdim=True)

    def capture(self, image: Tensor, saturation: Tensor) -> Tensor:
        """Returns whole codes from 0 to 255."""
        luma_like = image[:, :1]
        snow = 0.2 * torch.rand_like(luma_like) * (torch.rand_like(luma_like) < self.snow_density)
        image = image + (self._sample_rain() + snow) * (255 - image)
        ticks = self.digits * self.random.sample_bernoulli(self.tick_probability)
        self.glyphs = self.glyphs.lerp(self._sample_glyphs(), ticks)
        image = image * (1 - self.bar) * (1 - 0.4 * self.text) + 150 * self.text * self.glyphs
        chroma_noise = self.chroma_noise * saturation * torch.randn_like(image)
        image = image + self.noise * (torch.randn_like(luma_like) + chroma_noise)
        return image.clamp(0, 255).round()
