"""Attention keeps its weights for a plot."""
import torch
from torch import nn
from torch.func import vmap


class Attn(nn.Module):
    def __init__(self):
        super().__init__()
        self.weights = None

    def scores(self, x):
        s = x @ x.T
        return s.softmax(-1)

    def forward(self, x):
        w = self.scores(x)
        out = torch.zeros_like(x)
        out[0] = (w @ x)[0]
        self.weights = w  # blame: escaped-tensor
        return out


m = Attn()
vmap(m)(torch.randn(2, 3, 4))
print(m.weights.sum(-1))
