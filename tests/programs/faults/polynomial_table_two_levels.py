"""Evaluate every polynomial at every point."""
import torch
from torch.func import vmap


def evaluate(coeffs, x):
    total = torch.zeros_like(x)  # blame: inplace-unbatched
    power = torch.ones_like(x)
    for k in range(coeffs.shape[0]):
        total += coeffs[k] * power
        power = power * x
    return total


polynomials = torch.tensor([[1.0, 0.0, 2.0], [0.5, -1.0, 0.0]])
points = torch.linspace(-1.0, 1.0, 5)
table = vmap(vmap(evaluate, in_dims=(None, 0)), in_dims=(0, None))
print(table(polynomials, points))
