"""Samples batches in which subjects are off-centre, small or absent, as a camera sees them."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from . import augmentations, synthetic
from .dataset import MIN_COVERAGE, Example, Planes
from .random_params import sample_bernoulli, sample_uniform

Size = tuple[int, int]

# Of every GROUP_SIZE images, EMPTY_COUNT have no subject, PASTED_COUNT have a downscaled subject
# pasted on an empty scene, and one is synthetic.
GROUP_SIZE, EMPTY_COUNT, PASTED_COUNT = 32, 4, 2


class Batch(NamedTuple):
    """`rgb` runs from 0 to 255, `mask` from 0 to 1."""

    rgb: Tensor
    mask: Tensor


def _stack(planes: list[Planes]) -> Tensor:
    return torch.as_tensor(np.stack(planes)).movedim(3, 1)


def make_batch(examples: list[Example], size: Size) -> Batch:
    """Returns `examples` resized to `size`, without augmentation."""
    planes = _stack([example.planes for example in examples]).float()
    planes = F.interpolate(planes, size[::-1], mode="bicubic", antialias=True).clamp(0, 255)
    return Batch(planes[:, :3].round().contiguous(), planes[:, 3:] / 255)


def _sample_crops(
    planes: Tensor, span: Tensor, max_offset: Tensor, size: Size, padding_mode: str
) -> Tensor:
    """Returns a random crop of each image, possibly mirrored and rotated.

    Its size is about `span` times the image's, and its centre is offset by up to `max_offset`.
    """
    count, (width, height) = len(planes), size
    scale_x, scale_y = (span * sample_uniform(count, 0.85, 1.02) for _ in range(2))
    x, y = (
        sample_uniform(count, -1, 1) * ((1 - length).abs() + max_offset)
        for length in (scale_x, scale_y)
    )
    scale_x = scale_x * (1 - 2 * sample_bernoulli(count, 0.5))
    angle = sample_uniform(count, -0.2, 0.2, 0.2)
    # Four samples a cell.
    u, v = ((torch.arange(2 * length) + 0.5) / length - 1 for length in size)
    u, v = u[:, None], v[:, None, None]
    columns = scale_x * angle.cos() * u + (x - scale_x * angle.sin() * height / width * v)
    rows = scale_y * angle.sin() * width / height * u + (y + scale_y * angle.cos() * v)
    grid = torch.cat([columns, rows], 3)
    return F.avg_pool2d(F.grid_sample(planes, grid, "bilinear", padding_mode, False), 2)


def _get_sampling_weight(example: Example, portrait: bool) -> float:
    """Favours small subjects, which are more common in camera frames than in photos."""
    return (1 if example.is_portrait == portrait else 0.3) / (0.15 + example.coverage)


class Sampler:
    """Samples augmented batches."""

    def __init__(self, datasets: list[list[Example]], view: Size) -> None:
        self.view = view
        usable = [
            [p for p in f if p.coverage > MIN_COVERAGE and not p.is_ambiguous] for f in datasets
        ]
        subjects = [example for directory in usable for example in directory]
        if not subjects:
            raise ValueError("no mask clearly shows a subject")
        self.subjects = _stack([example.planes for example in subjects])
        self.coverages = torch.tensor([example.coverage for example in subjects]).view(-1, 1, 1, 1)
        ratio = sum(example.is_portrait for example in subjects) / len(subjects)
        self.portrait_ratio = min(max(ratio, 0.3), 0.7)
        # A data set's probability is proportional to the square root of its size.
        self.cumulative_weights = [
            torch.tensor(
                [_get_sampling_weight(p, portrait) / len(f) ** 0.5 for f in usable for p in f]
            ).cumsum(0)
            for portrait in (False, True)
        ]
        squares = [p.empty_crop for f in datasets for p in f if p.empty_crop is not None]
        self.scenes = _stack(squares) if squares else None

    def _sample_empty(self, count: int, size: Size) -> Tensor:
        if self.scenes is None:
            return synthetic.generate_empty_scenes(count, *size[::-1])
        planes = self.scenes[torch.randint(len(self.scenes), (count,))].float()
        planes[:, 3] = 0
        return _sample_crops(
            planes, sample_uniform(count, 0.9, 1.05), torch.zeros(()), size, "reflection"
        )

    def _sample_subjects(self, count: int, portrait: bool, size: Size) -> Tensor:
        cumulative_weights = self.cumulative_weights[portrait]
        chosen = torch.searchsorted(cumulative_weights, torch.rand(count) * cumulative_weights[-1])
        # Zooming in moves a small subject off-centre. A large one would fill the frame.
        zoom = sample_uniform(count, 0, 1, 0.35) * (0.1 + 0.25 * (self.coverages[chosen] < 0.15))
        span = 1 - zoom + sample_uniform(count, 0, 0.5, 0.2)
        max_offset = sample_uniform(count, 0, 0.2, 0.2)
        planes = _sample_crops(self.subjects[chosen].float(), span, max_offset, size, "reflection")
        planes[:, 3] /= 255
        return planes

    def sample(self, count: int, portrait: bool) -> Batch:
        """`count` is a multiple of GROUP_SIZE. Empty, synthetic and pasted images come first."""
        width, height = size = self.view[::-1] if portrait else self.view
        groups = count // GROUP_SIZE
        empty, pasted = EMPTY_COUNT * groups, PASTED_COUNT * groups
        scenes = self._sample_empty(empty + pasted, size)
        photos = self._sample_subjects(count - empty - groups, portrait, size)

        shrunk = _sample_crops(
            photos[:pasted], sample_uniform(pasted, 1.3, 2.6), torch.zeros(()), size, "zeros"
        )
        alpha = shrunk[:, 3:]
        photos[:pasted] = scenes[empty:] * (1 - alpha) + torch.cat(
            [shrunk[:, :3] * alpha, alpha], 1
        )

        blank, shapes = (
            make(groups, height, width)
            for make in (synthetic.generate_empty_scenes, synthetic.generate_shapes)
        )
        planes = torch.cat(
            [scenes[:empty], blank.where(sample_bernoulli(groups, 0.5), shapes), photos]
        )
        rgb, aperture = augmentations.augment(planes[:, :3].contiguous())
        return Batch(rgb, planes[:, 3:] * aperture)
