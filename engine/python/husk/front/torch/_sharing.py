"""Memory shared with NumPy, and through it with anything that speaks DLPack."""
from __future__ import annotations

from typing import Any

import _husk
from _husk import Tensor

from torch._data import numpy_dtype
from torch._missing import lacks


def _plain(tensor: Tensor, who: str) -> Tensor:
    """What is behind dead wrappers. A living one has no memory of its own."""
    inner = tensor
    while inner._ring:
        transform, level, _, alive, inner = inner._ring
        if alive or transform == "vmap":
            _husk.refuse("storage-access", f"{who} needs the memory of {_husk.dump(tensor)}, but "
                         f"the wrapper of {transform} level {level} has none. Use tensor ops or a "
                         "custom Function, or look at it with torch.func.debug_unwrap", tensor)
    return inner


class _Memory:
    """Keeps a tensor's memory alive for the array that is made from this."""

    def __init__(self, plain: Tensor) -> None:
        self._alias = _husk.below_level(1, plain.detach)
        self.__array_interface__ = {
            "version": 3,
            "data": _husk.address(plain, True),
            "shape": tuple(plain.shape),
            "strides": tuple(stride * plain.dtype.itemsize for stride in plain._strides),
            "typestr": plain.dtype._array_type,
        }


def from_numpy(array: Any) -> Tensor:
    if not hasattr(array, "flags") or not hasattr(array, "__len__"):
        raise TypeError(f"from_numpy needs an array, not {type(array).__name__}")
    dtype = numpy_dtype(array)
    if not array.flags.aligned or any(stride % dtype.itemsize for stride in array.strides):
        raise ValueError("the elements of this array are not aligned. Pass a copy")
    address, read_only = array.__array_interface__["data"]
    return _husk.borrow(array, address, dtype, array.shape,
                        [stride // dtype.itemsize for stride in array.strides], read_only)


class _Capsule:
    """NumPy takes only objects that can make a capsule, and PyTorch takes capsules too."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __dlpack__(self, **options: object) -> object:
        return self._capsule


def from_dlpack(ext_tensor: Any) -> Tensor:
    """What NumPy 1 gets this way is read-only, so an array is shared directly."""
    import numpy

    if isinstance(ext_tensor, Tensor):
        return from_numpy(ext_tensor.numpy())
    array = numpy.from_dlpack(ext_tensor if hasattr(ext_tensor, "__dlpack__")
                              else _Capsule(ext_tensor))
    return from_numpy(ext_tensor if isinstance(ext_tensor, numpy.ndarray) else array)


def to_dlpack(tensor: Tensor) -> Any:
    return tensor.detach().__dlpack__()


class _Storage:
    """Enough of one to tell whether two tensors share it."""

    def __init__(self, address: Any) -> None:
        self.data_ptr = lambda: address

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(lacks(f"UntypedStorage.{name}"))


class SharingMethods:
    """Copied into Tensor, whose instances `self` stands for."""

    def numpy(self: Any, *, force: bool = False) -> Any:
        from numpy import asarray

        plain = _plain(self, "numpy()")
        if plain.is_meta:
            raise TypeError("a meta tensor has no data for an array")
        if plain.requires_grad and _husk.is_grad_enabled() and not force:
            raise RuntimeError("numpy() would cut this tensor off from its gradient. If that is "
                               "meant, use detach().numpy()")
        _husk.note_reading(plain, False)
        return asarray(_Memory(plain))

    def data_ptr(self: Any) -> int:
        return _husk.address(_plain(self, "data_ptr()"), False)[0]

    def untyped_storage(self: Any) -> _Storage:
        plain = _plain(self, "untyped_storage()")
        return _Storage(plain.data_ptr() - plain.storage_offset() * plain.element_size())

    def __array__(self: Any, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.numpy().astype(dtype or self.dtype._name, copy=bool(copy))

    def __array_wrap__(self, array: Any, *context: object) -> Tensor:
        return from_numpy(array)

    def __dlpack__(self: Any, **options: Any) -> Any:
        if self.requires_grad:
            raise BufferError("a tensor that requires a gradient cannot be exported. detach() it")
        return self.numpy().__dlpack__(**options)

    def __dlpack_device__(self: Any) -> Any:
        return self.detach().numpy().__dlpack_device__()

    __array_priority__ = 1000  # so that NumPy leaves `scalar * tensor` to the tensor
