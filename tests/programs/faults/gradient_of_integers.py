"""Differentiates at a point written without decimal points."""
import torch
from torch.func import grad


def f(x):
    return (x * x).sum()


x = torch.tensor([1, 2, 3])  # blame: dtype-mismatch
grad(f)(x)
