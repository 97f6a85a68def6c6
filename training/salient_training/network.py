"""The network that an `Architecture` describes. `core/src/nn` runs the same layers."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from . import color_features
from .architecture import POSITION_FEATURE, Architecture, ConvShape, Level

# An activation is an int8 in sixteenths. Training rounds and clamps alike, so that the network
# learns to use that range, and needs no calibration.
ACTIVATION_SCALE = 1 / 16
MAX_ACTIVATION = 127 * ACTIVATION_SCALE
INITIAL_STD = 2.0  # of the activations; far above ACTIVATION_SCALE
REFINER_INPUT_CHANNELS = 3  # the prior and two log-likelihood ratios
POINTWISE = ConvShape(1, 1)


class Output(NamedTuple):
    """Logits."""

    map: Tensor
    prior: Tensor
    presence: Tensor


def quantized_relu(x: Tensor) -> Tensor:
    x = F.hardtanh(x, 0.0, MAX_ACTIVATION)
    # Straight-through estimator: the gradient ignores the rounding.
    x.detach().div_(ACTIVATION_SCALE).round_().mul_(ACTIVATION_SCALE)
    return x


class Dense(nn.Module):
    """A convolution over all channels. The weights file folds any normalization into it."""

    def __init__(self, inputs: int, outputs: int, shape: ConvShape = POINTWISE, norm: bool = True):
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, *shape, shape.padding, bias=not norm)
        self.norm = nn.BatchNorm2d(outputs, momentum=0.02) if norm else None
        if self.norm:
            nn.init.constant_(self.norm.weight, INITIAL_STD)

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = self.norm(self.conv(x)) if self.norm else self.conv(x)
        return result


class Stem(Dense):
    """The first convolution, with the radial distance as an optional input."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(3, architecture.levels[0].channels, architecture.stem)
        self.position = nn.Parameter(torch.zeros(architecture.levels[0].channels, 1, 1))
        self.position.requires_grad = bool(architecture.auxiliary_features & POSITION_FEATURE)

    def forward(self, x: Tensor) -> Tensor:
        assert self.norm
        x = self.conv(x)
        position = 4 * color_features.compute_radial_distance(*x.shape[2:]) * self.position
        return quantized_relu(self.norm(x + position))


class Block(nn.Module):
    """Depthwise 3x3, then pointwise. It has either stride 2 or a residual connection."""

    def __init__(self, inputs: int, outputs: int, downsamples: bool = False) -> None:
        super().__init__()
        self.downsamples = downsamples
        self.depthwise = nn.Conv2d(inputs, inputs, 3, 1 + downsamples, 1, groups=inputs, bias=False)
        self.pointwise = Dense(inputs, outputs)
        if self.pointwise.norm and not downsamples:
            nn.init.constant_(self.pointwise.norm.weight, INITIAL_STD / 2.5)

    def forward(self, x: Tensor) -> Tensor:
        y = self.pointwise(self.depthwise(x))
        return quantized_relu(y if self.downsamples else x + y)


def _make_blocks(channels: int, count: int) -> nn.Sequential:
    return nn.Sequential(*(Block(channels, channels) for _ in range(count)))


class UNet(nn.Module):
    """Predicts a map of logits, `upscale_factor` times the stem's size, and one global logit."""

    def __init__(self, stem: nn.Module, levels: tuple[Level, ...], upscale_factor: int) -> None:
        super().__init__()
        widths = [level.channels for level in levels]
        self.levels, self.upscale_factor = levels, upscale_factor
        self.stem = stem
        self.down = nn.ModuleList(_make_blocks(level.channels, level.down) for level in levels)
        self.halve = nn.ModuleList(Block(fine, coarse, True) for fine, coarse in pairwise(widths))
        self.context = Dense(widths[-1], widths[-1])
        self.presence = Dense(widths[-1], 1, norm=False)
        self.narrow = nn.ModuleList(Dense(coarse, fine) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(_make_blocks(level.channels, level.up) for level in levels)
        self.prior = Dense(widths[0], self.upscale_factor**2, norm=False)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        levels = [self.down[0](self.stem(image))]
        for depth, halve in enumerate(self.halve):
            levels.append(self.down[depth + 1](halve(levels[-1])))
        context = quantized_relu(self.context(levels[-1].mean((2, 3), keepdim=True)))
        x = self.up[-1](quantized_relu(levels.pop() + context))
        for depth in reversed(range(len(levels))):
            coarse = F.interpolate(self.narrow[depth](x), scale_factor=2.0)
            x = self.up[depth](quantized_relu(levels[depth] + coarse))
        return F.pixel_shuffle(self.prior(x), self.upscale_factor), self.presence(context).flatten()

    def named_layers(self) -> Iterator[tuple[str, nn.Module]]:
        """Yields each layer and its name, in the order of the weights file."""
        depths = range(len(self.levels))

        def get_block_names(direction: str, depth: int) -> list[str]:
            count = getattr(self.levels[depth], direction)
            return [f"{direction}.{depth}.{index}" for index in range(count)]

        names = ["stem"]
        for depth in depths:
            names += [f"halve.{depth - 1}"] * (depth > 0) + get_block_names("down", depth)
        names += ["context", "presence"]
        for depth in reversed(depths):
            names += [f"narrow.{depth}"] * (depth < depths[-1]) + get_block_names("up", depth)
        for name in [*names, "prior"]:
            yield name, self.get_submodule(name)


class Network(nn.Module):
    """A U-Net for the prior, and a refiner that combines it with the colour features.

    Attribute names are the keys of saved checkpoints.
    """

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.u_net = UNet(Stem(architecture), architecture.levels, architecture.stem.stride // 2)
        hidden = architecture.refiner_channels
        self.refiner = nn.Sequential(
            *(
                [
                    Dense(REFINER_INPUT_CHANNELS, hidden, architecture.refiner),
                    nn.Hardtanh(0.0, MAX_ACTIVATION),
                ]
                if hidden
                else []
            ),
            Dense(
                hidden or REFINER_INPUT_CHANNELS,
                4,
                POINTWISE if hidden else architecture.refiner,
                norm=False,
            ),
        )
        self.to(memory_format=torch.channels_last)

    def named_layers(self) -> Iterator[tuple[str, nn.Module]]:
        """Yields each layer and its name, in the order of the weights file."""
        yield from self.u_net.named_layers()
        for index, layer in enumerate(self.refiner):
            if isinstance(layer, Dense):
                yield f"refiner.{index}", layer

    def forward(self, rgb: Tensor) -> Output:
        """`rgb` is (batch, 3, height, width), from 0 to 255."""
        rgb = color_features.normalize_contrast(color_features.remove_color_cast(rgb))
        prior, presence = self.u_net(to_channels_last((rgb - 128) / 64))
        prior = F.interpolate(prior.contiguous(), scale_factor=2.0, mode="bilinear")
        clamped_prior = prior.detach().clamp(-MAX_ACTIVATION, MAX_ACTIVATION)
        ratios = color_features.compute_log_likelihood_ratios(
            color_features.quantize(rgb), clamped_prior
        ).clamp(-MAX_ACTIVATION, MAX_ACTIVATION)
        correction = self.refiner(to_channels_last(torch.cat([clamped_prior, ratios], 1)))
        refined = prior.clamp(-MAX_ACTIVATION, MAX_ACTIVATION) + F.pixel_shuffle(correction, 2)
        return Output(refined, prior, presence)


def to_channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last)
