"""Hessian-vector product of a logistic loss along a direction in weight space."""
import torch
import torch.nn.functional as F
from torch.func import grad, jvp

xs = torch.linspace(-1.0, 1.0, 6).reshape(3, 2)


def loss(p):
    return F.softplus(xs @ p["weight"] + p["bias"]).mean()


def hvp(p, direction):
    return jvp(grad(loss), (p,), (direction,))[1]


params = {"weight": torch.tensor([0.5, -0.5]), "bias": torch.tensor(0.1)}
direction = {k: torch.ones_like(v) for k, v in params.items() if k != "bias"}  # blame: bad-dims
print(hvp(params, direction))
