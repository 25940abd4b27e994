"""The rule itself divides by zero."""

from typing import Any

import torch
from torch import Tensor
from torch.func import grad, vmap


class Magnitude(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(x: Tensor) -> Tensor:
        return x.abs()

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor], output: Tensor) -> None:
        ctx.save_for_backward(inputs[0], output)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        x, magnitude = ctx.saved_tensors
        return gradient * x / magnitude  # blame: non-finite [1]


print(vmap(grad(lambda x: Magnitude.apply(x).sum()))(torch.tensor([[1.0, 2.0], [0.0, 1.0]])))
