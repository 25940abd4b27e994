"""Per-example gradients through a soft ramp that is linear for large inputs."""
import torch
from torch.func import grad, vmap


def ramp(z):
    grown = torch.exp(z)  # blame: non-finite [1]
    curved = torch.log(1 + grown)
    return torch.where(z > 20.0, z, curved)


def loss(w, x):
    return ramp(x @ w)


w = torch.tensor([2.0, 1.0])
xs = torch.tensor([[0.5, -1.0], [40.0, 35.0], [3.0, 1.0]])
print(vmap(loss, in_dims=(None, 0))(w, xs))
print(vmap(grad(loss), in_dims=(None, 0))(w, xs))
