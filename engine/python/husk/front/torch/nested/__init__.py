"""Nested tensors, in the jagged layout."""
from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from _husk import Tensor

import torch
from torch._missing import lacks, no_attribute
from torch._tensor_autograd import make_leaf
from torch.nested._internal.nested_tensor import NestedTensor, nested_view_from_values_offsets


def _require_jagged(layout: object) -> None:
    if layout is not torch.jagged:
        raise NotImplementedError(lacks("strided nested tensors, only layout=torch.jagged"))


def _ragged_axis(rows: Sequence[Tensor]) -> int:
    if not rows:
        raise RuntimeError("a nested tensor needs at least one tensor")
    if len({(row.dtype, row.ndim) for row in rows}) > 1 or rows[0].ndim == 0:
        raise RuntimeError("the tensors of a nested tensor need one dtype, and one number of "
                           "dimensions that is not 0")
    axes = [axis for axis in range(rows[0].ndim)
            if any(row.shape[axis] != rows[0].shape[axis] for row in rows)]
    if len(axes) > 1:
        raise RuntimeError(f"the tensors of a jagged tensor may differ in one dimension, but these "
                           f"differ in {axes}")
    return axes[0] if axes else 0


def _pack(rows: Sequence[Tensor], dtype: Any, device: Any) -> NestedTensor:
    axis = _ragged_axis(rows)
    lengths = [row.shape[axis] for row in rows]
    shortest = longest = lengths[0]
    for length in lengths[1:]:
        shortest, longest = torch.sym_min(shortest, length), torch.sym_max(longest, length)
    values = torch.cat(list(rows), axis).to(dtype=dtype, device=device)
    offsets = torch.tensor([0, *accumulate(lengths)], device=values.device)
    return nested_view_from_values_offsets(values, offsets, axis + 1, shortest, longest)


def nested_tensor(tensor_list: Sequence[Any], *, dtype: Any = None, layout: object = None,
                  device: Any = None, requires_grad: bool = False) -> Tensor:
    """A leaf that holds copies of the tensors."""
    _require_jagged(layout)
    packed = _pack([torch.as_tensor(row).detach() for row in tensor_list], dtype, device)
    return make_leaf(packed) if requires_grad else packed


def as_nested_tensor(ts: Tensor | Sequence[Tensor], dtype: Any = None, device: Any = None,
                     layout: object = None) -> Tensor:
    """One that keeps the history of the tensors."""
    if isinstance(ts, Tensor) and ts.is_nested and layout in (None, torch.jagged):
        return ts.to(dtype=dtype, device=device)
    _require_jagged(layout)
    if not isinstance(ts, Tensor):
        return _pack(ts, dtype, device)
    if ts.ndim < 2:
        raise RuntimeError("as_nested_tensor needs a tensor that is at least 2-d")
    values = ts.flatten(0, 1).to(dtype=dtype, device=device)
    batch, length = ts.shape[:2]
    offsets = torch.arange(batch + 1, device=values.device) * length
    return nested_view_from_values_offsets(values, offsets, 1, length, length)


def nested_tensor_from_jagged(values: Tensor, offsets: Tensor | None = None,
                              lengths: Tensor | None = None, jagged_dim: int | None = None,
                              min_seqlen: int | None = None,
                              max_seqlen: int | None = None) -> Tensor:
    """A view of `values`."""
    if offsets is not None and lengths is not None:
        raise NotImplementedError(lacks("jagged tensors with both offsets and lengths"))
    if offsets is None:
        if lengths is None:
            raise RuntimeError("nested_tensor_from_jagged needs offsets or lengths")
        offsets = torch.cat([lengths.new_zeros(1), lengths.cumsum(0)])
    return nested_view_from_values_offsets(values, offsets, 1 if jagged_dim is None else jagged_dim,
                                           min_seqlen, max_seqlen)


def masked_select(tensor: Tensor, mask: Tensor) -> Tensor:
    """One row for each line along the last dimension, of the elements that `mask` picks there."""
    if tensor.is_nested or mask.is_nested:
        raise RuntimeError("torch.nested.masked_select takes no nested tensors")
    lengths = mask.expand(tensor.shape).sum(-1).reshape(-1)
    return nested_tensor_from_jagged(tensor.masked_select(mask), lengths=lengths)


def to_padded_tensor(input: NestedTensor, padding: float, output_size: Any = None) -> Tensor:
    return input.to_padded_tensor(padding, output_size)


__getattr__ = no_attribute(__name__)
