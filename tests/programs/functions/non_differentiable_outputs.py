"""Outputs marked non-differentiable carry values but no derivative."""
import torch
from torch.func import grad, jacrev, vjp, vmap


class Peak(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(x):
        top = x.amax()
        return top, (x == top).to(x.dtype), x.mean()

    @staticmethod
    def setup_context(ctx, inputs, output):
        _, mask, average = output
        ctx.mark_non_differentiable(mask, average)
        ctx.save_for_backward(mask)

    @staticmethod
    def backward(ctx, g, g_mask, g_average):
        (mask,) = ctx.saved_tensors
        return g * mask


def loss(x):
    top, mask, average = Peak.apply(x)
    return top**2 * average + (mask * x).sum()


def flags(x):
    outputs = Peak.apply(x)
    print("requires grad", [t.requires_grad for t in outputs])
    return outputs[0]


x = torch.tensor([1.0, 3.0, -0.5, 2.0])
batch = torch.stack([x, -x])
flags(x)
flags(x.clone().requires_grad_())
print("grad of top", grad(flags)(x).tolist())
print("grad", grad(loss)(x).tolist())
print("only the marked output", grad(lambda t: Peak.apply(t)[2] * 5)(x).tolist())
print("vmap", [t.tolist() for t in vmap(Peak.apply)(batch)])
print("vmap of grad", vmap(grad(loss))(batch).tolist())
print("second order", jacrev(grad(loss))(x).tolist())
print(
    "vjp", vjp(Peak.apply, x)[1]((torch.tensor(2.0), torch.ones(4), torch.tensor(9.0)))[0].tolist()
)
