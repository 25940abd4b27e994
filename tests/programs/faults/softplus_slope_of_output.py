"""A softplus whose backward takes the sigmoid of the output rather than of the input."""
import torch
from torch.func import grad, vmap


class Softplus(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(x):
        return torch.log1p(x.exp())

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(output)

    @staticmethod
    def backward(ctx, upstream):
        return upstream * torch.sigmoid(ctx.saved_tensors[0])  # blame: wrong-rule


xs = torch.tensor([[-1.0, 0.5], [2.0, 0.0]])
print(vmap(grad(lambda x: Softplus.apply(x).sum()))(xs))
