"""What a trace keeps of a call's Python arguments: their structure, and of tensors their types.

A call that is refused before its function runs leaves no event, so this is all there is of it.
"""
from collections.abc import Callable, Mapping, Sequence
from math import isfinite
from types import FrameType, FunctionType
from typing import Any, NamedTuple

from husk._naming import DEFAULT_OPTIONS

_MAX_DEPTH = 8
_MAX_ITEMS = 500
_CONTROL_FLOW = ("cond", "while_loop", "scan", "map")


class RefusedCall(NamedTuple):
    api: str
    function: str
    variables: Mapping[str, Any]  # its options and its arguments


class _Outliner:
    """Without `keeps_numbers`, a number or a string, which may be data, becomes its type's zero."""

    def __init__(self, tensor: type[Any], keeps_numbers: bool) -> None:
        self.tensor = tensor
        self.keeps_numbers = keeps_numbers
        self.count = 0

    def each(self, values: Any, depth: int = 0) -> list[Any]:
        return [self.one(value, depth) for value in values]

    def one(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if isinstance(value, self.tensor):
            return {"shape": list(map(int, value.shape)),
                    "dtype": str(value.dtype).removeprefix("torch.")}
        if value is None or kind in (bool, int, float, str):
            kept = value if self.keeps_numbers or value is None else kind()
            return str(kept) if kind is float and not isfinite(kept) else kept
        if kind is FunctionType:
            code = value.__code__
            return {"function": code.co_name, "file": code.co_filename, "line": code.co_firstlineno}
        if isinstance(value, (tuple, list, dict)):
            self.count += len(value)
        if depth < _MAX_DEPTH and self.count <= _MAX_ITEMS:
            if isinstance(value, dict) and all(type(key) in (int, str) for key in value):
                return {"keys": list(value), "values": self.each(value.values(), depth + 1)}
            if isinstance(value, (tuple, list)):
                return {"list" if isinstance(value, list) else "tuple": self.each(value, depth + 1)}
        return {"other": kind.__name__}


def given_json(args: Sequence[Any], tensor: type[Any]) -> str | None:
    """The arguments of a custom function's call, unless its inputs are all there is to them."""
    if all(isinstance(arg, tensor) for arg in args):
        return None
    import json

    try:
        return json.dumps({"given": _Outliner(tensor, True).each(args)})
    except Exception:  # a subclass's shape, say
        return None


def _other_call(frame: FrameType) -> tuple[str, Sequence[Any], dict[str, Any]] | None:
    """The name, arguments and options of a call that is no transform's."""
    code, variables = frame.f_code, frame.f_locals
    if code.co_name in _CONTROL_FLOW and "_higher_order_ops" in code.co_filename:
        given = [variables[name] for name in code.co_varnames[:code.co_argcount]]
        options = {name: variables[name] for name in ("dim", "reverse") if variables.get(name)}
        return code.co_name, given + list(variables.get("args", ())), options
    if code.co_name == "apply" and "cls" in variables:
        return "apply", variables["args"], {}
    if code.co_name in ("vjp_fn", "wrapper") and "cotangents" in variables:
        return "pullback", [variables["cotangents"]], {}
    return None


def _refusal(frames: list[FrameType], transform_at: Callable[[FrameType], RefusedCall | None],
             results: Mapping[str, str], tensor: type[Any]) -> dict[str, Any] | None:
    exact, blank = _Outliner(tensor, True), _Outliner(tensor, False)
    if other := next(filter(None, map(_other_call, reversed(frames))), None):
        return {"api": other[0], "arguments": blank.each(other[1]), "options": other[2]}
    call = next(filter(None, map(transform_at, frames)), None)
    if not call:
        return None
    given = call.variables
    arguments = ((given["primals"], given["tangents"]) if call.api == "jvp"
                 else given["primals" if call.api == "vjp" else "args"])
    refusal = {"api": call.api, "function": call.function, "arguments": blank.each(arguments),
               "options": {name: exact.one(given[name]) for name, default in DEFAULT_OPTIONS.items()
                           if given.get(name, default) != default}}
    for frame in frames:
        if (name := results.get(frame.f_code.co_name)) and name in frame.f_locals:
            return refusal | {"result": blank.one(frame.f_locals[name])}
    return refusal


def refusal_json(frames: list[FrameType], transform_at: Callable[[FrameType], RefusedCall | None],
                 results: Mapping[str, str], tensor: type[Any]) -> str | None:
    """`frames` are those under the user's last, innermost first. `results` has, by the name of a
    function, its variable for what a transformed function has returned."""
    import json

    try:
        refusal = _refusal(frames, transform_at, results, tensor)
        return json.dumps(refusal) if refusal else None
    except Exception:  # this must not hide the program's own error
        return None
