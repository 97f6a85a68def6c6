"""The tracker's background model, with random learning rates in place of a frame rate.

The network's own output decides where the model learns, so training sees the model's errors.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from .clips import Clips
from .features import compute_features, compute_luma

INITIAL_DEVIATION = 1.5
MAX_DEVIATION = 63
GAIN_BINS_PER_OCTAVE, GAIN_BIN_LIMIT = 16, 64
HISTORY_FRAME_COUNT = 3


def _estimate_gain(frame: Tensor, background: Tensor) -> Tensor:
    """Each channel's gain, over the cells whose luma ratio is the most common one."""
    frame, background = frame[..., 1::4, 1::4], background[..., 1::4, 1::4]
    current, model = compute_luma(frame), compute_luma(background)
    is_valid = (current.minimum(model) >= 8) & (current.maximum(model) <= 244)
    ratio = GAIN_BINS_PER_OCTAVE * (current.clamp(min=1) / model.clamp(min=1)).log2()
    bins = torch.arange(-GAIN_BIN_LIMIT, GAIN_BIN_LIMIT).view(1, -1, 1, 1)
    votes = is_valid & ((ratio.round() - bins).abs() <= 1)
    mode = (votes.sum((2, 3), keepdim=True) * (1 + (bins == 0))).argmax(1, keepdim=True)
    inliers = is_valid & ((ratio.round() - mode + GAIN_BIN_LIMIT).abs() <= 1)
    new, old = ((image * inliers).sum((2, 3), keepdim=True) + 16 for image in (frame, background))
    gain = new / old
    return torch.where((gain - 1).abs().amax(1, keepdim=True) > 0.03, gain, 1)


def _measure_deviation(luma: Tensor, background: Tensor, previous_luma: Tensor) -> Tensor:
    """A difference that does not change from frame to frame is not noise."""
    difference = (luma - compute_luma(background)).abs()
    return difference.minimum(2 * (luma - previous_luma).abs() + 1).clamp(max=MAX_DEVIATION)


class BackgroundModel:
    """Most clips start with a model that has a history, and the rest from their first frame."""

    def __init__(self, clips: Clips) -> None:
        random = clips.random
        self.rate = clips.interval / (clips.interval + random.sample_log_uniform(0.15, 2))
        # A caller that gives no frame interval gets the default.
        self.interval_ms = torch.where(random.sample_bernoulli(0.08) > 0, 33, 1000 * clips.interval)
        self.deviation_rate = random.sample_log_uniform(0.01, 0.12)
        history = [
            clips.render(random.sample_uniform(-60, -2), has_objects=False).rgb
            for _ in range(HISTORY_FRAME_COUNT)
        ]
        mean = torch.stack(history).mean(0)
        last_time = random.sample_uniform(-1, -1)
        last = clips.render(last_time).rgb
        # A ghost is an object that the model learned, and that has moved on.
        ghost_opacity = (2 * random.sample_optional(0.45, 0, 1.6)).clamp(max=1)
        ghost_time = last_time - random.sample_log_uniform(3, 25) / clips.pace
        earlier = clips.render(ghost_time, is_mirrored=random.sample_bernoulli(0.6)).rgb
        self.background = mean.lerp(history[0], self.rate).lerp(earlier, ghost_opacity).round()
        lumas = [compute_luma(image) for image in history]
        deviations = [
            _measure_deviation(luma, mean.lerp(other, self.rate), compute_luma(other))
            for luma, other in zip(lumas, history[1:] + history[:1], strict=True)
        ]
        self.deviation = torch.stack(deviations).mean(0) * random.sample_log_uniform(0.4, 1.3)
        self.deviation = self.deviation + _sample_stale_deviation(clips)
        self.age, self.previous_luma = random.sample_log_uniform(6, 200).floor(), compute_luma(last)
        # Some models never learn, so that their ghosts stay for the whole clip.
        self.is_learning = random.sample_bernoulli(0.55)
        self.restart(last, random.sample_bernoulli(0.25) > 0)

    def restart(self, frame: Tensor, is_restarted: Tensor) -> None:
        self.background = torch.where(is_restarted, frame, self.background)
        self.deviation = torch.where(is_restarted, INITIAL_DEVIATION, self.deviation)
        self.age = torch.where(is_restarted, 1, self.age)

    def compare(self, frame: Tensor) -> Tensor:
        """Matches the model to the frame's exposure, and returns the network's inputs."""
        gain = _estimate_gain(frame, self.background)
        scaled = (self.background * gain).round().clamp(max=255)
        # A value that was clipped may be any brighter.
        was_clipped = (self.background > 244) & (gain != 1)
        self.background = torch.where(was_clipped, scaled.maximum(frame), scaled)
        self.previous_luma = (self.previous_luma * gain[:, 1:2]).round().clamp(max=255)
        deviation_q2 = (4 * self.deviation.clamp(max=MAX_DEVIATION)).round()
        planes = frame, self.background, self.previous_luma, deviation_q2
        return compute_features(*planes, self.age, self.interval_ms)

    def learn(self, frame: Tensor, logits: Tensor) -> None:
        is_background = F.max_pool2d(logits, 3, 1, 1) < 0
        luma, warm_up_rate = compute_luma(frame), 1 / (self.age + 1)
        deviation = _measure_deviation(luma, self.background, self.previous_luma)
        deviation_rate = self.deviation_rate.maximum(warm_up_rate) * (0.1 + 0.9 * is_background)
        self.deviation = self.deviation.lerp(deviation, deviation_rate)
        rate = self.rate.maximum(warm_up_rate) * is_background * self.is_learning
        learned = self.background.lerp(frame, rate)
        self.background = (learned + torch.rand_like(warm_up_rate)).floor().clamp(0, 255)
        self.previous_luma, self.age = luma, self.age + 1


def _sample_stale_deviation(clips: Clips) -> Tensor:
    """What past traffic and past changes of light leave in the deviation."""
    random = clips.random
    traffic = (random.sample_field(5, 6) + random.sample_uniform(-1, 1)).clamp(0, 1)
    return traffic * random.sample_optional(0.3, 0, 1) ** 2 * 6
