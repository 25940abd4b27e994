"""A hand-written backward is used by every reverse-mode transform and sees which inputs need it."""
import torch
from torch.func import grad, jacrev, jvp, vjp, vmap


class ClippedProduct(torch.autograd.Function):
    @staticmethod
    def forward(a, b):
        return a * b

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(*inputs)

    @staticmethod
    def backward(ctx, g):
        a, b = ctx.saved_tensors
        print("  needs", ctx.needs_input_grad)
        da = (g * b).clamp(-1, 1) if ctx.needs_input_grad[0] else None
        db = (g * a).clamp(-2, 2) if ctx.needs_input_grad[1] else None
        return da, db


def loss(a, b):
    return (ClippedProduct.apply(a, b) ** 2).sum()


a = torch.tensor([0.5, -2.0, 1.0])
b = torch.tensor([0.4, 3.0, -0.6])
print("first", grad(loss)(a, b).tolist())
print("second", grad(loss, argnums=1)(a, b).tolist())
print("both", [g.tolist() for g in grad(loss, argnums=(0, 1))(a, b)])
print("same tensor twice", grad(lambda t: loss(t, t))(a).tolist())
out, pull = vjp(ClippedProduct.apply, a, b)
print("vjp", out.tolist(), [g.tolist() for g in pull(torch.tensor([1.0, 0.1, 4.0]))])
print("jacrev", jacrev(ClippedProduct.apply)(a, b).tolist())

leaf = b.clone().requires_grad_()
loss(a, leaf).backward()
print("backward", leaf.grad.tolist())

for label, thunk in [
    ("vmap", lambda: vmap(loss)(a, b)),
    ("jvp", lambda: jvp(loss, (a, b), (a, b))),
]:
    try:
        thunk()
    except Exception as e:
        print(label, "without a rule", type(e).__name__)
