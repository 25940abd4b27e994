"""Per-row Hessian of a log-cosh penalty with hand-written derivative rules."""
import torch
from torch.func import hessian, vmap


class LogCosh(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(x):
        return torch.log(torch.cosh(x))

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(inputs[0])
        ctx.save_for_forward(inputs[0])

    @staticmethod
    def backward(ctx, upstream):
        return upstream * torch.tanh(ctx.saved_tensors[0])

    @staticmethod
    def jvp(ctx, tangent):
        return tangent * torch.tanh(ctx.saved_tensors[0])


rows = torch.linspace(-1.5, 1.0, 6).reshape(3, 2)
print(vmap(hessian(lambda x: LogCosh.apply(x).sum()))(rows))
