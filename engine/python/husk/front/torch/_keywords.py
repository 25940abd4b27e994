"""The keywords that many of PyTorch's functions take, and that no op's signature lists."""
from __future__ import annotations

from typing import Any

import _husk
from _husk import Tensor

from torch import _types
from torch._missing import refuse_arguments
from torch._tensor_autograd import make_leaf
from torch._tensor_layout import laid_out

_zeros = _husk.operators("torch")["zeros"]
_HARMLESS = {"layout": (None, _types.strided), "pin_memory": (False, None),
             "non_blocking": (False, True)}


def _on_device(op: _husk.Operator, args: tuple[Any, ...], keywords: dict[str, Any],
               device: _types.device) -> Any:
    """The first argument of zeros_like and its kin is only a model."""
    with device:
        if args and isinstance(args[0], Tensor) and args[0].device != device:
            args = _zeros(args[0].shape, dtype=args[0].dtype), *args[1:]
        return op(*args, **keywords)


def _write(op: _husk.Operator, result: Tensor, out: Tensor) -> Tensor:
    if result.requires_grad or (out.requires_grad and _husk.is_grad_enabled()):
        raise RuntimeError(f"{op.__name__}: out= has no derivative, but a tensor needs a gradient")
    if _types.category(result.dtype) > _types.category(out.dtype):
        raise RuntimeError(f"{op.__name__}: a result of {result.dtype} cannot go into {out.dtype}")
    return (out if out.shape == result.shape else out.resize_(result.shape)).copy_(result)


def _into(op: _husk.Operator, result: Any, out: Any) -> Any:
    if isinstance(result, Tensor):
        return _write(op, result, out)
    written = [_write(op, part, target) for part, target in zip(result, out, strict=True)]
    return type(result)(*written) if hasattr(result, "_fields") else tuple(written)


def call(op: _husk.Operator, args: tuple[Any, ...], given: dict[str, Any] | None) -> Any:
    """The extension calls this when the arguments fit no signature. It takes off one keyword."""
    keywords = dict(given or {})
    for name, values in _HARMLESS.items():
        if keywords.get(name, ...) in values:
            del keywords[name]
            return op(*args, **keywords)
    if (out := keywords.pop("out", None)) is not None:
        return _into(op, op(*args, **keywords), out)
    if keywords.pop("requires_grad", False):
        return make_leaf(op(*args, **keywords))
    if layout := keywords.pop("memory_format", None):
        return laid_out(op(*args, **keywords), layout)
    if (device := keywords.pop("device", None)) is not None:
        return _on_device(op, args, keywords, _types.device(device))
    refuse_arguments(op, args, given)
