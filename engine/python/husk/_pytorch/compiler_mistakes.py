"""Classifies what dynamo raises while it captures a branch or a loop's body."""
import sys
from collections.abc import Iterator
from functools import partial
from traceback import walk_stack
from types import FrameType
from typing import Any

import torch

from husk._mistakes import Mistake, Position, frames_of
from husk._places import ONLY_RETURN, Line, describe
from husk._pytorch.patching import leaves_of
from husk._pytorch.places import is_library, users_line

# The argument of each op whose result is checked last.
_BODIES = {"cond": "false_fn", "while_loop": "body_fn", "scan": "combine_fn", "map": "f"}

_NEEDS_VALUES = {"DataDependentOutputException", "DynamicOutputShapeException",
                 "GuardOnDataDependentSymNode"}


def chain_of(error: BaseException) -> Iterator[BaseException]:
    seen = set()
    current: BaseException | None = error
    while current is not None and id(current) not in seen:
        seen.add(id(current))
        yield current
        current = current.__cause__ or current.__context__


def _line_of(node: torch.fx.Node) -> Position | None:
    line = users_line(node.stack_trace or "")
    return line and (line, 0)


def _return_of(code: Any) -> Position | None:
    return (code, ONLY_RETURN) if code and describe(code, ONLY_RETURN) else None


def _writes_to_input(node: torch.fx.Node) -> bool:
    name = getattr(node.target, "__name__", str(node.target))
    in_place = name.endswith("_") or name in ("setitem", "iadd", "isub", "imul", "itruediv", "ipow")
    target = node.args[0] if in_place and node.args else None
    written = target.meta.get("example_value") if isinstance(target, torch.fx.Node) else None
    inputs = [each.meta.get("example_value") for each in node.graph.find_nodes(op="placeholder")]
    return isinstance(written, torch.Tensor) and any(
        isinstance(each, torch.Tensor) and torch._C._is_alias_of(written, each) for each in inputs)


def _control_call() -> FrameType | None:
    return next((frame for frame, _ in walk_stack(sys._getframe())
                 if frame.f_code.co_name in _BODIES
                 and "/_higher_order_ops/" in frame.f_code.co_filename), None)


def _body_return() -> Position | None:
    call = _control_call()
    body = call and call.f_locals.get(_BODIES[call.f_code.co_name])
    while isinstance(body, partial):  # scan has put the user's function inside one of its own
        body = body.keywords.get("combine_fn", body.func)
    return _return_of(getattr(body, "__code__", None))


def _odd_carry(check: dict[str, Any]) -> torch.Tensor | None:
    call = _control_call()
    carried = leaves_of(call and call.f_locals.get("carried_inputs", call.f_locals.get("init")))
    pairs = zip(carried, check["lhs_list"], check["rhs_list"])
    return next((tensor for (_, tensor), one, other in pairs
                 if getattr(one, "dtype", None) != getattr(other, "dtype", None)), None)


def _of_body(frames: dict[str, dict[str, Any]]) -> Mistake | None:
    if check := frames.get("check_aliasing_and_input_mutation"):
        nodes = list(check["graph"].nodes)
        if "aliasing_info" not in check:
            return Mistake("branch-mutation",
                           next(map(_line_of, filter(_writes_to_input, nodes)), None))
        code = getattr(frames.get("speculate_subgraph", {}).get("f"), "get_code", lambda: None)()
        return Mistake("branch-alias", _return_of(code) or _body_return())
    if check := frames.get("check_meta_consistency"):
        return Mistake("branch-mismatch", _body_return(), _odd_carry(check))
    if "cond_fake_tensor_mode" in frames:
        return Mistake("branch-mismatch", _body_return())
    return None


def _of_line(error: BaseException, frames: dict[str, dict[str, Any]]) -> str | None:
    if "truth_fn" in frames.get("inner", ()) or any(
            type(each).__name__ in _NEEDS_VALUES for each in chain_of(error)):
        return "data-dependent"
    if op := frames.get("run_node"):
        dtypes = {tensor.dtype for _, tensor in leaves_of(op["args"]) if tensor.is_floating_point()}
        return "dtype-mismatch" if len(dtypes) > 1 else "shape-mismatch"
    return None


def classify_capture(error: BaseException) -> Mistake:
    """To be called inside the compiler, which later drops its frames from the traceback."""
    frames = {frame.f_code.co_name: dict(frame.f_locals)
              for each in chain_of(error) for frame in reversed(frames_of(each))}
    stack = getattr(error, "real_stack", None) or ()
    lines = [Line(entry.filename, entry.name, entry.lineno)
             for entry in stack if not is_library(entry.filename)]
    return _of_body(frames) or Mistake(_of_line(error, frames), (lines[-1], 0) if lines else None)
