"""Derivatives that are partly cut, or that really are 0."""

import torch
from torch import Tensor
from torch.func import grad, hessian, jacfwd, jacrev, jvp, vmap


def straight_through(x: Tensor) -> Tensor:
    return (x + (x.round() - x).detach()).square().sum()


def through_a_buffer(x: Tensor) -> Tensor:
    buffer = torch.zeros(2, 2)
    row = buffer[0]
    buffer.t()[:, 0] = x
    return (row * x.sign()).sum()


x = torch.tensor([0.3, -1.2])
print(grad(straight_through)(x), grad(through_a_buffer)(x), jacfwd(through_a_buffer)(x))
print(grad(lambda x: x[x.argmax()] * x.sum().item())(x))
print(hessian(lambda x: (3 * x).sum())(x), hessian(lambda x: x.relu().sum())(x))
print(jacrev(jacrev(lambda x: x.abs().sum()))(x), jacfwd(jacfwd(lambda x: 2 * x))(x))
print(grad(grad(lambda x: 2 * x))(x[0]), jvp(grad(torch.sum), (x,), (x,)))
print(jvp(lambda a, b: (a * b, torch.ones(2)), (x, x), (x, x)))
print(jacfwd(lambda a, b: vmap(torch.mul)(a, b.floor() + b), argnums=(0, 1))(x, x))
