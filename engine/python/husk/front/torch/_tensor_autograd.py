"""The methods of Tensor that belong to autograd."""
from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import _husk
from _husk import Tensor

from torch._missing import lacks

# Where PyTorch names a node otherwise than after its op.
_NODE_NAMES = {"linear": "AddmmBackward0", "matmul": "MmBackward0", "put_back": "CopySlices",
               "copy_": "CopyBackwards", "reshape": "ViewBackward0", "flatten": "ViewBackward0",
               "to": "ToCopyBackward0", "square": "PowBackward0",
               "cross_entropy": "NllLossBackward0"}


class Node:
    """What made a tensor. It has a name and no more."""

    def __init__(self, op: str, is_custom: bool) -> None:
        usual = f"{op}Backward" if is_custom else f"{op.title().replace('_', '')}Backward0"
        self._name = usual if is_custom else _NODE_NAMES.get(op, usual)

    def name(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"<{self._name} object>"

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(lacks(f"grad_fn.{name}"))


class RemovableHandle:
    def __init__(self, hook: Callable[[Tensor], Tensor | None]) -> None:
        self._hook: Callable[[Tensor], Tensor | None] | None = hook

    def __call__(self, gradient: Tensor) -> Tensor | None:
        return self._hook(gradient) if self._hook else None

    def remove(self) -> None:
        self._hook = None

    def __enter__(self) -> RemovableHandle:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()


def make_leaf(tensor: Tensor, requires_grad: bool = True) -> Tensor:
    """For what has just been made, which may require a gradient inside a transform too."""
    earlier = _husk.allow_requires_grad(True)
    try:
        return _husk.set_requires_grad(tensor, requires_grad)
    finally:
        _husk.allow_requires_grad(earlier)


def _rebuild(cls: type[Tensor], data: Tensor, requires_grad: bool) -> Tensor:
    return make_leaf(Tensor._alias_as(cls, data), requires_grad)


def _from_bytes(*description: Any) -> Tensor:
    return _husk.from_bytes(*description)


class _Data:
    def __init__(self, tensor: Tensor) -> None:
        self.description = (bytes(_husk.to_bytes(tensor, "pickle")), tensor.dtype,
                            tuple(tensor.shape), tensor.dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, self.description


def _check_plain(tensor: Tensor, what: str) -> None:
    if tensor._ring and tensor._ring[3]:
        raise NotImplementedError(f"{_husk.dump(tensor)} cannot be {what}. Use clone()")


class AutogradMethods:
    """Copied into Tensor, whose instances `self` stands for."""

    def _set_requires_grad(self: Any, required: bool) -> None:
        _husk.set_requires_grad(self, required)

    requires_grad = property(Tensor.requires_grad.__get__, _set_requires_grad)
    grad = property(_husk.get_grad, _husk.set_grad, lambda self: _husk.set_grad(self, None))

    def requires_grad_(self: Any, requires_grad: bool = True) -> Any:
        return _husk.set_requires_grad(self, requires_grad)

    def retain_grad(self: Any) -> None:
        _husk.retain_grad(self)

    @property
    def grad_fn(self: Any) -> Node | None:
        maker = _husk.maker(self)
        return maker and Node(*maker)

    @property
    def is_leaf(self: Any) -> bool:
        return _husk.maker(self) is None

    def backward(self: Any, gradient: Tensor | None = None, retain_graph: bool | None = None,
                 create_graph: bool = False, inputs: Any = None) -> None:
        from torch.autograd import backward

        backward(self, gradient, retain_graph, create_graph, inputs)

    def register_hook(self: Any, hook: Callable[[Tensor], Tensor | None]) -> RemovableHandle:
        handle = RemovableHandle(hook)
        _husk.add_hook(self, handle)
        return handle

    def detach_(self: Any) -> Any:
        self._swap(self.detach())
        return self

    @property
    def data(self: Any) -> Any:
        if self._ring and self._ring[0] == "vmap":
            _husk.refuse("storage-access", f"`data` of {_husk.dump(self)} would reach past vmap "
                         f"level {self._ring[1]}. Use detach()", self)
        return _husk.unversioned_alias(self)

    @data.setter
    def data(self: Any, value: Tensor) -> None:
        if not isinstance(value, Tensor):
            raise TypeError(f"the data of a tensor must be a tensor, not {type(value).__name__}")
        alias = value.detach()
        _husk.move_autograd(self, alias)
        self._swap(alias)

    @staticmethod
    def _make_subclass(cls: Any, data: Tensor, require_grad: bool = False) -> Tensor:
        if hasattr(cls, "__torch_dispatch__"):
            raise NotImplementedError(lacks("__torch_dispatch__ on a subclass that has data of its "
                                            "own, only on one from _make_wrapper_subclass"))
        return _rebuild(cls, data, require_grad)

    def __copy__(self: Any) -> Any:
        _check_plain(self, "copied")
        return _rebuild(type(self), self, self.requires_grad)

    def __deepcopy__(self: Any, memo: dict[int, Any]) -> Any:
        _check_plain(self, "copied")
        if not self.is_leaf:
            raise RuntimeError("only a leaf can be deep-copied. detach() the tensor first")
        copy = memo[id(self)] = _rebuild(type(self), self.detach().clone(), self.requires_grad)
        if type(self) is Tensor:
            copy.grad = deepcopy(self.grad, memo)
        return copy

    def __reduce_ex__(self: Any, protocol: object) -> tuple[Any, ...]:
        _check_plain(self, "pickled")
        return _rebuild, (type(self), _Data(self), self.requires_grad)
