"""Joins a scalar to two vectors."""
import torch
from torch.func import vmap


def f(x, t):
    h = x.tanh()
    s = t.sum()  # blame: shape-mismatch
    g = h * 2
    return torch.cat([h, g, s])


vmap(f)(torch.randn(4, 3), torch.randn(4, 2))
