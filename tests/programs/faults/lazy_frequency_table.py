"""Sinusoidal features with a frequency table that is built once and reused."""
import torch
from torch.func import vmap

TABLES = {}


def frequencies(x):
    size = x.shape[-1]
    if size not in TABLES:
        table = x.new_ones(size).cumsum(0)
        TABLES[size] = table  # blame: escaped-tensor
    return TABLES[size]


def features(x):
    return torch.sin(x * frequencies(x))


train = torch.linspace(0.0, 1.0, 12).reshape(4, 3)
print(vmap(features)(train).shape)
probe = torch.tensor([0.2, 0.4, 0.6])
print(features(probe))
