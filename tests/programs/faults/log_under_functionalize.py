"""Writes become copies."""

import torch
from torch import Tensor
from torch.func import functionalize, vmap


def f(x: Tensor) -> Tensor:
    y = x.clone()
    y[1].log_()  # blame: non-finite [1]
    y.mul_(2)
    return y.sum()


print(vmap(functionalize(f))(torch.tensor([[0.0, 1.0], [1.0, 0.0]])))
