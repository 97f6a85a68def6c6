"""Stores rendered frames, so that training can use each several times."""

import torch
from torch import Tensor


class ReplayBuffer:
    """A ring of the newest `capacity` examples, as signed bytes."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self.added_count = capacity, 0
        self.fields: list[Tensor] = []

    def add(self, features: Tensor, labels: Tensor, is_cut: Tensor) -> None:
        values = [features.permute(0, 2, 3, 1), (127 * labels).round(), is_cut]
        self.fields = self.fields or [
            torch.empty(self.capacity, *value.shape[1:], dtype=torch.int8) for value in values
        ]
        indices = (self.added_count + torch.arange(len(labels))) % self.capacity
        for field, value in zip(self.fields, values, strict=True):
            field[indices] = value.char()
        self.added_count += len(labels)

    def sample(self, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """The features, the labels and the cut flags of `count` random examples."""
        indices = torch.randint(min(self.added_count, self.capacity), (count,))
        features, labels, is_cut = (field[indices].float() for field in self.fields)
        return features.permute(0, 3, 1, 2), labels / 127, is_cut
