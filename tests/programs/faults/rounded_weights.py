"""A staircase has a derivative, but it is 0."""

import torch
from torch import Tensor
from torch.func import grad


def loss(w: Tensor, x: Tensor) -> Tensor:
    levels = torch.round(w * 4) / 4  # blame: zero-gradient
    return (x @ levels).square().sum()


print(grad(loss)(torch.tensor([0.3, 0.6]), torch.ones(3, 2)))
