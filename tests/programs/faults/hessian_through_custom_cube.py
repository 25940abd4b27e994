"""Gradient and Hessian of an energy that uses a hand-differentiated cube."""
import torch
from torch.func import grad, hessian


class Cube(torch.autograd.Function):  # blame: missing-rule
    generate_vmap_rule = True

    @staticmethod
    def forward(x):
        return x ** 3

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(inputs[0])

    @staticmethod
    def backward(ctx, upstream):
        (x,) = ctx.saved_tensors
        return 3 * x ** 2 * upstream


def energy(x):
    return Cube.apply(x).sum() + x[0] * x[1]


x = torch.tensor([1.0, 2.0])
print(grad(energy)(x))
print(hessian(energy)(x))
