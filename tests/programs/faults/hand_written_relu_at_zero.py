"""At a kink, either slope is right."""
import torch
from torch.func import grad


class Relu(torch.autograd.Function):
    @staticmethod
    def forward(x):
        return x.clamp(min=0)

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(inputs[0])

    @staticmethod
    def backward(ctx, upstream):
        return upstream * (ctx.saved_tensors[0] >= 0)


print(grad(lambda x: Relu.apply(x).sum())(torch.tensor([0.0, -1.0, 2.0, 0.0])))
