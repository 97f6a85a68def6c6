"""The foreground of a procedural clip: moving sprites, with their shadows and reflections."""

import torch
from torch import Tensor

from .distributions import Distributions, sample_texture
from .textures import SPRITE_SIZE, Textures

OBJECT_COUNT = 6


def _create_box_filter(width: Tensor) -> Tensor:
    """A matrix that averages `width` neighbouring texels."""
    index = torch.arange(SPRITE_SIZE)
    width = width.clamp(1, 0.6 * SPRITE_SIZE)
    return ((width + 1) / 2 - (index[:, None] - index).abs()).clamp(0, 1) / width


class Objects:
    """Up to `OBJECT_COUNT` for each clip. `pace` is a clip's typical speed, in cells a frame."""

    def __init__(
        self, clip: Distributions, textures: Textures, backdrop: Tensor, pace: Tensor, length: int
    ) -> None:
        # Objects of one clip have similar sizes, and in a crowd they are close together.
        scale = clip.sample_log_uniform(1.1, 17).maximum(clip.sample_optional(0.09, 18, 48))
        density = clip.sample_optional(0.88, 0.1, 1) ** 1.5
        presence = (density * (7 / scale).clamp(max=1)).view(1, -1).repeat(OBJECT_COUNT, 1)
        presence[0] = density.flatten() > 0
        is_present = torch.rand_like(presence) < presence
        # Objects are ordered by layer, and a clip has at most one in each.
        self.layer_sizes = is_present.sum(1).tolist()
        self.layer_indices, self.clip_indices = is_present.nonzero(as_tuple=True)
        random = self.random = Distributions(len(self.clip_indices), clip.height, clip.width)

        def share(value: Tensor) -> Tensor:
            return value[self.clip_indices]

        size = (share(scale) * (0.35 * random.sample_normal()).exp()).clamp(1, 70)
        aspect = (share(clip.sample_uniform(-0.6, 0.45)) + 0.15 * random.sample_normal()).exp()
        self.half_size = torch.cat([size * aspect, size / aspect], 1)

        def sample_position(source: Distributions) -> Tensor:
            limits = (clip.width, clip.height)
            return torch.cat([source.sample_uniform(-1, limit + 1) for limit in limits], 1)

        crowd = share(sample_position(clip)) + 2 * self.half_size * random.sample_normal(2)
        self.position = sample_position(random).lerp(crowd, share(clip.sample_bernoulli(0.3)))
        self.center_time = random.sample_uniform(0, length)
        self.velocity = share(pace) * (size / 5).sqrt() * random.sample_normal(2)
        # Between frames that are far apart, a subject is rarely quite still.
        is_stopping = random.sample_bernoulli(0.3 / (1 + share(pace)))
        self.stop_time = random.sample_uniform(-length, length) + 1000 * (1 - is_stopping)
        self.center_time = self.center_time.minimum(self.stop_time)
        self.gait = (share(pace) * random.sample_optional(0.85, 0.2, 2)).clamp(max=2)
        self.growth = share(pace).clamp(max=3) * random.sample_normal() * 0.015

        index = torch.randint(len(textures.sprite_colors), (2, random.count))
        colors = textures.sprite_colors[index[0]] * random.sample_uniform(0.45, 1.5)
        colors = self._camouflage(colors, share(backdrop), share(clip.sample_bernoulli(0.18)))
        alpha = textures.sprite_silhouettes[index[1]]
        poses = torch.cat([torch.cat([colors * pose, pose], 1) for pose in alpha.split(1, 1)], 1)
        # The filter integrates over a cell, and over the distance moved during the exposure.
        smear = 1 + self.velocity.abs() * random.sample_optional(0.3, 0, 0.3)
        widths = (smear * SPRITE_SIZE / 2 / self.half_size).split(1, 1)
        self.poses = _create_box_filter(widths[1]) @ poses @ _create_box_filter(widths[0])

        # A shadow or a reflection is the sprite, flipped about its feet and sheared.
        is_reflection = clip.sample_bernoulli(0.12)
        length_ratio = clip.sample_uniform(0.15, 0.8) * (1 - 2 * clip.sample_bernoulli(0.5))
        self.shadow_length = share(length_ratio.lerp(clip.sample_uniform(0.5, 1), is_reflection))
        self.shadow_shear = share(clip.sample_uniform(-3, 3) * (1 - is_reflection))
        self.shadow_depth = share(clip.sample_optional(0.6, 0.1, 0.65) * (1 - is_reflection))
        self.reflectance = share(clip.sample_uniform(0.05, 0.25) * is_reflection)
        # Some sprites are only shade, cast by something out of view.
        is_first = (self.layer_indices == 0).view(-1, 1, 1, 1)
        self.shade_depth = is_first * random.sample_optional(0.2 * (size > 3), 0.2, 0.55)

    def _camouflage(self, colors: Tensor, backdrop: Tensor, is_camouflaged: Tensor) -> Tensor:
        """Moves `colors` toward the backdrop's colour at each object's position."""
        random = self.random
        x, y = self.position.split(1, 1)
        local = sample_texture(
            backdrop, 2 * x / random.width - 1, 2 * y / random.height - 1, "border"
        )
        tint = (0.3 * random.sample_normal() + 0.05 * random.sample_normal(3)).exp()
        pattern = ((colors + 8) / (colors + 8).mean((2, 3), keepdim=True)).mean(1, keepdim=True)
        return colors.lerp(local * tint * pattern ** random.sample_uniform(0, 1), is_camouflaged)

    def draw_onto(
        self, image: Tensor, time: Tensor, is_mirrored: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Returns the image, and each layer's opacity as a channel."""
        time = time[self.clip_indices].minimum(self.stop_time) - self.center_time
        center = self.position + self.velocity * time
        half_size = self.half_size * (self.growth * time).clamp(-1, 1).exp()
        half_width, half_height = half_size.split(1, 1)
        first_pose, second_pose = self.poses.split(4, 1)
        sprite = first_pose.lerp(second_pose, (0.5 + (self.gait * time).sin()).clamp(0, 1))
        x, y = self.random.get_coordinates()
        if is_mirrored is not None:
            x = x.lerp(self.random.width - x, is_mirrored[self.clip_indices])
        x, y = x - center[:, :1], y - center[:, 1:]

        def render(u: Tensor, v: Tensor) -> Tensor:
            return sample_texture(sprite, u / half_width, v / half_height, "zeros")

        def composite(colors: Tensor, opacity: Tensor) -> None:
            parts = (self.clip_indices, colors, opacity)
            layers = zip(*(part.split(self.layer_sizes) for part in parts), strict=True)
            for indices, layer_colors, layer_opacity in layers:
                image[indices] = image[indices] * (1 - layer_opacity) + layer_colors

        image, below = image.clone(), y - 0.65 * half_height
        cast = render(
            x + self.shadow_shear * below, 0.65 * half_height - below / self.shadow_length
        )
        composite(
            self.reflectance * cast[:, :3], (self.shadow_depth + self.reflectance) * cast[:, 3:]
        )
        body, is_solid = render(x, y), self.shade_depth == 0
        composite(body[:, :3] * is_solid, body[:, 3:] * (is_solid + self.shade_depth))
        opacities = torch.zeros(len(image), OBJECT_COUNT, *image.shape[2:])
        opacities[self.clip_indices, self.layer_indices] = (body[:, 3:] * is_solid)[:, 0]
        return image, opacities
