"""A batch of procedural clips, rendered a frame at a time at the grid's resolution."""

from typing import NamedTuple

import torch
from torch import Tensor

from .distributions import Distributions
from .disturbances import LightChanges, Lighting, Scenery, Sensor
from .objects import Objects
from .textures import Textures

HEIGHT, WIDTH = 48, 64
FRAME_COUNT = 6


class Frame(NamedTuple):
    """`opacities` has a channel for each layer of objects."""

    rgb: Tensor
    opacities: Tensor


class Clips:
    """Frames 0 to `FRAME_COUNT` - 1 are trained on. Negative times are a clip's history."""

    def __init__(self, textures: Textures, count: int) -> None:
        random = self.random = Distributions(count, HEIGHT, WIDTH)
        self.interval = random.sample_log_uniform(0.025, 2)
        # The typical speed in cells a frame. A subject in a burst of photos may be nearly still.
        self.pace = self.interval**0.7 * random.sample_log_uniform(0.7, 16)
        self.scenery = Scenery(random, textures.backdrops, self.pace)
        self.lightings = [Lighting(random) for _ in range(2)]
        self.light_changes = LightChanges(random, self.pace, FRAME_COUNT)
        self.sensor = Sensor(random)
        backdrop = self.scenery.render(random.sample_uniform(0, 1))
        self.objects = Objects(random, textures, backdrop, self.pace, FRAME_COUNT)
        self.cut_time = self._sample_event_time(0.1)
        self.relight_time = self._sample_event_time(0.22)
        self.relight_ratio = (2 * random.sample_uniform(0, 1)).clamp(max=1)

    def is_cut(self, time: Tensor) -> Tensor:
        """A switch to or from infrared is a cut too: each material's brightness changes."""
        was_grey, is_grey = (lighting.saturation == 0 for lighting in self.lightings)
        has_switched = (was_grey != is_grey) & (self.relight_ratio == 1)
        return (time == self.cut_time) | has_switched & (time == self.relight_time)

    def _sample_event_time(self, probability: float) -> Tensor:
        """A frame's index, which is past the end with 1 - `probability`."""
        return self.random.sample_uniform(0, FRAME_COUNT / probability).floor()

    def render(
        self, time: Tensor, has_objects: bool = True, is_mirrored: Tensor | None = None
    ) -> Frame:
        """Where `is_mirrored` is 1, the objects are mirrored and as they are in mid-clip."""
        image = self.scenery.render(time)
        # After a cut, a clip shows the scenery of its neighbour in the batch.
        image = torch.where(time < self.cut_time, image, image.roll(1, 0))
        opacities = image[:, :0]
        if has_objects:
            object_time = time if is_mirrored is None else time.where(is_mirrored == 0, 2)
            image, opacities = self.objects.draw_onto(image, object_time, is_mirrored)
        image = self.light_changes.apply_to(image, time)
        earlier, later = self.lightings
        ratio = self.relight_ratio * (time >= self.relight_time)
        image = self.scenery.blur(earlier.apply_to(image).lerp(later.apply_to(image), ratio))
        saturation = earlier.saturation.lerp(later.saturation, ratio)
        return Frame(self.sensor.capture(image, saturation), opacities)
