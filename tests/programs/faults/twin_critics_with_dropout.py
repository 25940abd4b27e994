"""Smallest value estimate of two critics evaluated together."""
import torch
from torch import nn
from torch.func import functional_call, stack_module_state, vmap


def make_critic():
    return nn.Sequential(nn.Linear(3, 4), nn.Dropout(0.2), nn.ReLU(), nn.Linear(4, 1))


torch.manual_seed(0)
critics = [make_critic(), make_critic()]
params, buffers = stack_module_state(critics)


def value(p, b, state):
    return functional_call(critics[0], (p, b), (state,))


both = vmap(value, in_dims=(0, 0, None))  # blame: randomness
estimates = both(params, buffers, torch.randn(5, 3))
print(estimates.min(dim=0).values)
