"""Softmax-weighted mix of each example's rows, optionally with the weights."""
import torch
from torch.func import vmap


def mix(rows, want_weights=False):
    weights = torch.softmax(rows.sum(-1), dim=0)
    mixed = weights @ rows
    return mixed, (weights if want_weights else None)  # blame: bad-output


batch = torch.linspace(-1.0, 1.0, 24).reshape(4, 3, 2)
mixed, _ = vmap(mix)(batch)
print(mixed)
