"""Jacobian of a two-link arm's tip error with respect to its joint angles."""
import torch
from torch.func import jacrev


def tip(angles):
    x = torch.cos(angles[0]) + 0.5 * torch.cos(angles.sum())
    y = torch.sin(angles[0]) + 0.5 * torch.sin(angles.sum())
    return torch.tensor([x, y])  # blame: zero-gradient


def error(angles):
    return tip(angles) - torch.tensor([1.0, 0.8])


print(jacrev(error)(torch.tensor([0.3, 0.9])))
