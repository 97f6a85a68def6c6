"""What a detector returns. Coordinates are in pixels, from the frame's top left corner."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native


class Rect(NamedTuple):
    """A box. OpenCV's functions take it as a rectangle."""

    x: int
    y: int
    width: int
    height: int

    @property
    def slices(self) -> tuple[slice, slice]:
        """The rows and columns of the box: `image[rect.slices]` is the crop."""
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)


class Object(NamedTuple):
    """A salient or moving object."""

    x: int
    y: int
    width: int
    height: int
    centroid: tuple[int, int]
    area: int
    """In pixels: at most that of the box."""
    degrees: int
    """The angle of the major axis, clockwise from the x axis, from -90 to 90."""
    score: int
    """The map's strength times this object's ratio of the total saliency, from 0 to 255."""
    id: int
    """In video, a number from 1 up that lasts while the object does. In a still image, 0."""
    moved: bool
    """Whether it is or was in motion against the scene."""
    arrived: bool
    """Whether this is the first frame in which it has `moved`."""

    @property
    def bounds(self) -> Rect:
        """The bounding box."""
        return Rect(self.x, self.y, self.width, self.height)


@dataclass(slots=True)
class Report:
    """One frame's results. They stay valid after the next frame is processed."""

    objects: list[Object]
    """At most 8: those that moved, and then the most salient."""
    departed: list[int]
    """The ids that ended in this frame, of objects that had arrived."""
    cut: bool
    """Whether this frame is the first of a scene in a video."""
    scored: bool
    """Whether the scorer ran. In video it skips idle frames."""
    _map: _native.Map = field(repr=False, compare=False)

    @property
    def strength(self) -> int:
        """The confidence that there is a subject, from 0 to 255. From 128 there is one."""
        return self._map.strength

    @property
    def cells(self) -> NDArray[np.uint8]:
        """The saliency of each grid cell, as (rows, columns): the firmware's map."""
        return self._map.get_cells()

    def compute_map(self) -> NDArray[np.uint8]:
        """Returns the saliency of each pixel, as (height, width). It is 0 outside any window."""
        return self._map.upscale()

    def find_crop(
        self,
        aspect: tuple[int, int],
        *,
        alignment: int = 1,
        keep: tuple[int, int, int, int] | None = None,
    ) -> Rect:
        """Returns the largest window of `aspect`, (width, height), placed on the subject.

        Its corner and size are multiples of `alignment`. The box `keep` stays inside it.
        """
        return Rect(*self._map.find_crop(aspect, alignment, keep))

    def compute_zone_weights(self, zones: tuple[int, int], bits: int = 8) -> NDArray[np.uint16]:
        """Returns metering weights of `bits` bits for `zones`, (columns, rows)."""
        return self._map.compute_zone_weights(zones, bits)


def make_report(fields: "_native._Report") -> Report:
    objects, departed, cut, scored, saliency = fields
    return Report(
        [Object._make(item[0] + item[1:]) for item in objects], departed, cut, scored, saliency
    )
