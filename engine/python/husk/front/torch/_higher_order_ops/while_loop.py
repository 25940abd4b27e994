from __future__ import annotations

from typing import Any

import _husk
from _husk import Tensor

from torch._higher_order_ops._body import Body, Values
from torch.func._call import Function


def _predicate(returned: Any) -> list[Tensor]:
    return Values(returned).tensors("while_loop: the result of cond_fn")


def while_loop(cond_fn: Function, body_fn: Function,
               carried_inputs: tuple[Any, ...] | list[Any]) -> Any:
    """Replaces the carried inputs by `body_fn` of them, as long as `cond_fn` of them is true."""
    if not isinstance(carried_inputs, (tuple, list)):
        raise RuntimeError("while_loop: carried_inputs must be a tuple, not "
                           f"{type(carried_inputs).__name__}")
    carried = Values(tuple(carried_inputs))
    container: type | None = tuple  # that the body returns them in, as the loop then does

    def next_carried(returned: Any) -> list[Tensor]:
        nonlocal container
        container = (list if isinstance(returned, list)
                     else tuple if isinstance(returned, tuple) else None)
        return carried.tensors_in(tuple(returned) if container else (returned,), "body_fn",
                                  "the loop carries")

    last = carried.holding(_husk.while_loop(
        Body("while_loop", cond_fn, carried.holding, _predicate),
        Body("while_loop", body_fn, carried.holding, next_carried),
        carried.tensors("while_loop: the carried inputs")))
    return container(last) if container else last[0]
