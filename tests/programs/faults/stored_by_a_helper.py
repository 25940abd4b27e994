"""A helper does the logging."""
import torch
from torch.func import vmap

history = []


def remember(value):
    history.append(value)  # blame: escaped-tensor


def f(x):
    h = x.sin()
    remember(h)
    return h.sum()


vmap(f)(torch.randn(4, 3))
print(history[0].sum())
