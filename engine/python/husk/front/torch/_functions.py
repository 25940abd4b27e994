"""Functions on tensors whose calling conventions no op's signature can state."""
from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import _husk
from _husk import Tensor

from torch import _types

METHODS = ["allclose", "bernoulli", "dsplit", "equal", "hsplit", "index_put", "nonzero",
           "tensor_split", "unique", "unique_consecutive", "vsplit"]
__all__ = [*METHODS, "broadcast_shapes", "can_cast", "result_type"]

_ops: dict[str, Callable[..., Any]] = dict(_husk.operators("torch"))


def equal(input: Tensor, other: Tensor) -> bool:
    return input.shape == other.shape and bool(_ops["eq"](input, other).all())


def allclose(input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8,
             equal_nan: bool = False) -> bool:
    return bool(_ops["isclose"](input, other, rtol, atol, equal_nan).all())


def bernoulli(input: Tensor, *args: Any, **kwargs: Any) -> Any:
    """No method of the engine's, whose in-place form would take `input` for the probabilities."""
    return _ops["bernoulli"](input, *args, **kwargs)


def index_put(input: Tensor, indices: Sequence[Tensor], values: Tensor,
              accumulate: bool = False) -> Any:
    return _ops["index_put"](input, values, indices, accumulate)


def nonzero(input: Tensor, *, as_tuple: bool = False, **kwargs: Any) -> Any:
    return _ops["where" if as_tuple else "nonzero"](input, **kwargs)


def _chosen(results: Sequence[Tensor], inverse: bool, counts: bool) -> Any:
    chosen = tuple(result for result, wanted in zip(results, (True, inverse, counts)) if wanted)
    return chosen if len(chosen) > 1 else chosen[0]


def unique(input: Tensor, sorted: bool = True, return_inverse: bool = False,
           return_counts: bool = False, dim: int | None = None) -> Any:
    return _chosen(_ops["unique"](input, False, dim), return_inverse, return_counts)


def unique_consecutive(input: Tensor, return_inverse: bool = False, return_counts: bool = False,
                       dim: int | None = None) -> Any:
    return _chosen(_ops["unique"](input, True, dim), return_inverse, return_counts)


def tensor_split(input: Tensor, *args: Any, **kwargs: Any) -> Any:
    if "indices_or_sections" in kwargs:
        args = (kwargs.pop("indices_or_sections"), *args)
    if args and isinstance(args[0], Tensor):
        args = (args[0].tolist(), *args[1:])
    return _ops["tensor_split"](input, *args, **kwargs)


def _split_exactly(name: str, input: Tensor, where: Any, dim: int) -> Any:
    if input.ndim <= dim:
        raise RuntimeError(f"{name} needs a tensor that is at least {dim + 1}-d")
    if isinstance(where, int) and (where == 0 or input.shape[dim] % where):
        raise RuntimeError(f"{name}: {input.shape[dim]} elements do not make {where} equal pieces. "
                           "tensor_split allows unequal ones")
    return tensor_split(input, where, dim)


def hsplit(input: Tensor, indices_or_sections: Any) -> Any:
    return _split_exactly("hsplit", input, indices_or_sections, int(input.ndim > 1))


def vsplit(input: Tensor, indices_or_sections: Any) -> Any:
    if input.ndim == 1:
        raise RuntimeError("vsplit needs a tensor that is at least 2-d")
    return _split_exactly("vsplit", input, indices_or_sections, 0)


def dsplit(input: Tensor, indices_or_sections: Any) -> Any:
    return _split_exactly("dsplit", input, indices_or_sections, 2)


def broadcast_shapes(*shapes: int | Sequence[int]) -> _types.Size:
    lists = [list(shape) if isinstance(shape, Sequence) else [shape] for shape in shapes]
    sizes = []
    for place in range(max(map(len, lists), default=0), 0, -1):
        found = [shape[-place] for shape in lists
                 if len(shape) >= place and shape[-place] != 1] or [1]
        if any(size != found[0] for size in found) or found[0] < 0:
            raise RuntimeError(f"broadcast_shapes: the shapes {lists} do not broadcast")
        sizes.append(found[0])
    return _types.Size(sizes)


def can_cast(from_: _types.dtype, to: _types.dtype) -> bool:
    return _types.category(from_) <= _types.category(to)


def _weight_and_dtype(operand: Tensor | float) -> tuple[int, _types.dtype]:
    if isinstance(operand, Tensor):
        return 2 if operand.ndim else 1, operand.dtype
    if isinstance(operand, int):
        return 0, _types.bool_ if isinstance(operand, bool) else _types.int64
    return 0, _husk.get_default_dtype()


def result_type(tensor1: Tensor | float, tensor2: Tensor | float) -> _types.dtype:
    """The higher category decides, then a tensor over a 0-d one over a number, then the width."""
    return max(map(_weight_and_dtype, (tensor1, tensor2)),
               key=lambda pair: (_types.category(pair[1]), pair[0], pair[1].itemsize))[1]
