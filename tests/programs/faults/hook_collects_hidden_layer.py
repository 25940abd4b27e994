"""Run a network per example and report the mean size of its hidden activations."""
import torch
from torch import nn
from torch.func import vmap

torch.manual_seed(0)
net = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 1))
seen = {}


def remember(module, args, output):
    seen["hidden"] = output  # blame: escaped-tensor


net[1].register_forward_hook(remember)
outputs = vmap(net)(torch.randn(5, 3))
print(outputs.shape)
hidden = seen["hidden"]
print(hidden.abs().mean())
