"""A custom function forgets one gradient."""

from typing import Any

import torch
from torch import Tensor
from torch.func import grad


class Scale(torch.autograd.Function):
    @staticmethod
    def forward(x: Tensor, k: Tensor) -> Tensor:
        return x * k

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor, Tensor], output: Tensor) -> None:
        ctx.save_for_backward(inputs[1])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient * ctx.saved_tensors[0], None  # blame: wrong-rule


def f(x: Tensor, k: Tensor) -> Tensor:
    return Scale.apply(x, k).sum()


print(grad(f, (0, 1))(torch.ones(2), torch.ones(2)))
