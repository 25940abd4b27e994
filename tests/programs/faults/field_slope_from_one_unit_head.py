"""Spatial gradient of a learned temperature field at several points."""
import torch
from torch import nn
from torch.func import grad, vmap

torch.manual_seed(0)
body = nn.Linear(2, 5)
head = nn.Linear(5, 1)


def temperature(point):
    hidden = torch.tanh(body(point))
    return head(hidden)  # blame: bad-output


points = torch.rand(4, 2)
print(vmap(grad(temperature))(points))
