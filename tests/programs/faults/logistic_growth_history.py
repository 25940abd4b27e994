"""Sensitivity of a population's total to its growth rate."""
import torch
from torch.func import grad


def total_population(rate):
    history = torch.zeros(5)
    history[0] = 0.2
    for t in range(1, 5):
        current = history[t - 1]
        following = rate * current * (1 - current)
        history[t] = following  # blame: saved-tensor-modified
    return history.sum()


print(grad(total_population)(torch.tensor(2.5)))
