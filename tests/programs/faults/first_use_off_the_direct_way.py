"""The mean is the first to compute with the bad reading."""

import torch
from torch import Tensor
from torch.func import vmap


def centre(x: Tensor) -> Tensor:
    mean = x.mean()  # blame: non-finite [1]
    return x - mean


print(vmap(centre)(torch.tensor([[1.0, 2.0], [float("-inf"), 3.0]])))
