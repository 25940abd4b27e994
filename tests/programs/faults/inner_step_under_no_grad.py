"""The learning rate reaches the loss only under no_grad."""

import torch
from torch import Tensor
from torch.func import grad


def outer(rate: Tensor, w: Tensor) -> Tensor:
    g = grad(lambda w: (w ** 2).sum())(w)
    with torch.no_grad():
        w = w - rate * g  # blame: zero-gradient
    return (w ** 2).sum()


print(grad(outer)(torch.tensor(0.1), torch.ones(2)))
