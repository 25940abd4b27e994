"""The side that where() discards still has its backward pass."""

import torch
from torch import Tensor
from torch.func import grad, vmap


def safe_root(x: Tensor) -> Tensor:
    root = torch.sqrt(x)  # blame: non-finite [2]
    return torch.where(x > 0, root, 0.0)


print(vmap(grad(safe_root))(torch.tensor([1.0, 4.0, -1.0])))
