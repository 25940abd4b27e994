"""generate_vmap_rule batches a Function's forward and its deliberately scaled backward."""
import torch
from torch.func import grad, jacrev, vmap


class DampedProjection(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(m, x):
        return torch.tanh(m @ x)

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(*inputs, output)

    @staticmethod
    def backward(ctx, g):
        m, x, y = ctx.saved_tensors
        inner = g * (1 - y * y)
        return torch.outer(inner, x), -0.5 * (m.T @ inner)


def loss(m, x):
    return (DampedProjection.apply(m, x) ** 2).sum()


m = torch.tensor([[0.5, -0.3, 0.1], [0.2, 0.4, -0.6]])
xs = torch.linspace(-1, 2, 6).reshape(3, 2)
ms = torch.stack([m, m.flip(0) * 2])
over_inputs = vmap(loss, in_dims=(None, 1))

print("forward", vmap(DampedProjection.apply, in_dims=(None, 1))(m, xs).tolist())
print("grid", vmap(over_inputs, in_dims=(0, None))(ms, xs).tolist())
print(
    "vmap of grad", [g.tolist() for g in vmap(grad(loss, argnums=(0, 1)), in_dims=(None, 1))(m, xs)]
)
print(
    "grad of vmap",
    [g.tolist() for g in grad(lambda m, x: over_inputs(m, x).sum(), argnums=(0, 1))(m, xs)],
)
print("vmap grad vmap", vmap(grad(lambda m: over_inputs(m, xs).sum()))(ms).tolist())
print("jacobians", vmap(jacrev(DampedProjection.apply, argnums=1), in_dims=(0, 1))(ms, xs).tolist())

leaf = xs.clone().requires_grad_()
over_inputs(m, leaf).sum().backward()
print("backward through vmap", leaf.grad.tolist())
