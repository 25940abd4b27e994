"""Lane 0 would fail too, but takes the other branch."""

import torch
from torch import Tensor
from torch.func import vmap


def low(x: Tensor) -> Tensor:
    return x * 2


def high(x: Tensor) -> Tensor:
    return torch.log(x)  # blame: non-finite [2]


rows = torch.tensor([[0.0, 1.0], [2.0, 3.0], [5.0, -1.0]])
print(vmap(lambda x: torch.cond(x.sum() > 2, high, low, (x,)))(rows))
