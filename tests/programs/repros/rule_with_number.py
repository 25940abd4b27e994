"""A wrong backward in a function that also takes a Python number."""
import math

import torch
from torch.func import grad

OFFSET = 0.5


class Scaled(torch.autograd.Function):
    @staticmethod
    def forward(power, x):
        return (x + OFFSET) ** power * math.pi

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.power = inputs[0]
        ctx.save_for_backward(inputs[1])

    @staticmethod
    def backward(ctx, seed):
        return None, seed * ctx.power * ctx.saved_tensors[0]  # blame: wrong-rule


print(grad(lambda x: Scaled.apply(3, x).sum())(torch.tensor([1.0, 2.0])))
