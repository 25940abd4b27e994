"""A Python number has no tangent."""

import torch
from torch import Tensor
from torch.func import jvp


def f(x: Tensor) -> Tensor:
    total = float(x.sum())  # blame: zero-gradient
    return torch.ones(2) * total


print(jvp(f, (torch.ones(2),), (torch.ones(2),)))
