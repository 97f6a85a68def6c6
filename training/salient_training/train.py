"""The training loop of `fused`."""

import math
import random
from collections.abc import Callable

import torch
from torch import Tensor, nn

from .architecture import Architecture
from .loss import compute_loss
from .network import Block, Network
from .optimizer import Optimizer, compute_schedule
from .sampler import Sampler

BATCH_SIZE = 32
REPORT_COUNT = 20


@torch.no_grad()
def add_blocks(network: Network, architecture: Architecture) -> Network:
    """Returns `network` with the additional blocks of `architecture`, near identity."""
    larger = Network(architecture)
    for module in larger.modules():
        if isinstance(module, Block) and module.pointwise.norm:
            module.pointwise.norm.weight.fill_(0.02)
    try:
        larger.load_state_dict(network.state_dict(), strict=False)
    except RuntimeError as error:
        raise ValueError("--model's channel counts differ from those of --start-from") from error
    return larger


@torch.no_grad()
def restore_statistics(network: Network, sampler: Sampler) -> None:
    """Recomputes the batch-norm statistics that a weights file folds into its layers.

    The network's function is unchanged, and is now the same in training mode.
    """

    def set_statistics(norm: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
        assert norm.running_mean is not None and norm.running_var is not None
        variance, mean = torch.var_mean(inputs[0], (0, 2, 3))
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        norm.bias.add_(gain * (mean - norm.running_mean))
        norm.weight.copy_(gain * (variance + norm.eps).sqrt())
        norm.running_mean.copy_(mean)
        norm.running_var.copy_(variance)

    norms = [module for module in network.modules() if isinstance(module, nn.BatchNorm2d)]
    hooks = [norm.register_forward_pre_hook(set_statistics) for norm in norms]
    network.eval()(sampler.sample(256, portrait=False).rgb)
    for hook in hooks:
        hook.remove()


def fit(
    network: Network, sampler: Sampler, steps: int, rate: float, report: Callable[[int], None]
) -> None:
    """Trains in place. `rate` scales the learning rates."""
    optimizer = Optimizer(network)
    network.train()
    for step in range(1, steps + 1):
        optimizer.set_learning_rate(rate * compute_schedule(step, steps))
        batch = sampler.sample(BATCH_SIZE, portrait=random.random() < sampler.portrait_ratio)
        optimizer.minimize(compute_loss(network, batch))
        if step % math.ceil(steps / REPORT_COUNT) == 0 or step == steps:
            report(step)
            network.train()
