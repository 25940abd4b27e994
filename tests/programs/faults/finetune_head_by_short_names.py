"""Gradient of a regression loss with respect to the last layer only."""
import torch
from torch import nn
from torch.func import functional_call, grad

torch.manual_seed(0)
net = nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 1))
head = {name: p.detach() for name, p in net[2].named_parameters()}  # blame: zero-gradient


def loss(trainable, x, y):
    predicted = functional_call(net, trainable, (x,))
    return ((predicted.squeeze(-1) - y) ** 2).mean()


print(grad(loss)(head, torch.randn(4, 2), torch.randn(4)))
