from __future__ import annotations

from functools import partial
from typing import Any

import _husk
from _husk import Tensor

from torch._data import tensor
from torch._higher_order_ops._body import Body, Results, tensors_of
from torch._types import Symbolic
from torch.func._call import Function


def cond(pred: Tensor | float, true_fn: Function, false_fn: Function,
         operands: tuple[Any, ...] | list[Any] = ()) -> Any:
    """Returns `true_fn(*operands) if pred else false_fn(*operands)`, lane by lane under vmap."""
    if isinstance(pred, (int, float)):
        return (true_fn if pred else false_fn)(*operands)
    if isinstance(pred, Symbolic):
        pred = tensor(pred)
    if not isinstance(pred, Tensor):
        raise RuntimeError(f"cond: pred must be a tensor or a bool, not {type(pred).__name__}")
    if not isinstance(operands, (tuple, list)):
        raise RuntimeError(f"cond: operands must be a tuple, not {type(operands).__name__}")
    given = tensors_of(operands, "cond: the operands")
    results = Results()
    if_true, if_false = (
        Body("cond", function, given.holding,
             partial(results.tensors_in, who=role, earlier="true_fn returns"))
        for role, function in (("true_fn", true_fn), ("false_fn", false_fn)))
    return results.holding(_husk.cond(pred, if_true, if_false, given.tensors()))
