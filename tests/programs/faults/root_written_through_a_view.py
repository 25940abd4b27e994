"""A NaN goes into a buffer through a view, beside one that is overwritten."""

import torch
from torch import Tensor
from torch.func import vmap


def fill(x: Tensor) -> Tensor:
    table = torch.log(x - 10.0).repeat(2, 1)
    table[0] = x
    table[1].copy_(torch.sqrt(x))  # blame: non-finite [1]
    return table.t().sum(0)


print(vmap(fill)(torch.tensor([[1.0, 2.0], [3.0, -4.0]])))
