"""The mask hides the class that is the label."""

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.func import vmap


def f(x: Tensor, y: Tensor) -> Tensor:
    z = x.masked_fill(torch.tensor([False, True, False]), -torch.inf)  # blame: non-finite [1]
    return F.cross_entropy(z, y)


print(vmap(f)(torch.ones(2, 3), torch.tensor([0, 1])))
