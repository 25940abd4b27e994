"""The methods of Tensor: the engine's ops, and those that only Python needs."""
from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import _husk
from _husk import Tensor

from torch import _data, _functions, _printing, _types
from torch._aliases import with_aliases
from torch._missing import lacks

_ops = with_aliases(_husk.operators("Tensor"))
_where = _husk.operators("torch")["where"]
_CPU = _types.device("cpu")


def _along(values: tuple[int, ...], dim: int) -> int:
    if not -len(values) <= dim < len(values):
        raise IndexError(f"a tensor of {len(values)} dimensions has no dimension {dim}")
    return values[dim]


def _cast(dtype: _types.dtype) -> Callable[[Tensor], Tensor]:
    return lambda self: _ops["to"](self, dtype)


def _refuse_write(self: Tensor, *arguments: object) -> NoReturn:
    raise NotImplementedError(lacks("writes in place"))


class _Methods:
    """Copied into Tensor, whose instances `self` stands for."""

    def size(self: Any, dim: int | None = None) -> Any:
        return self.shape if dim is None else _along(self.shape, dim)

    def stride(self: Any, dim: int | None = None) -> Any:
        return self._strides if dim is None else _along(self._strides, dim)

    def dim(self: Any) -> Any:
        return self.ndim

    def numel(self: Any) -> Any:
        return self.shape.numel()

    def element_size(self: Any) -> Any:
        return self.dtype.itemsize

    def is_floating_point(self: Any) -> Any:
        return self.dtype.is_floating_point

    def is_complex(self) -> bool:
        return False

    @property
    def T(self: Any) -> Any:
        return self.permute(tuple(reversed(range(self.ndim))))

    @property
    def mT(self: Any) -> Any:
        if self.ndim == 1:
            raise RuntimeError("mT needs a matrix or a batch of them, not a vector")
        return self.transpose(-2, -1) if self.ndim else self

    def to(self: Any, *targets: Any, dtype: _types.dtype | None = None, device: Any = None,
           non_blocking: bool = False, copy: bool = False) -> Any:
        for target in targets:
            if isinstance(target, (Tensor, _types.dtype)):
                dtype = target.dtype if isinstance(target, Tensor) else target
            else:
                device = target
        _types.device(device or "cpu")
        result = _ops["to"](self, dtype or self.dtype)
        return result.clone() if copy and result is self else result

    def type_as(self: Any, other: Tensor) -> Any:
        return self.to(other.dtype)

    def cpu(self: Any) -> Any:
        return self

    def where(self: Any, condition: Tensor, other: Any) -> Any:
        return _where(condition, self, other)

    def equal(self: Any, other: Tensor) -> bool:
        return self.shape == other.shape and all([(self == other).all()])

    def allclose(self: Any, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8,
                 equal_nan: bool = False) -> bool:
        return all([self.isclose(other, rtol, atol, equal_nan).all()])

    def __array__(self: Any, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.numpy().astype(dtype or self.dtype._name)

    def __reduce__(self: Any) -> tuple[Any, ...]:
        data = bytes(_husk.to_bytes(self, "copy"))
        return _husk.from_bytes, (data, self.dtype, tuple(self.shape), self.dtype)

    def __iter__(self: Any) -> Iterator[Tensor]:
        if self.ndim == 0:
            raise TypeError("a 0-d tensor has nothing to iterate over")
        return iter(self.unbind(0))

    def __reversed__(self: Any) -> Any:
        return self.flip(0) if self.ndim else self

    def __contains__(self: Any, element: Any) -> Any:
        return (self == element).any().item()

    def __format__(self: Any, specification: str) -> str:
        if self.ndim == 0:
            return format(self.item(), specification)
        return object.__format__(self, specification)

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(lacks(f"Tensor.{name}"))

    ndimension = dim
    nelement = numel
    device = _CPU
    is_cuda = False
    tolist = _data.tolist
    numpy = _data.numpy
    __array_priority__ = 1000  # so that NumPy leaves `scalar * tensor` to the tensor
    __repr__ = _printing.represent
    __pos__ = _ops["positive"]
    __setitem__ = __iadd__ = __isub__ = __imul__ = __itruediv__ = __ifloordiv__ = _refuse_write
    __imod__ = __ipow__ = __iand__ = __ior__ = __ixor__ = _refuse_write


def _install() -> None:
    casts = {"bool": _types.bool_, "int": _types.int32, "long": _types.int64,
             "float": _types.float32, "double": _types.float64}
    own = {name: value for name, value in vars(_Methods).items()
           if name not in vars(type("Empty", (), {}))}
    own |= {name: getattr(_functions, name) for name in _functions.METHODS}
    for name, value in (_ops | own | {name: _cast(to) for name, to in casts.items()}).items():
        setattr(Tensor, name, value)


_install()
