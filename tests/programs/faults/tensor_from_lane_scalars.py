"""Builds a vector from scalars that differ by lane."""
import torch
from torch.func import vmap


def f(x):
    a, b = x[0], x[1]
    return torch.tensor([a * b, a + b])  # blame: data-dependent


vmap(f)(torch.randn(3, 2))
