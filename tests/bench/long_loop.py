"""Memory while recording: gradient descent on per-sample gradients, for as many steps as asked."""
import sys

import torch
from torch.func import grad, vmap


def loss(w, x):
    return torch.tanh(x @ w).square().sum()


torch.manual_seed(0)
w = torch.randn(8, 4)
per_sample = vmap(grad(loss), in_dims=(None, 0))
for _ in range(int(sys.argv[1])):
    w = w - 0.01 * per_sample(w, torch.randn(16, 8)).mean(0)
print("checksum", w.sum().item())
