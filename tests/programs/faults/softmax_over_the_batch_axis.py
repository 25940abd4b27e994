"""Counts the batch axis in `dim`."""
import torch
from torch.func import vmap


def f(x):
    return x.softmax(dim=1)  # blame: error


vmap(f)(torch.randn(5, 3))
