"""The optimizer and the learning-rate schedule that both networks are trained with."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

MUON_LEARNING_RATE = 0.012
MUON_WEIGHT_DECAY = 0.03
ADAM_LEARNING_RATE = 0.004
WARM_UP_STEPS = 100


def compute_schedule(step: int, step_count: int) -> float:
    """A linear warm-up, a plateau, and a linear decay over the last four fifths."""
    return min(step / WARM_UP_STEPS, 1.0, (1 - (step - 1) / step_count) / 0.8)


class Muon:
    """Momentum whose update is made orthogonal (Jordan et al., 2024)."""

    def __init__(self, matrices: Iterable[nn.Parameter]) -> None:
        # Matrices of one shape are stacked, which saves most of the time.
        self.groups: dict[torch.Size, list[nn.Parameter]] = {}
        for matrix in matrices:
            self.groups.setdefault(matrix.shape, []).append(matrix)
        self.momenta = {
            shape: torch.zeros(len(group), *shape) for shape, group in self.groups.items()
        }

    @torch.no_grad()
    def step(self, rate: Tensor) -> None:
        for shape, matrices in self.groups.items():
            gradient = torch.stack([matrix.grad for matrix in matrices if matrix.grad is not None])
            momentum = self.momenta[shape].lerp_(gradient, 0.05)
            updates = _orthogonalize(gradient.lerp(momentum, 0.95).flatten(2)).reshape_as(gradient)
            updates = rate * (updates + MUON_WEIGHT_DECAY * torch.stack([*matrices]))
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.sub_(update)


def _orthogonalize(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalize(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = matrices @ matrices.mT
        factor = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrices = torch.baddbmm(matrices, factor, matrices, beta=3.4445)
    return matrices


class Optimizer:
    """Muon for the matrices that a normalization follows, and AdamW for all other parameters.

    The learning rates are tensors, so that a captured CUDA graph sees them change.
    """

    def __init__(self, network: nn.Module) -> None:
        self.network = network
        named = {name: value for name, value in network.named_parameters() if value.requires_grad}
        matrices = [name for name in named if name.replace("conv.weight", "norm.weight") in named]
        self.muon = Muon([named.pop(name) for name in matrices if name.endswith("conv.weight")])
        # Decay would shrink the normalizations' gains, and with them the activations' precision.
        groups: list[dict[str, Any]] = [
            {"params": [value for value in named.values() if value.dim() > 1]},
            {"params": [value for value in named.values() if value.dim() == 1], "weight_decay": 0},
        ]
        self.muon_rate, self.adam_rate = torch.zeros(()), torch.zeros(())
        self.adam = torch.optim.AdamW(
            groups, self.adam_rate, (0.9, 0.99), fused=True, capturable=self.adam_rate.is_cuda
        )

    def set_learning_rate(self, factor: float) -> None:
        """`factor` scales both optimizers' base rates."""
        self.muon_rate.fill_(MUON_LEARNING_RATE * factor)
        self.adam_rate.fill_(ADAM_LEARNING_RATE * factor)

    def minimize(self, loss: Tensor) -> None:
        """Takes one step against the gradient of `loss`."""
        self.network.zero_grad()
        torch.autograd.backward(loss)
        self.muon.step(self.muon_rate)
        self.adam.step()
