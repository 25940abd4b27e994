"""Derivative of sin(x)/x on a grid that contains zero."""
import torch
from torch.func import grad, vmap


def sinc(x):
    at_origin = x == 0
    divisor = torch.where(at_origin, torch.ones_like(x), x)
    return torch.where(at_origin, torch.ones_like(x), torch.sin(divisor) / divisor)


grid = torch.tensor([-2.0, -1.0, 0.0, 1.0, 2.0])
print(vmap(sinc)(grid))
print(vmap(grad(sinc))(grid))
