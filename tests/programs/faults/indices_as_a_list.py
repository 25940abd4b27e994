"""Gathers by a Python list of indices."""
import torch
from torch.func import vmap


def pick(x, idx):
    chosen = idx.tolist()  # blame: data-dependent
    return x[chosen].sum()


vmap(pick)(torch.randn(4, 6), torch.randint(6, (4, 2)))
