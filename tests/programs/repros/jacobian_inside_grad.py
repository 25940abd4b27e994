"""A penalty on two Jacobians, differentiated again."""
import torch
from torch.func import grad_and_value, jacfwd, jacrev


def layer(w, x):
    return torch.tanh(w @ x), x * x


def penalty(x, w):
    (by_w, by_x), (_, squares) = jacrev(layer, argnums=(0, 1))(w, x)
    forward = jacfwd(layer, argnums=1, has_aux=True)(w, x)[0]
    size = by_w.sum() + by_x[0, 1] * 2 + forward[1, 0]
    return size + squares.sqrt().sum(), by_x  # blame: non-finite


print(grad_and_value(penalty, has_aux=True)(torch.tensor([0.5, 1.0]), torch.eye(2) + 0.5))
