"""Sensitivity of a small encoder's outputs to its inputs."""
import torch
from torch import nn
from torch.func import jacrev


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.project = nn.Linear(2, 3)
        self.norm = nn.BatchNorm1d(3)

    def forward(self, x):
        h = self.project(x)
        h = self.norm(h)  # blame: captured-mutation
        return torch.tanh(h)


torch.manual_seed(0)
print(jacrev(Encoder())(torch.randn(4, 2)).shape)
