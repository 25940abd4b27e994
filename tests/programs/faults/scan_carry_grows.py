"""A running sum that starts as a scalar."""
import torch
from torch._higher_order_ops.scan import scan


def step(c, x):
    n = c + x
    return n, n.clone()  # blame: branch-mismatch


scan(step, torch.zeros(()), torch.randn(4, 3))
