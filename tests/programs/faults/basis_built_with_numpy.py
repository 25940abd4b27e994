"""Per-signal gradient of a cosine-basis fit."""
import numpy as np
import torch
from torch.func import grad, vmap

grid = np.linspace(0.0, np.pi, 5)
waves = np.stack([np.cos(k * grid) for k in range(3)], axis=1)
basis = torch.from_numpy(waves)  # blame: dtype-mismatch


def misfit(coeffs, signal):
    fitted = basis @ coeffs
    return ((fitted - signal) ** 2).sum()


signals = torch.linspace(-1.0, 1.0, 10).reshape(2, 5)
print(vmap(grad(misfit), in_dims=(None, 0))(torch.ones(3), signals))
