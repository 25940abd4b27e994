"""Logs what a helper returned."""
import torch
from torch.func import grad, vmap

log = []


def energy(x):
    return x.square().sum()


def f(x):
    e = energy(x)
    y = e * 2
    log.append(e)  # blame: escaped-tensor
    return y


vmap(grad(f))(torch.randn(4, 3))
print(torch.stack(log).mean())
