"""Indexing, and writes through views."""
import torch
from torch.func import vmap


def shuffle(x, order):
    y = x.clone()
    y[0, 1:] = -1.0
    row = y[1]
    row *= 3
    y[:, order] += x[:, :2]
    y.t()[::2].sub_(0.5)
    picked = y.gather(1, order.expand(2, 2))
    return torch.cat([y[..., None].flatten(), picked[order % 2, 0]]).log()  # blame: non-finite


print(vmap(shuffle)(torch.arange(1.0, 13).reshape(2, 2, 3), torch.tensor([[2, 0], [1, 2]])))
