"""Seeds a pullback along the wrong axis."""
import torch
from torch.func import vjp


def f(x):
    return x.sin().sum(0)


y, pull = vjp(f, torch.randn(4, 3))
pull(torch.ones(4))  # blame: bad-dims
