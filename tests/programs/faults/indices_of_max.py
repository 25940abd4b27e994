"""Only the indices are used, by way of a buffer."""

import torch
from torch import Tensor
from torch.func import vjp


def f(x: Tensor) -> tuple[Tensor, Tensor]:
    best, where = x.max(0)  # blame: zero-gradient
    out = torch.zeros(2)
    out[0] = where
    return out * 2, best


out, pull, _ = vjp(f, torch.tensor([1.0, 3.0]), has_aux=True)
print(pull(out))
