"""A sensor that dropped out leaves a NaN in one row."""

import torch
from torch import Tensor
from torch.func import vmap


def energy(row: Tensor) -> Tensor:
    recent = row[1:].clone()
    centred = recent - 0.5  # blame: non-finite [2]
    return (centred ** 2).sum()


readings = torch.ones(4, 3)
readings[3, 0] = float("nan")
readings[2, 2] = float("nan")
print(vmap(energy)(readings).mean())
