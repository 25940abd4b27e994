"""The class of jagged tensors, whose ops are the engine's and whose history is their values'."""
from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

import _husk
from _husk import Tensor

import torch
from torch._higher_order_ops._body import find_source_lines
from torch._missing import lacks, no_attribute

_NO_LENGTH = -1
_LENGTHS = "_min_seqlen_tensor", "_max_seqlen_tensor"


def nested_view_from_values_offsets(values: Tensor, offsets: Tensor, ragged_idx: int = 1,
                                    min_seqlen: int | None = None,
                                    max_seqlen: int | None = None) -> NestedTensor:
    find_source_lines()  # a mismatch of ragged sizes names the lines that made them
    shortest, longest = (_NO_LENGTH if length is None else length
                         for length in (min_seqlen, max_seqlen))
    made: NestedTensor = _husk.jagged_from(values, offsets, (ragged_idx, shortest, longest))
    return made


def _known_length(longest: bool) -> Callable[[NestedTensor], int | None]:
    return lambda self: (_husk.jagged_length(self, longest)
                         if _husk.jagged_parts(self)[3][longest] else None)


def _as_size(length: int | None) -> Tensor | None:
    return None if length is None else torch.zeros(length, 0)


class NestedTensor(Tensor):
    is_nested = True
    layout = torch.jagged
    _lengths = None

    def __new__(cls, *args: object, **kwargs: object) -> Any:
        raise TypeError(lacks("NestedTensor(...), only the functions of torch.nested"))

    _values = property(lambda self: _husk.jagged_parts(self)[0])
    _offsets = property(lambda self: _husk.jagged_parts(self)[1])
    _ragged_idx = property(lambda self: _husk.jagged_parts(self)[2])
    _maybe_min_seqlen = property(_known_length(False))
    _maybe_max_seqlen = property(_known_length(True))
    _min_seqlen_tensor = property(lambda self: _as_size(self._maybe_min_seqlen))
    _max_seqlen_tensor = property(lambda self: _as_size(self._maybe_max_seqlen))

    def _get_min_seqlen(self) -> int:
        return _husk.jagged_length(self, False)

    def _get_max_seqlen(self) -> int:
        return _husk.jagged_length(self, True)

    _min_seqlen = property(_get_min_seqlen)
    _max_seqlen = property(_get_max_seqlen)

    def _with(self, values: Tensor) -> NestedTensor:
        made: NestedTensor = _husk.jagged_with(self, values)
        return made

    def values(self) -> Tensor:
        return _husk.jagged_values(self)

    def offsets(self) -> Any:
        return self._offsets

    def lengths(self) -> None:
        """There are no gaps between the rows."""

    def to_padded_tensor(self, padding: float, output_size: Any = None) -> Tensor:
        return _husk.jagged_padded(self, padding, output_size or ())

    def __tensor_flatten__(self) -> tuple[list[str], dict[str, Any]]:
        known = [name for name, has in zip(_LENGTHS, _husk.jagged_parts(self)[3]) if has]
        return (["_values", "_offsets", *known],
                {"requires_grad": self.requires_grad, "ragged_idx": self._ragged_idx})

    @staticmethod
    def __tensor_unflatten__(inner_tensors: dict[str, Tensor], meta: dict[str, Any],
                             outer_size: object, outer_stride: object) -> NestedTensor:
        lengths = (inner_tensors[name].shape[0] if name in inner_tensors else None
                   for name in _LENGTHS)
        return nested_view_from_values_offsets(inner_tensors["_values"], inner_tensors["_offsets"],
                                               meta["ragged_idx"], *lengths)

    # ---- Layout

    def numel(self) -> Any:
        return self._values.numel()

    @property
    def _strides(self) -> tuple[int, ...]:  # type: ignore[override]
        strides, dim = self._values.stride(), self._ragged_idx
        return (self.shape[dim] * strides[dim - 1], *strides)

    def _is_row_major(self) -> bool:
        return bool(self._ragged_idx == 1 and self._values.is_contiguous())

    is_meta = property(lambda self: self._values.is_meta)  # type: ignore[assignment]
    _version = property(lambda self: self._values._version)

    def to(self, *args: Any, **kwargs: Any) -> NestedTensor:
        if any(isinstance(arg, NestedTensor) for arg in args):
            args = tuple(arg._values if isinstance(arg, NestedTensor) else arg for arg in args)
        values = self._values.to(*args, **kwargs)
        if values.device == self.device:
            return self if values is self._values else self._with(values)
        offsets = self._offsets.to(values.device)
        _husk.share_ragged_size(self._offsets, offsets)
        return nested_view_from_values_offsets(values, offsets, self._ragged_idx,
                                               self._maybe_min_seqlen, self._maybe_max_seqlen)

    # ---- Autograd

    @property  # type: ignore[override]
    def grad(self) -> NestedTensor | None:
        gradient = self._values.grad
        return None if gradient is None else self._with(gradient)

    @grad.setter
    def grad(self, gradient: NestedTensor | None) -> None:
        self._values.grad = None if gradient is None else gradient._values

    def retain_grad(self) -> None:
        self._values.retain_grad()

    def register_hook(self, hook: Callable[[Tensor], Any]) -> Any:
        like = self.detach()

        def on_values(gradient: Tensor) -> Tensor | None:
            changed = hook(_husk.jagged_with(like, gradient))
            return None if changed is None else changed._values

        return self._values.register_hook(on_values)

    def __deepcopy__(self, memo: dict[int, Any]) -> NestedTensor:
        return self._with(self._values.__deepcopy__(memo))

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise NotImplementedError(lacks("pickles of jagged tensors"))

    def __repr__(self) -> str:
        history = (f", grad_fn={self.grad_fn}" if self.grad_fn
                   else ", requires_grad=True" * self.requires_grad)
        return (f"NestedTensor(size={tuple(self.shape)}, offsets={self._offsets}{history}, "
                f"contiguous={self.is_contiguous()})")


__getattr__ = no_attribute(__name__)
