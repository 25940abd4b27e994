"""Start-up: the least that anyone would want to record."""
import torch
from torch.func import grad, vmap


def f(x):
    return torch.sin(x).sum()


print("checksum", vmap(grad(f))(torch.ones(4, 3)).sum().item())
