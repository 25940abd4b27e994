"""Gradient of a domain-confusion loss through a gradient reversal layer."""
import torch
from torch.func import grad


class Reverse(torch.autograd.Function):  # blame: missing-rule
    @staticmethod
    def forward(ctx, x, strength):
        ctx.strength = strength
        return x.clone()

    @staticmethod
    def backward(ctx, upstream):
        return -ctx.strength * upstream, None


def confusion(w, x):
    features = Reverse.apply(torch.tanh(w * x), 0.5)
    return torch.sigmoid(features.sum())


print(grad(confusion)(torch.tensor([0.2, -0.4]), torch.tensor([1.0, 2.0])))
