"""The motion network and its training loop."""

from collections.abc import Callable

import torch
from torch import Tensor

from ..architecture import MOTION
from ..network import ACTIVATION_SCALE, Dense, UNet, quantized_relu, to_channels_last
from ..optimizer import Optimizer, compute_schedule
from .background_model import BackgroundModel
from .clips import FRAME_COUNT, Clips
from .features import FEATURE_COUNT
from .loss import compute_loss, label_objects
from .replay import ReplayBuffer
from .textures import Textures

BATCH_SIZE = 32
CLIP_BATCH_SIZE = 32
BUFFER_CAPACITY = 20_000
REUSE_COUNT = 10
REPORT_COUNT = 20
# The core runs the network on a window around what has changed. Sizes are in blocks.
WINDOW_SIZES = ((24, 32), (8, 16), (24, 32), (12, 32), (24, 32), (16, 16), (24, 32), (8, 32))


class FeatureStem(Dense):
    """Reads each block's features, which are signed bytes like any activation."""

    def forward(self, x: Tensor) -> Tensor:
        return quantized_relu(super().forward(to_channels_last(x * ACTIVATION_SCALE)))


def create_network() -> UNet:
    """Its map is each cell's foreground logit, and its global logit is that of a scene cut."""
    stem = FeatureStem(FEATURE_COUNT, MOTION.levels[0].channels)
    network = UNet(stem, MOTION.levels, MOTION.stem.stride)
    network.to(memory_format=torch.channels_last)
    return network


@torch.no_grad()
def _simulate_clips(network: UNet, textures: Textures, buffer: ReplayBuffer) -> None:
    """Runs the background model and `network` on new clips, and stores each frame."""
    clips = Clips(textures, CLIP_BATCH_SIZE)
    model = BackgroundModel(clips)
    for index in range(FRAME_COUNT):
        time = torch.full_like(clips.pace, index)
        frame, is_cut = clips.render(time), clips.is_cut(time)
        features = model.compare(frame.rgb)
        buffer.add(features, label_objects(frame, model.background, clips.sensor.noise), is_cut)
        model.learn(frame.rgb, network(features)[0])
        model.restart(frame.rgb, is_cut)


def _crop_window(features: Tensor, labels: Tensor, size: tuple[int, int]) -> tuple[Tensor, Tensor]:
    """A random window of a batch. `labels` has 2x2 cells for each block of `features`."""
    for axis, length in enumerate(size, 2):
        start = int(torch.randint(features.shape[axis] - length + 1, ()))
        features = features.narrow(axis, start, length)
        labels = labels.narrow(axis, 2 * start, 2 * length)
    return features, labels


def fit(network: UNet, textures: Textures, step_count: int, report: Callable[[str], None]) -> None:
    """Trains in place. Rendering a frame costs more than a step on it, so each is used again."""
    optimizer, buffer, loss_sum = Optimizer(network), ReplayBuffer(BUFFER_CAPACITY), 0.0
    simulation_interval = REUSE_COUNT * CLIP_BATCH_SIZE * FRAME_COUNT // BATCH_SIZE
    report_interval = max(step_count // REPORT_COUNT, 1)
    for step in range(1, step_count + 1):
        if (step - 1) % simulation_interval == 0:
            _simulate_clips(network.eval(), textures, buffer)
            network.train()
        features, labels, is_cut = buffer.sample(BATCH_SIZE)
        features, labels = _crop_window(features, labels, WINDOW_SIZES[step % len(WINDOW_SIZES)])
        logits, cut_logits = network(features)
        loss = compute_loss(logits, cut_logits, labels, is_cut)
        optimizer.set_learning_rate(compute_schedule(step, step_count))
        optimizer.minimize(loss)
        loss_sum += loss.item()
        if step % report_interval == 0:
            report(f"step {step}: loss {loss_sum / report_interval:.4f}")
            loss_sum = 0.0
