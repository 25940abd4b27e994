"""Of two writes, only the second touches what was saved."""
import torch
from torch.func import grad


def f(x):
    a = x * 2
    b = a.exp()
    a += 1
    b *= 2  # blame: saved-tensor-modified
    return (a + b).sum()


grad(f)(torch.randn(3))
