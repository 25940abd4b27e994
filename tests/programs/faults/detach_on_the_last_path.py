"""Of two cuts, the later takes the last path."""

import torch
from torch import Tensor
from torch.func import grad


def loss(x: Tensor) -> Tensor:
    scale = x.detach().abs().max()
    hidden = torch.tanh(x / scale)
    print(hidden.sum().item())
    return hidden.detach().square().sum()  # blame: zero-gradient


print(grad(loss)(torch.tensor([1.0, 2.0])))
