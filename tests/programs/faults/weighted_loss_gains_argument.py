"""Per-example gradients of an importance-weighted squared error."""
import torch
from torch.func import grad, vmap


def loss(w, x, y, importance):
    return importance * (x @ w - y) ** 2


per_example = vmap(grad(loss), in_dims=(None, 0, 0))  # blame: bad-dims


def train_step(w, xs, ys, importance):
    grads = per_example(w, xs, ys, importance)
    return w - 0.1 * grads.mean(0)


xs = torch.linspace(-1.0, 1.0, 8).reshape(4, 2)
print(train_step(torch.ones(2), xs, torch.arange(4.0), torch.full((4,), 0.5)))
