"""Per-example gradients through a memory-saving swish activation."""
import torch
from torch.func import grad, vmap


class Swish(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(x):
        return x * torch.sigmoid(x)

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(inputs[0])

    @staticmethod
    def backward(ctx, upstream):
        (x,) = ctx.saved_tensors
        gate = torch.sigmoid(x)
        slope = gate + gate * (1 - gate)
        return upstream * slope  # blame: wrong-rule


def loss(w, x):
    return Swish.apply(w * x).sum()


xs = torch.linspace(-2.0, 3.0, 6).reshape(3, 2)
print(vmap(grad(loss), in_dims=(None, 0))(torch.tensor([0.8, 1.5]), xs))
