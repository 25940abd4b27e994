from __future__ import annotations

from typing import Any

import _husk
from _husk import Tensor

from torch._higher_order_ops._body import Body, Mismatch, Results, Values, tensors_of
from torch.func._call import Flat, Function


def _rows_first(tensors: list[Tensor], dim: int, length: int | None) -> tuple[list[Tensor], int]:
    """Also returns `dim`, counted from the front."""
    if not tensors:
        if length is None:
            raise RuntimeError("scan needs a tensor in xs, or a length")
        return [], 0
    dim += tensors[0].ndim if dim < 0 else 0
    for tensor in tensors:
        if not 0 <= dim < tensor.ndim:
            raise RuntimeError(f"scan: a tensor of {tensor.ndim} dimensions has no dimension {dim}")
        if length not in (None, tensor.shape[dim]):
            raise RuntimeError(f"scan: length is {length}, but xs has {tensor.shape[dim]} rows")
    return [tensor.movedim(dim, 0) if dim else tensor for tensor in tensors], dim


def scan(combine_fn: Function, init: Any, xs: Any, *, dim: int = 0, reverse: bool = False,
         length: int | None = None) -> tuple[Any, Any]:
    """Runs `carry, y = combine_fn(carry, x)` along `xs`. Returns the last carry and all the ys."""
    carried = Values(init)
    initial = carried.tensors("scan: the leaves of init")
    mapped = tensors_of(() if xs is None else xs, "scan: the leaves of xs")
    wholes, dim = _rows_first(mapped.tensors(), dim, length)
    ys = Results()

    def arguments(inputs: Flat) -> tuple[Any, Any]:
        rows = inputs[len(initial):]
        return carried.holding(inputs), mapped.holding(rows) if rows else None

    def flatten(returned: Any) -> list[Tensor]:
        if not isinstance(returned, (tuple, list)) or len(returned) != 2:
            raise Mismatch("combine_fn must return a pair: the next carry and an output")
        return (carried.tensors_in(returned[0], "as its carry, combine_fn", "init is")
                + ys.tensors_in(returned[1], "combine_fn", "at an earlier step it returned"))

    results = _husk.scan(Body("scan", combine_fn, arguments, flatten), initial, wholes, length or 0,
                         reverse)
    stacked = [y.movedim(0, dim) if 0 < dim < y.ndim else y for y in results[len(initial):]]
    return carried.holding(results[:len(initial)]), ys.holding(stacked)
