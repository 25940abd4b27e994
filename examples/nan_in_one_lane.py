"""Every loss is finite, yet one sample's gradient is NaN. The trace shows which, and why."""
import torch
from torch import Tensor
from torch.func import grad, vmap


def distances(point: Tensor, centres: Tensor) -> Tensor:
    offsets = centres - point
    squares = (offsets * offsets).sum(-1)
    return torch.sqrt(squares)


def loss(centres: Tensor, cloud: Tensor) -> Tensor:
    table = vmap(distances, in_dims=(0, None))(cloud, centres)
    weights = torch.softmax(-table, dim=1)
    return (weights * table).sum(1).mean()


torch.manual_seed(3)
clouds = torch.randn(6, 10, 3)
# The centres start from the data, so the last of them lies exactly on a point of cloud 4.
centres = torch.cat([torch.randn(11, 3), clouds[4, 7:8]])

grads = vmap(grad(loss), in_dims=(None, 0))(centres, clouds)
print("losses:", vmap(loss, in_dims=(None, 0))(centres, clouds))
print("gradient is finite:", grads.isfinite().flatten(1).all(1))
