"""The backward pass runs after the vmap has ended."""

import torch
from torch import Tensor
from torch.func import grad, vmap


def size(x: Tensor) -> Tensor:
    return x.abs().sqrt().sum()  # blame: non-finite [1, 2]


points = torch.ones(2, 3, 4)
points[1, 2, 0] = 0.0
print(grad(lambda xs: vmap(vmap(size))(xs).sum())(points))
