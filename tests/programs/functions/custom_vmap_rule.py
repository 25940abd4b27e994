"""A vmap staticmethod receives batch facts and decides where each output's batch lives."""
import torch
from torch.func import grad, vmap


class Weighted(torch.autograd.Function):
    @staticmethod
    def forward(x, w, shift):
        return x * w + shift, w * 2

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(inputs[0], inputs[1])

    @staticmethod
    def backward(ctx, g, g_doubled):
        x, w = ctx.saved_tensors
        return g * w, (g * x).sum_to_size(w.shape) + 2 * g_doubled, None

    @staticmethod
    def vmap(info, in_dims, x, w, shift):
        print("  rule", info.batch_size, info.randomness, in_dims, tuple(x.shape), tuple(w.shape))
        x_dim, w_dim, _ = in_dims
        x = x.expand(info.batch_size, *x.shape) if x_dim is None else x.movedim(x_dim, 0)
        if w_dim is not None:
            w = w.movedim(w_dim, 0)
        y, doubled = Weighted.apply(x, w, shift)
        return (y.movedim(0, -1), doubled), (y.dim() - 1, None if w_dim is None else 0)


def run(x, w):
    return Weighted.apply(x, w, 0.5)


def loss(x, w):
    y, doubled = run(x, w)
    return (y**2).sum() + doubled.sum()


xs = torch.arange(6.0).reshape(3, 2)
w = torch.tensor([2.0, -1.0])
print("x mapped", [t.tolist() for t in vmap(run, in_dims=(0, None))(xs, w)])
print(
    "second left unbatched",
    vmap(run, in_dims=(1, None), out_dims=(0, None), randomness="same")(xs.T, w)[1].tolist(),
)
print(
    "w mapped", [t.tolist() for t in vmap(run, in_dims=(None, 1), randomness="different")(w, xs.T)]
)
print(
    "nested",
    vmap(vmap(run, in_dims=(0, None)), in_dims=(2, None))(torch.stack([xs, -xs], 2), w)[0].tolist(),
)
print(
    "nothing mapped reaches it", vmap(lambda s: s * run(w, w)[0])(torch.tensor([1.0, 2.0])).tolist()
)
print("vmap of grad", vmap(grad(loss, argnums=1), in_dims=(0, None))(xs, w).tolist())
print("grad of vmap", grad(lambda w: vmap(loss, in_dims=(0, None))(xs, w).sum())(w).tolist())
