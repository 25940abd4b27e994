"""Runs a graph node by node, through methods that a subclass may replace."""
from __future__ import annotations

from typing import Any

from torch.fx.graph_module import GraphModule
from torch.fx.node import Node, map_arg
from torch.utils._pytree import tree_leaves

Args = tuple[Any, ...]
Keywords = dict[str, Any]


class Interpreter:
    def __init__(self, module: GraphModule) -> None:
        self.module = module
        self.graph = module.graph
        self.env: dict[Node, Any] = {}

    def run(self, *args: Any) -> Any:
        self.args_iter = iter(tree_leaves(args))
        self.env = {}
        for node in self.graph.nodes:
            self.env[node] = self.run_node(node)
        returned = self.env[self.graph.output_node()]
        signature = self.module._captured.signature
        return signature.results.spec.unflatten(tree_leaves(returned)) if signature else returned

    def run_node(self, n: Node) -> Any:
        return getattr(self, n.op)(n.target, *self.fetch_args_kwargs_from_env(n))

    def fetch_args_kwargs_from_env(self, n: Node) -> Any:
        return map_arg((n.args, n.kwargs), self.env.__getitem__)

    def placeholder(self, target: str, args: Args, kwargs: Keywords) -> Any:
        for value in self.args_iter:
            return value
        raise RuntimeError(f"no argument was given for {target}")

    def get_attr(self, target: str, args: Args, kwargs: Keywords) -> Any:
        return getattr(self.module, target)

    def call_function(self, target: Any, args: Args, kwargs: Keywords) -> Any:
        return target(*args, **kwargs)

    def output(self, target: str, args: Args, kwargs: Keywords) -> Any:
        return args[0]
