"""One step of a graph."""
from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

from torch._missing import lacks, no_attribute


def map_aggregate(a: Any, fn: Callable[[Any], Any]) -> Any:
    if isinstance(a, (tuple, list)):
        return type(a)(map_aggregate(item, fn) for item in a)
    if isinstance(a, dict):
        return {key: map_aggregate(item, fn) for key, item in a.items()}
    return fn(a)


def map_arg(a: Any, fn: Callable[[Node], Any]) -> Any:
    return map_aggregate(a, lambda item: fn(item) if isinstance(item, Node) else item)


class _Reference(str):
    __repr__ = str.__str__


def _spell(argument: Any) -> str:
    return repr(map_arg(argument, lambda node: _Reference(f"%{node.name}")))


class Node:
    """Only `meta` may be changed: the engine runs the graph, and would not see other edits."""

    name: str
    op: str
    target: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    users: dict[Node, None]
    all_input_nodes: list[Node]
    meta: dict[str, Any]
    next: Node
    prev: Node

    def __init__(self, name: str, op: str, target: Any, args: tuple[Any, ...],
                 kwargs: dict[str, Any], meta: dict[str, Any]) -> None:
        inputs: dict[Node, None] = {}
        map_arg((args, kwargs), inputs.setdefault)
        vars(self).update(name=name, op=op, target=target, args=args, kwargs=kwargs, meta=meta,
                          users={}, all_input_nodes=list(inputs))
        for node in inputs:
            node.users[self] = None

    def __setattr__(self, name: str, value: object) -> None:
        if name != "meta":
            raise AttributeError(lacks("graphs that can be edited"))
        vars(self)[name] = value

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(lacks(f"Node.{name}"))

    def __repr__(self) -> str:
        return self.name

    @property
    def stack_trace(self) -> str | None:
        return self.meta.get("stack_trace")

    def format_node(self) -> str:
        if self.op == "output":
            return f"return {self.args[0]!r}"
        text = f"%{self.name} : [num_users={len(self.users)}] = {self.op}"
        if self.op != "call_function":
            return f"{text}[target={self.target}]"
        target = f"{self.target.__module__.lstrip('_')}.{self.target.__name__}"
        arguments = f"args = {_spell(self.args)}, kwargs = {_spell(self.kwargs)}"
        return f"{text}[target={target}]({arguments})"


__getattr__ = no_attribute(__name__)
