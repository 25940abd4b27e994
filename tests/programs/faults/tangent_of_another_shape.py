"""A direction that is one element too long."""
import torch
from torch.func import jvp

v = torch.ones(4)  # blame: bad-dims
x = torch.randn(3)
jvp(torch.sin, (x,), (v,))
