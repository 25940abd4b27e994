"""A mask of zeros and ones."""
import torch
from torch.func import vmap


def f(x, n):
    keep = (torch.arange(4) < n).long()  # blame: dtype-mismatch
    return x.masked_fill(keep, 0.0)


vmap(f)(torch.randn(3, 4), torch.tensor([1, 2, 3]))
