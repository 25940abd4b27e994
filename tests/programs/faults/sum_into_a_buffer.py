"""Saves an allocation with out=."""
import torch
from torch.func import vmap


def f(x):
    buf = torch.empty(3)  # blame: inplace-unbatched
    torch.add(x, 1.0, out=buf)
    return buf


vmap(f)(torch.randn(4, 3))
