"""The vmap inside jacfwd is no lane of the user's."""

import torch
from torch import Tensor
from torch.func import jacfwd, vmap


def radius(point: Tensor) -> Tensor:
    squared = (point * point).sum()
    return torch.sqrt(squared) * point  # blame: non-finite [2]


print(vmap(jacfwd(radius))(torch.tensor([[1.0, 2.0], [3.0, 1.0], [0.0, 0.0]])))
