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
from husk._outlines import given_json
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


def _enter(op: HigherOrderOperator, name: str, roles: dict[int, str],
           inputs: list[int], arguments: str | None = None) -> Dispatch:
    """Begins a call, unless the op is on its way down. What it returns is the tag of its events."""
    frame = _caller()
    continues = _continues(op, frame)
    dispatch = Dispatch(op, frame, _stack.dispatches[-1].roles | roles if continues else roles)
    if not continues:
        native.begin(dispatch, "call", name, "custom" if op is custom_function_call else None,
                     arguments, inputs)
    return dispatch


def _run(dispatch: Dispatch) -> Watch:
    _stack.dispatches.append(dispatch)
    try:
        yield from ending(dispatch)
    finally:
        _stack.dispatches.pop()


def _dispatch(op: HigherOrderOperator, key: Any, /, *args: Any, **kwargs: Any) -> Watch:
    name, functions = _KNOWN.get(op.name(), (op.name(), ()))
    name = custom_name(args[0]) if op is custom_function_call else name
    inputs = addresses_in((args, kwargs))
    dispatch = _enter(op, name, _roles(functions, args), inputs)
    if key == torch._C.DispatchKey.FuncTorchDynamicLayerFrontMode:
        native.begin(dispatch, "dispatch", name, None, None, inputs)
    elif name == "flex_attention" and key == torch._C.DispatchKey.CPU:
        reason = json.dumps({"reason": "PyTorch fuses it only under torch.compile"})
        native.begin(dispatch, "scope", "decomposed", "ran", reason, inputs)
    yield from _run(dispatch)


def _apply(function: type, /, *args: Any, **kwargs: Any) -> Watch:
    name, inputs = custom_name(function), addresses_in(args)
    dispatch = _enter(custom_function_call, name, {}, inputs, given_json(args, torch.Tensor))
    if not torch._C._are_functorch_transforms_active():
        native.begin(dispatch, "kernel", name, None, None, inputs)
    yield from _run(dispatch)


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
    apply = vars(torch.autograd.Function)["apply"]
    setattr(torch.autograd.Function, "apply",
            classmethod(watched(getattr(apply, "__func__", apply), _apply)))
    patch(_WrappedCall, "__call__", _run_graph)
