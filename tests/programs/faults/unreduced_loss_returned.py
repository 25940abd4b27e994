"""A loss that is reduced only on request."""
import torch
from torch.func import grad


def loss(x, reduce):
    e = x.square()
    if reduce:
        return e.mean()
    return e  # blame: bad-output


grad(loss)(torch.randn(3), False)
