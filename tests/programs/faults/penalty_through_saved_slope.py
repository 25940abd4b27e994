"""A gradient penalty, through a backward that uses a slope saved by forward."""
import torch


class Sine(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x.cos())
        return x.sin()

    @staticmethod
    def backward(ctx, upstream):
        return upstream * ctx.saved_tensors[0]  # blame: wrong-rule


weight = torch.tensor([0.7, -1.2], requires_grad=True)
x = torch.tensor([1.0, 0.5], requires_grad=True)
(slope,) = torch.autograd.grad(Sine.apply(weight * x) @ weight, x, create_graph=True)
slope.square().sum().backward()
print(weight.grad)
