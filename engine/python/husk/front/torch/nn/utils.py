"""Treating all of a model's parameters, or their gradients, as one vector."""
from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from _husk import Tensor

import torch
from torch._grad_mode import no_grad
from torch._missing import no_attribute


def _gradients(parameters: Any) -> list[Any]:
    listed: Iterable[Any] = [parameters] if isinstance(parameters, Tensor) else parameters
    return [parameter.grad for parameter in listed if parameter.grad is not None]


@no_grad()
def clip_grad_norm_(parameters: Any, max_norm: float, norm_type: float = 2.0,
                    error_if_nonfinite: bool = False, foreach: bool | None = None) -> Any:
    gradients, order = _gradients(parameters), float(norm_type)
    if not gradients:
        return torch.tensor(0.0)
    total = torch.stack([gradient.norm(order) for gradient in gradients]).norm(order)
    if error_if_nonfinite and not total.isfinite():
        raise RuntimeError(f"the gradients cannot be clipped: their norm is {total.item()}")
    factor = (max_norm / (total + 1e-6)).clamp(max=1)
    for gradient in gradients:
        gradient.mul_(factor)
    return total


@no_grad()
def clip_grad_value_(parameters: Any, clip_value: float, foreach: bool | None = None) -> None:
    for gradient in _gradients(parameters):
        gradient.clamp_(-clip_value, clip_value)


def parameters_to_vector(parameters: Iterable[Any]) -> Any:
    return torch.cat([parameter.reshape(-1) for parameter in parameters])


def vector_to_parameters(vec: Any, parameters: Iterable[Any]) -> None:
    start = 0
    for parameter in parameters:
        parameter.data = vec.detach()[start:start + parameter.numel()].view_as(parameter)
        start += parameter.numel()


__path__: list[str] = []  # a package in PyTorch, so that a missing submodule is reported as one
__getattr__ = no_attribute(__name__)
