"""Finds the user's line and module among PyTorch's frames and the code that it generates."""
import contextlib
import os
import re
import threading
import weakref
from types import CodeType, FrameType
from typing import Any

import torch

from husk import _places
from husk._pytorch.patching import Watch
from husk._tracebacks import OWN_FOLDER

_TORCH = os.path.dirname(torch.__file__) + os.sep

# An op that one of these files asks for is the business of a transform, not of the program.
MACHINERY = (OWN_FOLDER, contextlib.__file__, *(_TORCH + start for start in (
    "_functorch/", "_higher_order_ops/", "_ops.py", "autograd/__init__.py", "autograd/graph.py",
    "autograd/forward_ad.py", "autograd/function.py", "utils/_pytree.py")))

# These only pass an op on, for whoever called them.
BINDINGS = _TORCH + "_tensor.py", _TORCH + "functional.py", _TORCH + "_ops.py"

_STACK_ENTRY = re.compile(r'File "(.*)", line (\d+), in (.*)')

# For each graph's generated file, the user's line behind each of its lines.
_graph_lines: dict[str, dict[int, _places.Line]] = {}


def is_machinery(file: str) -> bool:
    return file.startswith(MACHINERY)


def is_library(file: str) -> bool:
    return (file.startswith((_TORCH, "<eval_with_key>")) or "/torchinductor_" in file
            or _places.is_library(file))


def users_line(stack_trace: str) -> _places.Line | None:
    entries = [_places.Line(file, function, int(line))
               for file, line, function in _STACK_ENTRY.findall(stack_trace)]
    return next((entry for entry in reversed(entries) if not is_library(entry.file)), None)


def note_graph_lines(graph: Any) -> Watch:
    yield
    lines = [users_line(node.stack_trace or "") for node in graph.graph.nodes]
    _graph_lines[graph.forward.__code__.co_filename] = {
        offset + graph._prologue_start: line for offset, index in (graph._lineno_map or {}).items()
        if index is not None and index < len(lines) and (line := lines[index])}


def describe(code: CodeType | _places.Line, offset: int) -> _places.Description | None:
    if isinstance(code, _places.Line):
        return _places.describe(code, offset)
    if lines := _graph_lines.get(code.co_filename):
        line = lines.get(_places.line_at(code, offset))
        return line and line.described()
    return None if is_library(code.co_filename) else _places.describe(code, offset)


class _Modules(threading.local):
    """The paths of the modules inside the outermost one that is running."""

    def __init__(self) -> None:
        self.outermost: weakref.ref[torch.nn.Module] | None = None
        self.paths: dict[int, str] = {}


_modules = _Modules()


def name_module(frame: FrameType, is_outermost: bool) -> str | None:
    module = frame.f_locals["self"]
    if isinstance(module, torch.fx.GraphModule):
        return None
    if is_outermost and not (_modules.outermost and _modules.outermost() is module):
        _modules.outermost, _modules.paths = weakref.ref(module), {}
    if id(module) not in _modules.paths:
        inside = torch.nn.Module.named_modules(module)
        _modules.paths = {id(member): path for path, member in inside} | _modules.paths
    path, kind = _modules.paths[id(module)], type(module).__name__
    return f"{path} ({kind})" if path else kind
