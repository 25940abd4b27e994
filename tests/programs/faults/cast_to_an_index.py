"""An index has no tangent."""

import torch
from torch import Tensor
from torch.func import jacfwd, vmap

table = torch.tensor([1.0, 4.0, 9.0])


def f(x: Tensor) -> Tensor:
    scaled = x * 2
    i = scaled.long()  # blame: zero-gradient
    return torch.gather(table, 0, i[None]).sum()


print(vmap(jacfwd(f))(torch.tensor([0.3, 0.6])))
