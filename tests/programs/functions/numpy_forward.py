"""A Function computes in NumPy, takes and returns non-tensors, and composes with transforms."""
import numpy as np
import torch
from torch._C._functorch import is_functorch_wrapped_tensor
from torch.func import grad, jacrev, vmap

wrapped_in_forward = set()


class RunningTotal(torch.autograd.Function):
    @staticmethod
    def forward(x, direction, scale):
        wrapped_in_forward.add(is_functorch_wrapped_tensor(x))
        values = x.detach().numpy()
        if direction == "down":
            totals = np.cumsum(values[..., ::-1], axis=-1)[..., ::-1]
        else:
            totals = np.cumsum(values, axis=-1)
        return (
            torch.from_numpy(totals.copy()) * scale,
            values.shape[-1],
            "down" if direction == "up" else "up",
        )

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.scale, ctx.opposite = inputs[2], output[2]

    @staticmethod
    def backward(ctx, g, g_length, g_opposite):
        return RunningTotal.apply(g, ctx.opposite, ctx.scale)[0], None, None

    @staticmethod
    def vmap(info, in_dims, x, direction, scale):
        return RunningTotal.apply(x.movedim(in_dims[0], 0), direction, scale), (0, None, None)


def loss(x):
    totals, length, _ = RunningTotal.apply(x, "up", 0.5)
    return (totals**3).sum() / length


x = torch.tensor([1.0, -0.5, 2.0])
columns = torch.stack([x, x + 1], dim=1)
totals, length, opposite = RunningTotal.apply(x, "down", 2.0)
print("plain", totals.tolist(), length, opposite)
print("grad", grad(loss)(x).tolist())
print("vmap", vmap(loss, in_dims=1)(columns).tolist())
print("vmap of grad", vmap(grad(loss), in_dims=1)(columns).tolist())
print("grad of vmap", grad(lambda c: vmap(loss, in_dims=1)(c).sum())(columns).tolist())
print("jacobian", jacrev(lambda t: RunningTotal.apply(t, "up", 0.5)[0])(x).tolist())
print("second order", jacrev(grad(loss))(x).tolist())
print("forward saw wrappers", sorted(wrapped_in_forward))
try:
    vmap(lambda t: torch.from_numpy(t.numpy()))(columns)
except Exception as e:
    print("numpy outside a Function", type(e).__name__)
