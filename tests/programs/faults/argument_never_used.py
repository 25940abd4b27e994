"""argnums names the wrong argument."""

import torch
from torch import Tensor
from torch.func import grad


def loss(w: Tensor, unused: Tensor) -> Tensor:
    return (w + torch.ones_like(unused)).square().sum()


print(grad(loss, argnums=1)(torch.ones(2), torch.ones(2)))  # blame: zero-gradient
