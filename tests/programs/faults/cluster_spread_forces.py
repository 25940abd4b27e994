"""Gradient of the summed pairwise distances of a small point cloud."""
import torch
from torch.func import grad_and_value


def spread(points):
    offsets = points[:, None, :] - points[None, :, :]
    squared = (offsets ** 2).sum(-1)
    distances = torch.sqrt(squared)  # blame: non-finite
    off_diagonal = 1.0 - torch.eye(len(points))
    return (distances * off_diagonal).sum() / 2


points = torch.tensor([[0.0, 0.0], [1.0, 0.5], [-0.5, 2.0]])
slope, value = grad_and_value(spread)(points)
print(value)
print(slope)
