"""Remembers a score in a global."""
import torch
from torch.func import vmap

best = None


def f(x):
    global best
    s = x.sum()
    best = s  # blame: escaped-tensor
    return s * 2


vmap(f)(torch.randn(4, 3))
print(best * 2)
