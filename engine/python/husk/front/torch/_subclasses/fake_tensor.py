"""Tensors that have a shape, strides and a dtype, and no values."""
from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from threading import local
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import _husk
from _husk import Tensor

from torch._exceptions import DataDependentOutputException, DynamicOutputShapeException
from torch._missing import lacks, no_attribute

if TYPE_CHECKING:
    from torch.fx.experimental.symbolic_shapes import ShapeEnv

__all__ = ["DataDependentOutputException", "DynamicOutputShapeException", "FakeTensor",
           "FakeTensorMode", "is_fake", "unset_fake_temporarily"]


class _Entered(local):
    def __init__(self) -> None:
        self.modes: list[FakeTensorMode | None] = [None]

    def push(self, mode: FakeTensorMode | None) -> None:
        self.modes.append(mode)
        _husk.set_fake_mode(mode and mode._mode)

    def pop(self) -> None:
        self.modes.pop()
        self.push(self.modes.pop())


_entered = _Entered()
_modes: WeakValueDictionary[int, FakeTensorMode] = WeakValueDictionary()


class FakeTensorMode:
    """Inside it, every op gives a fake tensor. With a `shape_env`, item() gives a symbol."""

    def __init__(self, *, allow_non_fake_inputs: bool = False, shape_env: ShapeEnv | None = None,
                 static_shapes: bool | None = None, allow_fallback_kernels: bool = True) -> None:
        """No op needs a kernel for its shape, so there is never a fallback to allow."""
        self._hold(*_husk.new_fake_mode(allow_non_fake_inputs, shape_env and shape_env._env))
        self.shape_env = shape_env
        self.static_shapes = shape_env is None if static_shapes is None else static_shapes

    def _hold(self, mode: object, address: int, allows_real_inputs: bool, env: object) -> None:
        self._mode = mode
        self._allows_real_inputs = allows_real_inputs
        self.shape_env = None
        self.static_shapes = env is None
        if env:
            from torch.fx.experimental.symbolic_shapes import ShapeEnv

            self.shape_env = ShapeEnv._around(env)
        _modes[address] = self

    @property
    def allow_non_fake_inputs(self) -> bool:
        return self._allows_real_inputs

    def __enter__(self) -> FakeTensorMode:
        _entered.push(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.pop()

    def from_tensor(self, tensor: Tensor, *, static_shapes: bool | None = None) -> Tensor:
        static = self.static_shapes if static_shapes is None else static_shapes
        return _husk.fake_from(self._mode, tensor, not static)

    def is_our_fake(self, tensor: object) -> bool:
        return isinstance(tensor, FakeTensor) and tensor.fake_mode is self


def _mode_of(fake: Tensor) -> FakeTensorMode:
    """What a capture makes belongs to no mode, and may meet any tensor."""
    address = _husk.fake_mode_of(fake)
    if not address:
        return FakeTensorMode(allow_non_fake_inputs=True)
    if (mode := _modes.get(address)) is None:
        mode = object.__new__(FakeTensorMode)
        mode._hold(*_husk.fake_mode_of(fake, True))
    return mode


class _FakeClass(type):
    def __instancecheck__(cls, instance: object) -> bool:
        """A fake parameter is of the class Parameter."""
        return (isinstance(instance, Tensor) and not instance._ring
                and _husk.describe_memory(instance)[3])


class FakeTensor(Tensor, metaclass=_FakeClass):
    def __new__(cls, *args: object, **kwargs: object) -> Any:
        raise TypeError(lacks("FakeTensor(...), only FakeTensorMode.from_tensor"))

    @staticmethod
    def from_tensor(t: Tensor, fake_mode: FakeTensorMode) -> Tensor:
        return fake_mode.from_tensor(t)

    fake_mode = property(_mode_of)
    fake_device = property(lambda self: self.device)


def is_fake(x: object) -> bool:
    if isinstance(x, Tensor) and x._ring:
        return is_fake(x._ring[4])
    if isinstance(x, Tensor) and _husk.is_wrapper(x):
        from torch._wrapper_subclass import flatten

        return any(map(is_fake, flatten(x)[1]))
    return isinstance(x, FakeTensor)


@contextmanager
def unset_fake_temporarily() -> Iterator[FakeTensorMode | None]:
    entered = _entered.modes[-1]
    _entered.push(None)
    try:
        yield entered
    finally:
        _entered.pop()


def fake_everything() -> None:
    """For `husk record --fake`. A script that prints its loss gets a symbol, and goes on."""
    mode, *_ = _husk.new_fake_mode(True, _husk.new_shape_env())
    _husk.set_fake_mode(mode, True)


__getattr__ = no_attribute(__name__)
