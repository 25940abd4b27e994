"""The layers and losses, as functions: the engine's ops, and their odder calling conventions."""
from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import _husk
from _husk import Tensor

from torch._grad_mode import no_grad
from torch._missing import lacks, no_attribute

_ops = _husk.operators("functional")


def _choosing(name: str, flag: str, position: int, other: str) -> Callable[..., Any]:
    """The op `name` with one more parameter, which asks for the op `other` instead."""
    def function(*args: Any, **kwargs: Any) -> Any:
        if args[position] if len(args) == position + 1 else kwargs.pop(flag, False):
            return _ops[other](*args[:position], **kwargs)
        return _ops[name](*(args[:-1] if len(args) == position + 1 else args), **kwargs)

    function.__name__ = function.__qualname__ = name
    return function


def _adaptive(name: str, pool: Callable[..., Any]) -> Callable[..., Any]:
    """Lets None in `output_size` stand for the input's size."""
    def function(input: Tensor, output_size: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(output_size, Sequence):
            output_size = [input.shape[axis] if size is None else size
                           for axis, size in enumerate(output_size, -len(output_size))]
        return pool(input, output_size, *args, **kwargs)

    function.__name__ = function.__qualname__ = name
    return function


def _wrapped_ops() -> dict[str, Callable[..., Any]]:
    ops: dict[str, Callable[..., Any]] = dict(_ops)
    # In order of the position of `inplace`.
    activations = ["relu relu6 selu silu mish hardsigmoid hardswish", "elu celu leaky_relu",
                   "hardtanh threshold dropout dropout1d dropout2d dropout3d"]
    for position, names in enumerate(activations, 1):
        ops |= {name: _choosing(name, "inplace", position, f"{name}_") for name in names.split()}
    for axes in ("1d", "2d", "3d"):
        for name, position in (f"max_pool{axes}", 6), (f"adaptive_max_pool{axes}", 2):
            ops[name] = _choosing(name, "return_indices", position, f"{name}_with_indices")
        for name in f"adaptive_max_pool{axes}", f"adaptive_avg_pool{axes}":
            ops[name] = _adaptive(name, ops[name])
    return ops


globals().update(_wrapped_ops())


def _axis_of_classes(input: Tensor, dim: int | None) -> int:
    return int(input.ndim not in (0, 1, 3)) if dim is None else dim


def softmax(input: Tensor, dim: int | None = None, _stacklevel: int = 3,
            dtype: Any = None) -> Tensor:
    return _ops["softmax"](input, _axis_of_classes(input, dim), dtype=dtype)


def log_softmax(input: Tensor, dim: int | None = None, _stacklevel: int = 3,
                dtype: Any = None) -> Tensor:
    return _ops["log_softmax"](input, _axis_of_classes(input, dim), dtype=dtype)


def softmin(input: Tensor, dim: int | None = None, _stacklevel: int = 3,
            dtype: Any = None) -> Tensor:
    return softmax(-input, dim, dtype=dtype)


def sigmoid(input: Tensor) -> Tensor:
    return input.sigmoid()


def tanh(input: Tensor) -> Tensor:
    return input.tanh()


def embedding(input: Tensor, weight: Tensor, padding_idx: int | None = None,
              max_norm: float | None = None, norm_type: float = 2.0,
              scale_grad_by_freq: bool = False, sparse: bool = False) -> Tensor:
    if sparse:
        raise NotImplementedError(lacks("sparse gradients"))
    if padding_idx is not None and not -weight.shape[0] <= padding_idx < weight.shape[0]:
        raise AssertionError(f"embedding: the weight has no row {padding_idx} for padding_idx")
    if max_norm is not None:
        with no_grad():
            table, used = weight.detach(), input.flatten().long()
            rows = table.index_select(0, used)
            norms = rows.norm(norm_type, 1, True)
            shrunk = rows / (norms + 1e-7) * max_norm
            table.index_copy_(0, used, shrunk.where(norms.gt(max_norm), rows))
    return _ops["embedding"](input, weight, padding_idx, scale_grad_by_freq)


def _per_axis(value: Any, count: int) -> list[Any]:
    values = list(value) if isinstance(value, Sequence) else [value] * count
    if len(values) != count:
        raise ValueError(f"interpolate: {value} must have a number for each of the input's {count} "
                         "dimensions after the first two")
    return values


def interpolate(input: Tensor, size: Any = None, scale_factor: Any = None, mode: str = "nearest",
                align_corners: bool | None = None, recompute_scale_factor: bool | None = None,
                antialias: bool = False) -> Tensor:
    old_sizes = input.shape[2:]
    linear = mode == {1: "linear", 2: "bilinear", 3: "trilinear"}.get(len(old_sizes))
    if (size is None) == (scale_factor is None):
        raise ValueError("interpolate needs either size or scale_factor")
    if antialias or not old_sizes or not (linear or mode in ("nearest", "nearest-exact", "area")):
        raise NotImplementedError(lacks(
            f"{'antialiased ' * antialias}{mode} interpolation of {input.ndim}-d tensors"))
    if align_corners is not None and not linear:
        raise ValueError(f"interpolate: align_corners means nothing in mode '{mode}'")
    factors = _per_axis(scale_factor, len(old_sizes))
    sizes = _per_axis(size, len(old_sizes)) if size is not None else [
        int(old * factor) for old, factor in zip(old_sizes, factors)]
    if min(*sizes, *old_sizes) < 1:
        raise RuntimeError(f"interpolate cannot resize {list(old_sizes)} to {sizes}")
    if mode == "area":
        return _ops[f"adaptive_avg_pool{len(sizes)}d"](input, sizes)
    for dim, (old, new, factor) in enumerate(zip(old_sizes, sizes, factors), 2):
        step = old / new if factor is None or recompute_scale_factor else 1 / factor
        shift = 0 if align_corners or mode == "nearest" else 0.5
        if align_corners:
            step = (old - 1) / max(new - 1, 1)
        elif old > 1 and step != old / new and new in (old, 2 * old if mode == "nearest" else old):
            raise NotImplementedError(
                f"interpolate: PyTorch's kernels disagree on scale_factor={factor} where it takes "
                f"{old} elements to {new}. Pass size instead")
        input = _ops["_resample"](input, dim, new, shift, step, -shift * linear, linear)
    return input


__getattr__ = no_attribute(__name__)
