"""The nodes of one of the engine's graphs, in the form that torch.fx gives them."""
from __future__ import annotations

import builtins
import math
import operator
from typing import Any, NoReturn

import _husk
from _husk import Tensor

from torch import _symbolic
from torch._missing import lacks, no_attribute
from torch._types import Symbolic
from torch.func._call import RANDOMNESS, Flat, Tree
from torch.fx.node import Node, map_aggregate
from torch.ops import aten, higher_order

# A node's name, its fake value, and where it comes from: file, line, function and code.
Facts = tuple[str, Tensor | Symbolic | None, tuple[str, int, str, str] | None]


def _without_tensors(tree: Tree) -> Tree:
    for slot in tree.slots:
        tree.leaves[slot] = None
    return tree


class Signature:
    """The pytrees around a graph's flat tensors. Their other leaves are frozen in."""

    def __init__(self, arguments: Tree, stems: list[str], results: Tree) -> None:
        self.arguments = _without_tensors(arguments)
        self.stems = stems
        self.results = _without_tensors(results)

    def tensors_in(self, args: tuple[Any, ...]) -> list[Any]:
        spec = self.arguments.spec.children_specs[0]
        if len(args) != spec.num_children:
            raise TypeError(f"the graph takes {spec.num_children} arguments, not {len(args)}")
        leaves = spec.flatten_up_to(args)
        return [leaves[slot] for slot in self.arguments.slots]

    def returning(self, outputs: Flat | list[Node]) -> Any:
        return self.results.holding(outputs)


class _Builder:
    """The engine calls a method for each node, in order."""

    def __init__(self, graph: object) -> None:
        self.graph = graph
        self.inputs: list[Node] = []
        self.steps: list[Node] = []
        self.scalars: dict[int, Node] = {}  # by the handle of the expression that each computes

    def _named(self, argument: Any) -> Any:
        return self.scalars[argument._state[0]] if isinstance(argument, Symbolic) else argument

    def _node(self, facts: Facts, op: str, target: Any, args: tuple[Any, ...] = (),
              kwargs: dict[str, Any] | None = None) -> Node:
        name, value, place = facts
        meta: dict[str, Any] = {} if value is None else {"val": value}
        if place:
            meta["stack_trace"] = '  File "{}", line {}, in {}\n    {}\n'.format(*place)
        args, kwargs = map_aggregate((args, kwargs or {}), self._named)
        node = Node(name, op, target, args, kwargs or {}, meta)
        if isinstance(value, Symbolic):
            self.scalars[value._state[0]] = node
        return node

    def _step(self, *fields: Any) -> Node:
        self.steps.append(self._node(*fields))
        return self.steps[-1]

    def input(self, facts: Facts, details: tuple[()]) -> Node:
        self.inputs.append(self._node(facts, "placeholder", facts[0]))
        return self.inputs[-1]

    def constant(self, facts: Facts, details: tuple[()]) -> Node:
        return self._step(facts, "get_attr", facts[0])

    def call(self, facts: Facts, details: tuple[str, list[Any], dict[str, Any]]) -> Node:
        name, args, kwargs = details
        examples = [arg.meta["val"] if isinstance(arg, Node) else arg for arg in args]
        target = getattr(aten, name)._overload_for(examples)
        return self._step(facts, "call_function", target, tuple(args), kwargs)

    def item(self, facts: Facts, details: tuple[Node, int]) -> Node:
        details[0].meta["val"] += (facts[1],)
        return self._step(facts, "call_function", operator.getitem, details)

    def control(self, facts: Facts, details: tuple[Any, ...]) -> Node:
        name, predicate, subgraphs, lists, (modes, randomness, reverse, length, fused) = details
        bodies = [graph and self._step((graph, None, None), "get_attr", graph)
                  for graph in subgraphs]
        options = {"in_dims" if name == "vmap" else "varies": modes, "reverse": bool(reverse),
                   "randomness": randomness and RANDOMNESS[randomness], "length": length,
                   "fused": fused}
        node = self._step(facts, "call_function", getattr(higher_order, name),
                          (*[predicate] * (name == "cond"), *bodies, *lists),
                          {option: value for option, value in options.items() if value})
        node.meta["val"] = ()
        return node

    def part(self, facts: Facts, details: tuple[list[Node], str]) -> Node:
        return self._step(facts, "call_function", getattr, (*details[0], details[1]))

    def subclass(self, facts: Facts, details: tuple[list[Node], int]) -> Node:
        graph, index = self.graph, details[1]

        def __tensor_unflatten__(parts: list[Tensor]) -> Tensor:
            return _husk.run_subclass_node(graph, index, parts)

        return self._step(facts, "call_function", __tensor_unflatten__, (details[0],))

    def size(self, facts: Facts, details: tuple[list[Node], int]) -> Node:
        return self._step(facts, "call_function", aten.sym_size, (*details[0], details[1]))

    def stride(self, facts: Facts, details: tuple[list[Node], int]) -> Node:
        return self._step(facts, "call_function", aten.sym_stride, (*details[0], details[1]))

    def value(self, facts: Facts, details: tuple[list[Node], int]) -> Node:
        return self._step(facts, "call_function", aten._local_scalar_dense, tuple(details[0]))

    def free(self, facts: Facts, details: tuple[list[Node], str]) -> Node:
        return self._step(facts, "get_attr", f"outer.{details[1]}")

    def arithmetic(self, facts: Facts, details: tuple[list[Any], str]) -> Node:
        operands, name = details
        homes = _symbolic, operator, math, builtins
        target = next(getattr(home, name) for home in homes if hasattr(home, name))
        return self._step(facts, "call_function", target, tuple(operands))

    def guard(self, facts: Facts, details: tuple[list[Node], str]) -> Node:
        return self._step(facts, "call_function", aten._assert_scalar,
                          (*details[0], f"the guard {details[1]} fails"))

    def add_frozen_inputs(self, signature: Signature) -> None:
        tensors = set(signature.arguments.slots)
        for i, (stem, leaf) in enumerate(zip(signature.stems, signature.arguments.leaves)):
            if i not in tensors:
                name = f"{stem}_frozen_{i}"
                self.inputs.insert(i, Node(name, "placeholder", name, (), {}, {"val": leaf}))


def _returned(outputs: list[Node], signature: Signature | None) -> Any:
    """Nested results are a flat list here."""
    if not signature:
        return tuple(outputs)
    results = signature.results
    if results.spec.type in (None, tuple, list) and all(
            child.is_leaf() for child in results.spec.children_specs):
        return signature.returning(outputs)
    return Tree(signature.returning(outputs)).leaves


class Graph:
    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError(lacks("graphs that are built by hand"))

    nodes: tuple[Node, ...]

    @classmethod
    def _of(cls, graph: object, signature: Signature | None) -> Graph:
        builder = _Builder(graph)
        outputs = _husk.graph_nodes(graph, builder)
        if signature:
            builder.add_frozen_inputs(signature)
        output = Node("output", "output", "output", (_returned(outputs, signature),), {}, {})
        self = object.__new__(cls)
        self.nodes = (*builder.inputs, *builder.steps, output)
        for before, after in zip(self.nodes, self.nodes[1:]):
            vars(before)["next"], vars(after)["prev"] = after, before
        return self

    def find_nodes(self, *, op: str, target: Any = None, sort: bool = True) -> list[Node]:
        return [node for node in self.nodes if node.op == op and target in (None, node.target)]

    def output_node(self) -> Node:
        return self.nodes[-1]

    def lint(self) -> None:
        """A graph that cannot be edited is always well formed."""

    def __str__(self) -> str:
        return "\n    ".join(["graph():", *(node.format_node() for node in self.nodes)])

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(lacks(f"Graph.{name}"))


__getattr__ = no_attribute(__name__)
