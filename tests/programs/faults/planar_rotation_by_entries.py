"""Rotate one point by several angles."""
import torch
from torch.func import vmap


def rotation(angle):
    matrix = torch.zeros(2, 2)  # blame: inplace-unbatched
    c, s = torch.cos(angle), torch.sin(angle)
    matrix[0, 0] = c
    matrix[0, 1] = -s
    matrix[1, 0] = s
    matrix[1, 1] = c
    return matrix


point = torch.tensor([1.0, 0.5])
print(vmap(lambda a: rotation(a) @ point)(torch.linspace(0.0, 1.5, 4)))
