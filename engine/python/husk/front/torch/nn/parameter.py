"""Tensors that a module registers when they are assigned to it."""
from __future__ import annotations

from typing import Any

from _husk import Tensor, is_wrapper

import torch


class _ParameterClass(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return super().__instancecheck__(instance) or (
            cls is Parameter and is_wrapper(instance) and "_is_param" in vars(instance))


class Parameter(Tensor, metaclass=_ParameterClass):
    def __new__(cls, data: Tensor | None = None, requires_grad: bool = True) -> Any:
        if data is not None and is_wrapper(data):
            # It must stay of the class that runs its ops.
            parameter = Tensor._make_subclass(Tensor, data, requires_grad)
            vars(parameter)["_is_param"] = True
            return parameter
        return Tensor._make_subclass(cls, torch.empty(0) if data is None else data, requires_grad)

    def __deepcopy__(self, memo: dict[int, Any]) -> Parameter:
        return type(self)(self.detach().clone(), self.requires_grad)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), (self.detach(), self.requires_grad), vars(self) or None

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"


class Buffer(Tensor):
    persistent: bool

    def __new__(cls, data: Tensor | None = None, *, persistent: bool = True) -> Any:
        data = torch.empty(0) if data is None else data
        buffer = Tensor._make_subclass(cls, data, data.requires_grad)
        buffer.persistent = persistent
        return buffer
