"""The other input's tangent hides the loss."""

import torch
from torch import Tensor
from torch.func import jacfwd


def f(x: Tensor, threshold: Tensor) -> Tensor:
    return x * (x > threshold)  # blame: zero-gradient


print(jacfwd(f, argnums=(0, 1))(torch.tensor([1.0, 2.0]), torch.tensor(1.5)))
