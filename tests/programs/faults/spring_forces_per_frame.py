"""Forces on a chain of beads in every frame of a trajectory."""
import torch
from torch.func import vmap


def energy(positions):
    stretch = positions[1:] - positions[:-1] - 1.0
    return 0.5 * (stretch ** 2).sum()


def forces(positions):
    positions = positions.clone().requires_grad_()  # blame: autograd-inside-transform
    (slope,) = torch.autograd.grad(energy(positions), positions)
    return -slope


frames = torch.tensor([[0.0, 1.1, 2.0], [0.0, 0.8, 2.3]])
print(vmap(forces)(frames))
