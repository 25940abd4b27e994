"""Gradient of a kernel-smoothed estimate with respect to the bandwidth, per query."""
import torch
from torch.func import grad, vmap

sites = torch.linspace(0.0, 1.0, 5)
heights = torch.tensor([1.0, 3.0, 2.0, 5.0, 4.0])


def normalise(weights):
    weights /= weights.sum()  # blame: saved-tensor-modified
    return weights


def estimate(bandwidth, query):
    closeness = torch.exp(-((sites - query) / bandwidth) ** 2)
    return normalise(closeness) @ heights


queries = torch.tensor([0.1, 0.5, 0.8])
print(vmap(grad(estimate), in_dims=(None, 0))(torch.tensor(0.3), queries))
