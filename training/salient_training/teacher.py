"""The teacher: a small head on DINOv2's features. Run this module to train the head."""

import argparse
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import AutoModel

from . import dataset
from .loss import compute_map_loss
from .sampler import Sampler

BACKBONE = "facebook/dinov2-small"
HEAD_FILE = Path(__file__).with_name("teacher-head.safetensors")
LAYERS = (8, 12)
TOKEN_GRID_SIZE = 11  # a token is 14 x 14 pixels
IMAGE_SIZE = 14 * TOKEN_GRID_SIZE
MASK_SIZE = 8 * TOKEN_GRID_SIZE
BATCH_SIZE = 32
# The statistics of ImageNet, which DINOv2 was trained with.
_MEAN, _STD = torch.tensor([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]]).view(2, 3, 1, 1)


def _downsample(planes: Tensor) -> Tensor:
    return F.interpolate(planes, MASK_SIZE, mode="bilinear", antialias=True)


class Backbone:
    """DINOv2, frozen. The first use downloads it."""

    def __init__(self) -> None:
        self.model = AutoModel.from_pretrained(BACKBONE, dtype=torch.float32).eval()

    @torch.no_grad()
    def extract_features(self, rgb: Tensor) -> Tensor:
        """`rgb` is (batch, 3, PICTURE_SIDE, PICTURE_SIDE), from 0 to 255."""
        states = self.model((rgb - _MEAN) / _STD, output_hidden_states=True).hidden_states
        tokens = [F.layer_norm(states[layer][:, 1:], states[layer].shape[2:]) for layer in LAYERS]
        return (
            torch.cat(tokens, 2).view(len(rgb), TOKEN_GRID_SIZE, TOKEN_GRID_SIZE, -1).movedim(3, 1)
        )


class Head(nn.Module):
    """Segments from DINOv2's features, with a skip connection from RGB for edges."""

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Conv2d(384 * len(LAYERS), 96, 1)
        self.spatial = nn.Conv2d(96, 96, 3, padding=1)
        self.context = nn.Conv2d(96, 96, 1)
        self.upsample = nn.Sequential(nn.Conv2d(96, 256, 1), nn.PixelShuffle(4))
        self.edges = nn.Conv2d(3, 16, 4, 2, 1)
        self.output = nn.Sequential(
            *(nn.GELU(), nn.Conv2d(16, 16, 3, padding=1)),
            *(nn.GELU(), nn.Conv2d(16, 4, 3, padding=1), nn.PixelShuffle(2)),
        )

    def forward(self, features: Tensor, rgb: Tensor) -> Tensor:
        x = F.gelu(self.project(F.dropout(features, 0.1, self.training)))
        x = x + F.gelu(self.spatial(x) + self.context(x.mean((2, 3), keepdim=True)))
        logits: Tensor = self.output(self.upsample(x) + self.edges(_downsample(rgb) / 64 - 2))
        return logits


class Teacher:
    """The labelling model: more accurate than any that fits a microcontroller."""

    def __init__(self) -> None:
        self.backbone, self.head = Backbone(), Head().eval()
        self.head.load_state_dict(load_file(HEAD_FILE))

    @torch.no_grad()
    def predict_probabilities(self, rgb: Tensor) -> Tensor:
        """Returns foreground probabilities, averaged over the image and its mirror."""
        both = torch.cat([rgb, rgb.flip(3)])
        unflipped, flipped = self.head(self.backbone.extract_features(both), both).chunk(2)
        return torch.sigmoid((unflipped + flipped.flip(3)) / 2)

    def predict_masks(self, images: list[Image.Image]) -> list[Image.Image]:
        """Returns the probabilities as grayscale images, each of its input's size."""
        squares = np.stack([np.asarray(image.resize((IMAGE_SIZE,) * 2)) for image in images])
        probabilities = self.predict_probabilities(torch.as_tensor(squares).movedim(3, 1).float())
        return [
            Image.fromarray(gray).resize(image.size, Image.Resampling.BILINEAR)
            for gray, image in zip(
                (255 * probabilities[:, 0]).round().byte().numpy(), images, strict=True
            )
        ]


def train_head(examples: list[dataset.Example], steps: int) -> Head:
    """Trains on the same sampler as the small networks, empty scenes included."""
    backbone, head = Backbone(), Head()
    sampler = Sampler([examples], (IMAGE_SIZE, IMAGE_SIZE))
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, steps)
    for step in range(1, steps + 1):
        rgb, mask = sampler.sample(BATCH_SIZE, portrait=step % 4 == 0)
        optimizer.zero_grad()
        loss = compute_map_loss(head(backbone.extract_features(rgb), rgb), _downsample(mask)).mean()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(head.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        if step % 200 == 0:
            print(f"step {step}: loss {loss.item():.4f}", flush=True)
    return head


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m salient_training.teacher", description=__doc__)
    parser.add_argument("--images", type=Path, required=True)
    parser.add_argument("--masks", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=2000)
    options = parser.parse_args()
    torch.manual_seed(0)
    examples = dataset.load(options.images, options.masks)
    del examples[:: dataset.VALIDATION_INTERVAL]
    head = train_head(examples, options.steps)
    save_file({name: value.half() for name, value in head.state_dict().items()}, HEAD_FILE)


if __name__ == "__main__":
    main()
