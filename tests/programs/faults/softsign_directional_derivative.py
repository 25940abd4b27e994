"""Directional derivative of a layer that uses a custom softsign."""
import torch
from torch.func import jvp


class Softsign(torch.autograd.Function):
    @staticmethod
    def forward(x):
        return x / (1 + x.abs())

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_forward(inputs[0])

    @staticmethod
    def jvp(ctx, tangent):
        (x,) = ctx.saved_tensors
        return 1 / (1 + x.abs()) ** 2  # blame: wrong-rule


mixing = torch.tensor([[1.0, 2.0], [-0.5, 1.0]])


def layer(x):
    return Softsign.apply(mixing @ x)


print(jvp(layer, (torch.tensor([0.5, -1.0]),), (torch.tensor([0.2, 0.7]),)))
