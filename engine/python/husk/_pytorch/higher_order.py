"""Watches the ops that take functions, which PyTorch dispatches in Python."""
import json
import re
import sys
import threading
from types import FrameType
from typing import Any, NamedTuple

import _husk_pytorch as native
import torch
from torch._functorch.autograd_function import custom_function_call
from torch._ops import HigherOrderOperator
from torch.fx.graph_module import _WrappedCall

from husk._naming import plain_name_of
from husk._pytorch.errors import report
from husk._pytorch.patching import Watch, addresses_in, patch, watched
from husk._pytorch.places import is_machinery
from husk._tracebacks import is_own_file

# Each op's name in a trace, and the names of the functions among its arguments.
_KNOWN = {
    "cond": ("cond", ("true_fn", "false_fn")),
    "while_loop": ("while_loop", ("cond_fn", "body_fn")),
    "while_loop_stack_output": ("while_loop", ("cond_fn", "body_fn")),
    "map_impl": ("map", ("body_fn",)),
    "scan": ("scan", ("combine_fn",)),
    "flex_attention": ("flex_attention", ("score_mod", "mask_mod")),
}


class Dispatch(NamedTuple):
    op: HigherOrderOperator
    frame: FrameType | None  # that asked for it
    roles: dict[int, str]  # by the id of a function


class _Stack(threading.local):
    def __init__(self) -> None:
        self.dispatches: list[Dispatch] = []


_stack = _Stack()


def _caller() -> FrameType | None:
    frame: FrameType | None = sys._getframe()
    while frame and is_own_file(frame.f_code.co_filename):
        frame = frame.f_back
    return frame


def _continues(op: HigherOrderOperator, frame: FrameType | None) -> bool:
    """Whether a rule for `op` is handing it on, rather than some function calling it anew."""
    outer = _stack.dispatches[-1] if _stack.dispatches else None
    while outer and frame and frame is not outer.frame and is_machinery(frame.f_code.co_filename):
        frame = frame.f_back
    return bool(outer and outer.op is op and frame is outer.frame)


def _roles(names: tuple[str, ...], args: tuple[Any, ...]) -> dict[int, str]:
    flat = [item for arg in args for item in (arg if isinstance(arg, tuple) else (arg,))]
    return dict(zip((id(item) for item in flat if callable(item)), names))


def custom_name(function: Any) -> str:
    """A generated vmap rule is a custom function around the user's, once for each level."""
    name = plain_name_of(function)
    is_generated = getattr(function, "__module__", "").startswith("torch.")
    return re.sub("^(Vmapped)+", "", name) if is_generated else name


def _dispatch(op: HigherOrderOperator, key: Any, /, *args: Any, **kwargs: Any) -> Watch:
    name, functions = _KNOWN.get(op.name(), (op.name(), ()))
    action = None
    if op is custom_function_call:
        name, action = custom_name(args[0]), "custom"

    tag, inputs, frame = object(), addresses_in((args, kwargs)), _caller()
    roles = _roles(functions, args)
    if _continues(op, frame):
        roles = _stack.dispatches[-1].roles | roles
    else:
        native.begin(tag, "call", name, action, None, inputs)
    if key == torch._C.DispatchKey.FuncTorchDynamicLayerFrontMode:
        native.begin(tag, "dispatch", name, None, None, inputs)
    elif name == "flex_attention" and key == torch._C.DispatchKey.CPU:
        reason = json.dumps({"reason": "PyTorch fuses it only under torch.compile"})
        native.begin(tag, "scope", "decomposed", "ran", reason, inputs)
    _stack.dispatches.append(Dispatch(op, frame, roles))
    try:
        yield from ending(tag)
    finally:
        _stack.dispatches.pop()


def _apply(function: type, /, *args: Any, **kwargs: Any) -> Watch:
    """Runs a custom function's forward, or one that a grad or jvp level has made for itself."""
    tag = object()
    if issubclass(function, torch.autograd.Function):
        name, inputs = custom_name(function), addresses_in(args)
        if not _continues(custom_function_call, _caller()):
            native.begin(tag, "call", name, "custom", None, inputs)
        native.begin(tag, "kernel", name, None, None, inputs)
    yield from ending(tag)


def ending(tag: object) -> Watch:
    """Lets the function run, and ends the events with `tag` with its result or its error."""
    result = None
    try:
        result = yield
    except BaseException as error:
        report(error)
    native.end(tag, addresses_in(result))


def _run_graph(call: object, graph: torch.fx.GraphModule, /, *args: Any, **kwargs: Any) -> Watch:
    tag = object()
    role = _stack.dispatches[-1].roles.get(id(graph)) if _stack.dispatches else None
    native.begin(tag, "scope", role or "graph", "ran", None, addresses_in((args, kwargs)))
    yield from ending(tag)


def install() -> None:
    patch(HigherOrderOperator, "dispatch", _dispatch)
    apply = watched(vars(torch._C._FunctionBase)["apply"], _apply)
    setattr(torch.autograd.function._SingleLevelFunction, "apply", classmethod(apply))
    patch(_WrappedCall, "__call__", _run_graph)
