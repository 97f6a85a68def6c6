"""The network architecture that a weights file declares. See `docs/training.md`."""

import struct
from dataclasses import dataclass
from itertools import batched
from typing import NamedTuple

COLOR_FEATURES, POSITION_FEATURE, MOTION_FEATURES = 1, 2, 4
MAX_LEVELS = 5
_LAYOUT = struct.Struct("<7Bb" + "3B" * MAX_LEVELS + "x")
ARCHITECTURE_BYTES = _LAYOUT.size


class Level(NamedTuple):
    """One U-Net resolution: its channel count, and its encoder and decoder block counts."""

    channels: int
    down: int
    up: int


class ConvShape(NamedTuple):
    """A square convolution's kernel size and stride, in cells."""

    kernel_size: int
    stride: int

    @property
    def padding(self) -> int:
        return (self.kernel_size - self.stride + 1) // 2


@dataclass(frozen=True)
class Architecture:
    """`threshold` is the minimum presence logit of a frame with a subject, in sixteenths."""

    view: tuple[int, int]
    stem: ConvShape
    auxiliary_features: int
    levels: tuple[Level, ...]
    refiner_kernel_size: int
    refiner_channels: int
    threshold: int = 0

    @property
    def refiner(self) -> ConvShape:
        return ConvShape(self.refiner_kernel_size, 2)

    def to_bytes(self) -> bytes:
        levels = [*self.levels, *[Level(0, 0, 0)] * (MAX_LEVELS - len(self.levels))]
        refiner = (self.refiner_kernel_size, self.refiner_channels)
        fields = (field for level in levels for field in level)
        return _LAYOUT.pack(
            *self.view, *self.stem, self.auxiliary_features, *refiner, self.threshold, *fields
        )

    @staticmethod
    def from_bytes(data: bytes) -> "Architecture":
        width, height, size, stride, features, *rest = _LAYOUT.unpack(data)
        refiner_size, hidden, threshold, *rest = rest
        levels = tuple(Level(*fields) for fields in batched(rest, 3) if fields[0])
        stem = ConvShape(size, stride)
        return Architecture(
            (width, height), stem, features, levels, refiner_size, hidden, threshold
        )


def _make_levels(*levels: tuple[int, int, int]) -> tuple[Level, ...]:
    return tuple(Level(*level) for level in levels)


FORMAT_1 = Architecture(
    view=(64, 48),
    stem=ConvShape(3, 2),
    auxiliary_features=COLOR_FEATURES | POSITION_FEATURE,
    levels=_make_levels((16, 0, 1), (32, 1, 2), (64, 2, 2), (96, 3, 0)),
    refiner_kernel_size=4,
    refiner_channels=16,
)
MODELS = {
    "small": Architecture(
        view=(64, 48),
        stem=ConvShape(4, 4),
        auxiliary_features=0,
        levels=_make_levels((16, 1, 2), (32, 2, 2), (64, 2, 1)),
        refiner_kernel_size=2,
        refiner_channels=0,
    ),
    "medium": Architecture(
        view=(64, 48),
        stem=ConvShape(3, 2),
        auxiliary_features=POSITION_FEATURE,
        levels=_make_levels((16, 0, 1), (32, 1, 2), (64, 3, 2), (96, 3, 2)),
        refiner_kernel_size=4,
        refiner_channels=16,
    ),
}
# It has no view, since it runs on any grid, and no refiner.
MOTION = Architecture(
    view=(0, 0),
    stem=ConvShape(2, 2),
    auxiliary_features=MOTION_FEATURES,
    levels=_make_levels((16, 0, 1), (32, 1, 1), (32, 2, 0)),
    refiner_kernel_size=0,
    refiner_channels=0,
)
