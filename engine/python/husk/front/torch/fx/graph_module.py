"""A graph as a module, whose members are its constants and subgraphs."""
from __future__ import annotations

from typing import Any

import _husk
from _husk import Tensor

from torch._missing import lacks, no_attribute
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.fx.graph import Graph, Signature
from torch.nn import Module, Parameter

_INDENT = 4


class _Captured:
    """What copies of a module share."""

    def __init__(self, graph: object, signature: Signature | None) -> None:
        self.graph = graph
        self.signature = signature  # a subgraph has none: it takes and gives flat tensors
        self.name, self.parts = _husk.graph_parts(graph)
        self.constants = [name for name, part in self.parts if isinstance(part, Tensor)]
        self.nodes: Graph | None = None

    def __deepcopy__(self, memo: object) -> _Captured:
        return self


class GraphModule(Module):
    _captured: _Captured

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError(lacks("graphs that are built by hand"))

    @classmethod
    def _around(cls, graph: object, signature: Signature | None = None) -> GraphModule:
        self = object.__new__(cls)
        Module.__init__(self)
        self._captured = _Captured(graph, signature)
        for name, part in self._captured.parts:
            if isinstance(part, Parameter):
                self.register_parameter(name, part)
            elif isinstance(part, Tensor):
                self.register_buffer(name, part)
            else:
                self.add_module(name, cls._around(part))
        return self

    def forward(self, *args: Any) -> Any:
        captured = self._captured
        signature = captured.signature
        outputs = _husk.run_graph(captured.graph, signature.tensors_in(args) if signature else args,
                                  [getattr(self, name) for name in captured.constants])
        return signature.returning(outputs) if signature else outputs

    @property
    def graph(self) -> Graph:
        captured = self._captured
        captured.nodes = captured.nodes or Graph._of(captured.graph, captured.signature)
        return captured.nodes

    @property
    def shape_env(self) -> ShapeEnv | None:
        env = _husk.graph_env(self._captured.graph)
        return ShapeEnv._around(env) if env else None

    @property
    def code(self) -> str:
        return _husk.graph_code(self._captured.graph, False, False, False, 0)

    def recompile(self) -> None:
        """Nothing can have changed."""

    def print_readable(self, print_output: bool = True, include_stride: bool = False,
                       include_device: bool = False) -> str:
        text = self._readable(self._captured.name, include_stride, include_device, 0)
        if print_output:
            print(text)
        return text

    def _readable(self, name: str, strides: bool, devices: bool, indent: int) -> str:
        inner = indent + _INDENT
        children = [child._readable(path, strides, devices, inner)
                    for path, child in self.named_children() if isinstance(child, GraphModule)]
        forward = _husk.graph_code(self._captured.graph, True, strides, devices, inner)
        return "\n".join([f"{' ' * indent}class {name}(torch.nn.Module):\n{forward}", *children])

    def __str__(self) -> str:
        return f"{self!r}\n\n{self.code}"


__getattr__ = no_attribute(__name__)
