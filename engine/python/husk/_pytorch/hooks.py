"""Attaches the recorder to the PyTorch that has just been imported."""
import json
import os
import sys
from typing import Any

import _husk_pytorch as native
import torch
from torch.nn.utils import stateless

from husk._pytorch import errors, higher_order, levels, monitoring, places, transforms
from husk._pytorch.after_import import after_import
from husk._pytorch.compiler_mistakes import classify_capture
from husk._pytorch.higher_order import ending
from husk._pytorch.patching import Watch, address_of, addresses_in, hide_from_dynamo, patch


def _explain(op: str, first_input: int) -> str | bool | None:
    """The label of an input of jvp; or of a compiled region, whether cond or its kin entered it."""
    if op == "_make_dual":
        return levels.label_of_dual(first_input)
    frame = sys._getframe(1)
    while frame.f_back and "/_dynamo/" in frame.f_code.co_filename:
        frame = frame.f_back
    return frame.f_code.co_filename.startswith(os.path.dirname(torch.__file__))


def _print(tensor: torch.Tensor, **_: Any) -> Watch:
    """Printing runs over a hundred ops, which nobody wants to step through."""
    tag = object()
    native.begin(tag, "call", "print", None, None, [address_of(tensor)], True)
    yield from ending(tag)


def _backward(outputs: Any, seeds: Any, keep_graph: bool, create_graph: bool, inputs: Any = (),
              *_: Any, accumulate_grad: bool = False, **__: Any) -> Watch:
    caller = sys._getframe()
    while caller.f_back and caller.f_code.co_name != "_autograd_grad" and places.is_machinery(
            caller.f_code.co_filename):
        caller = caller.f_back
    tag = object()
    if caller.f_code.co_name != "_autograd_grad":
        native.begin(tag, "call", "backward" if accumulate_grad else "autograd.grad", None, None,
                     addresses_in(outputs))
    yield from ending(tag)


def _has_member(module: torch.nn.Module, name: str) -> bool:
    *path, last = name.split(".")
    holder: object = module
    for step in path:
        holder = getattr(holder, step, None)
    tables = "_parameters", "_buffers", "__dict__"
    return any(last in getattr(holder, table, ()) for table in tables)


def _functional_call(module: torch.nn.Module, given: dict[str, Any], *_: Any, **__: Any) -> Watch:
    names: dict[str, list[str]] = {"used": [], "ignored": []}
    for name in map(str, given):
        names["used" if _has_member(module, name) else "ignored"].append(name)
    native.begin(names, "call", "functional_call", None, json.dumps(names), [])
    native.end(names, [])
    yield


def _compile(*_: Any, **__: Any) -> Watch:
    """Dynamo runs the program's ops on fake tensors, which is no part of the program's run."""
    native.mute(True)
    try:
        yield
    except Exception as error:
        errors.note_capture(error, classify_capture(error))
    finally:
        native.mute(False)


def install(observer: str) -> None:
    hide_from_dynamo(places.describe)
    hide_from_dynamo(places.name_module)
    hide_from_dynamo(_explain)
    native.load(os.fsencode(observer), places.describe, places.MACHINERY, places.BINDINGS,
                _explain, torch.nn.Module._call_impl.__code__, places.name_module)
    transforms.install()
    levels.install()
    higher_order.install()
    monitoring.listen("RAISE", errors.on_raise)
    patch(torch._tensor_str, "_str", _print)
    patch(torch.autograd, "_engine_run_backward", _backward)
    patch(stateless, "_functional_call", _functional_call)
    patch(torch.fx.GraphModule, "recompile", places.note_graph_lines, always=True)

    compiler = "torch._dynamo.convert_frame"
    after_import(compiler, lambda: patch(sys.modules[compiler], "_compile", _compile, always=True))
