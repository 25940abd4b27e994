"""The first derivative of x ** 1.5 is finite at 0, and the second is not."""

import torch
from torch import Tensor
from torch.func import hessian, vmap


def cost(x: Tensor) -> Tensor:
    raised = x ** 1.5  # blame: non-finite [1]
    return raised.sum()


print(vmap(hessian(cost))(torch.tensor([[1.0, 2.0], [4.0, 0.0]])))
