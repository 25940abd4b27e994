"""The parameters are passed, but the module uses its own."""

import torch
from torch import Tensor, nn
from torch.func import grad, vmap

net = nn.Linear(2, 1)


def loss(parameters: dict[str, Tensor], x: Tensor) -> Tensor:
    y = net(x)  # blame: zero-gradient
    return y.square().sum()


print(vmap(grad(loss), (None, 0))(dict(net.named_parameters()), torch.ones(3, 2)))
