import torch
from torch.func import grad, vmap


def f(x):
    return torch.sin(x).sum()


print(vmap(vmap(grad(f)))(torch.arange(24.0).reshape(2, 3, 4)))
