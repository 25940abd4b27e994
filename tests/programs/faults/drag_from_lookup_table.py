"""Drag force at several speeds, with the coefficient read from a table."""
import numpy as np
import torch
from torch.func import vmap

SPEEDS = np.array([0.0, 10.0, 20.0, 40.0])
DRAG = np.array([0.50, 0.47, 0.40, 0.30])


def coefficient(speed):
    value = np.interp(speed.detach().numpy(), SPEEDS, DRAG)  # blame: storage-access
    return torch.tensor(value, dtype=torch.float32)


def force(speed):
    return 0.6 * coefficient(speed) * speed ** 2


print(vmap(force)(torch.tensor([5.0, 15.0, 30.0])))
