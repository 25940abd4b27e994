"""A view that the strides of an argument do not allow."""
import torch
from torch.func import jvp

grid = torch.arange(6.0).reshape(2, 3).t()
print(jvp(lambda x: x.view(6), (grid,), (grid,)))  # blame: error
