"""The methods of Tensor about its shape, strides and device, and those that change them."""
from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import _husk
from _husk import Tensor

from torch import _types
from torch._types import channels_last, contiguous_format, device, memory_format, preserve_format

Change = Callable[[Tensor], Tensor]

_ops = _husk.operators("Tensor")
_empty = _husk.operators("torch")["empty"]


def _along(values: tuple[int, ...], dim: int) -> int:
    if not -len(values) <= dim < len(values):
        raise IndexError(f"a tensor of {len(values)} dimensions has no dimension {dim}")
    return values[dim]


def reshape_in_place(tensor: Tensor, change: Change) -> Tensor:
    """From now on the object stands for `change(tensor)`."""
    if tensor.requires_grad and tensor.is_leaf:
        if _husk.is_grad_enabled():
            raise RuntimeError("a leaf that needs a gradient cannot be reshaped in place")
        tensor.data = change(tensor.detach())
        return tensor
    if tensor._ring and tensor._ring[0] == "functionalize":
        vars(tensor)["_reshaped"] = True
    tensor._swap(change(tensor))
    return tensor


def was_reshaped(wrapper: Tensor) -> bool:
    return "_reshaped" in vars(wrapper)


def take_on(original: Any, value: Tensor) -> None:
    """Gives an input of functionalize its final `value`, which may have another shape."""
    value, strides = value.clone(), value.stride()
    if original.numel() != value.numel():
        original.resize_(value.shape)
    if original.shape != value.shape:
        original.as_strided_(value.shape, strides)
    original.copy_(value)


def _in_place(name: str) -> Callable[..., Tensor]:
    return lambda self, *args, **kwargs: reshape_in_place(
        self, lambda tensor: _ops[name](tensor, *args, **kwargs))


def _resized(tensor: Tensor, size: _types.Size) -> Tensor:
    """A view while the memory suffices. Past that it is a copy, which aliases do not follow."""
    if size == tensor.shape:
        return tensor.view(size)
    held = tensor.as_strided((tensor.shape.numel(),), (1,))
    if size.numel() <= len(held):
        return held[:size.numel()].view(size)
    grown = held.new_zeros(size.numel())
    grown[:len(held)].copy_(held)
    return grown.view(size)


def laid_out(tensor: Tensor, layout: memory_format) -> Tensor:
    if layout is channels_last:
        return _ops["contiguous"](tensor.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
    return tensor if layout is preserve_format else _ops["contiguous"](tensor)


def _moved(tensor: Tensor, to: device) -> Tensor:
    if to == tensor.device:
        return tensor
    if tensor.is_meta:
        raise NotImplementedError("a meta tensor has no data to copy. Use Module.to_empty()")
    with to:
        return _empty(tensor.shape, dtype=tensor.dtype)


def empty_strided(size: Sequence[int], stride: Sequence[int], *, requires_grad: bool = False,
                  **options: Any) -> Tensor:
    if len(size) != len(stride):
        raise RuntimeError("empty_strided needs one stride for each size")
    reach = sum((length - 1) * step for length, step in zip(size, stride))
    memory = _empty((0 if 0 in size else reach + 1,), **options)
    made: Tensor = memory.as_strided(size, stride).detach()
    return made.requires_grad_() if requires_grad else made


class LayoutMethods:
    """Copied into Tensor, whose instances `self` stands for."""

    def size(self: Any, dim: int | None = None) -> Any:
        return self.shape if dim is None else _along(self.shape, dim)

    def stride(self: Any, dim: int | None = None) -> Any:
        return self._strides if dim is None else _along(self._strides, dim)

    def storage_offset(self: Any) -> int:
        return _husk.describe_memory(self)[0]

    @property
    def _version(self: Any) -> int:
        return _husk.describe_memory(self)[1]

    @property
    def _base(self: Any) -> Tensor | None:
        return _husk.view_base(self)

    def _is_view(self: Any) -> bool:
        return self._base is not None

    @property
    def is_meta(self: Any) -> bool:
        return _husk.describe_memory(self)[2]

    @property
    def is_cpu(self: Any) -> bool:
        return not self.is_meta

    @property
    def device(self: Any) -> _types.device:
        return _types.META if self.is_meta else _types.CPU

    def is_contiguous(self: Any, memory_format: memory_format = contiguous_format) -> Any:
        if memory_format is channels_last:
            return self.ndim == 4 and self.permute(0, 2, 3, 1)._is_row_major()
        return self._is_row_major()

    def contiguous(self: Any, memory_format: memory_format = contiguous_format) -> Any:
        return self if self.is_contiguous(memory_format) else laid_out(self, memory_format)

    def to(self: Any, *targets: Any, dtype: _types.dtype | None = None, device: Any = None,
           non_blocking: bool = False, copy: bool = False,
           memory_format: memory_format = preserve_format) -> Any:
        flags = [target for target in targets if isinstance(target, bool)]
        for target in targets[:len(targets) - len(flags)]:
            if isinstance(target, Tensor):
                dtype, device = target.dtype, target.device
            elif isinstance(target, (_types.dtype, type)):
                dtype = target  # type: ignore[assignment]
            elif target is not None:
                device = target
        result = laid_out(_ops["to"](self, dtype or self.dtype), memory_format)
        if device is not None:
            result = _moved(result, _types.device(device))
        return result.clone() if result is self and (copy or any(flags[1:])) else result

    def cpu(self: Any) -> Any:
        return self.to("cpu")

    def resize_(self: Any, *size: Any) -> Any:
        shape = _types.Size(size[0] if size and not isinstance(size[0], int) else size)
        if self.requires_grad:
            raise RuntimeError("a tensor that requires a gradient cannot be resized")
        return reshape_in_place(self, lambda tensor: _resized(tensor, shape))

    def resize_as_(self: Any, other: Tensor) -> Any:
        return self.resize_(other.shape)

    as_strided_ = _in_place("as_strided")
    squeeze_ = _in_place("squeeze")
    unsqueeze_ = _in_place("unsqueeze")
    t_ = _in_place("t")
    transpose_ = swapaxes_ = swapdims_ = _in_place("transpose")
    layout = _types.strided
    is_cuda = is_sparse = is_nested = False
