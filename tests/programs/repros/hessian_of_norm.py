"""Hessians with respect to two arguments, one for each row."""
import torch
from torch.func import hessian, vmap


def energy(x, stiffness):
    return stiffness * (x ** 2).sum().sqrt()  # blame: non-finite


print(vmap(hessian(energy, argnums=(0, 1)), in_dims=(0, None))(
    torch.tensor([[1.0, 2.0], [0.0, 0.0]]), torch.tensor(3.0)))
