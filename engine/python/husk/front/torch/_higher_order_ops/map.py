from __future__ import annotations

from functools import partial
from typing import Any

import _husk

from torch._higher_order_ops._body import Body, Results, tensors_of
from torch.func._call import Function


def map(f: Function, xs: Any, *args: Any) -> Any:
    """Calls `f(row, *args)` for each row of the tensors in `xs`, and stacks the results."""
    mapped = tensors_of(xs, "map: the leaves of xs")
    if any(tensor.shape[:1] == (0,) for tensor in mapped.tensors()):
        raise RuntimeError("map needs at least one row")
    results = Results()
    body = Body("map", f, lambda rows: (mapped.holding(rows), *args),
                partial(results.tensors_in, who="f", earlier="for an earlier row it returned"))
    return results.holding(_husk.map(body, mapped.tensors()))
