"""Halving token ids makes them floats."""
import torch
from torch import nn
from torch.func import vmap

emb = nn.Embedding(5, 2)


def f(t):
    ids = t / 2  # blame: dtype-mismatch
    return emb(ids.floor())


vmap(f)(torch.randint(8, (4, 3)))
