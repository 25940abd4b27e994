"""Pytrees: nested containers, taken apart into their leaves and put together again."""
from __future__ import annotations

from collections import OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from torch._missing import no_attribute
from torch._types import Size

Flatten = Callable[[Any], tuple[Iterable[Any], Any]]
Unflatten = Callable[[list[Any], Any], Any]
IsLeaf = Callable[[Any], bool] | None

# Flatten gives a container's children and a context, from which unflatten rebuilds it.
_containers: dict[Any, tuple[Flatten, Unflatten]] = {
    tuple: (lambda node: (node, None), lambda children, _: tuple(children)),
    Size: (lambda node: (node, None), lambda children, _: tuple(children)),
    list: (lambda node: (node, None), lambda children, _: children),
    dict: (lambda node: (node.values(), list(node)),
           lambda children, keys: dict(zip(keys, children))),
    OrderedDict: (lambda node: (node.values(), list(node)),
                  lambda children, keys: OrderedDict(zip(keys, children))),
    defaultdict: (lambda node: (node.values(), [node.default_factory, list(node)]),
                  lambda children, context: defaultdict(context[0], zip(context[1], children))),
    deque: (lambda node: (node, node.maxlen), deque),
    namedtuple: (lambda node: (node, type(node)), lambda children, cls: cls(*children)),
}


def register_pytree_node(cls: type, flatten_fn: Flatten, unflatten_fn: Unflatten, *,
                         serialized_type_name: str | None = None) -> None:
    if cls in _containers:
        raise ValueError(f"{cls.__name__} is a pytree node already")
    _containers[cls] = flatten_fn, unflatten_fn


def _container_type(node: Any) -> Any:
    if type(node) in _containers:
        return type(node)
    return namedtuple if isinstance(node, tuple) and hasattr(node, "_fields") else None


class TreeSpec:
    """The shape of a pytree. The type of a leaf is None."""

    __slots__ = ("type", "context", "children_specs", "num_leaves")

    def __init__(self, type: Any, context: Any, children_specs: list[TreeSpec]) -> None:
        self.type = type
        self.context = context
        self.children_specs = children_specs
        self.num_leaves: int = sum([child.num_leaves for child in children_specs]) if type else 1

    def __eq__(self, other: object) -> bool:
        return (isinstance(other, TreeSpec) and self.type is other.type
                and self.context == other.context and self.children_specs == other.children_specs)

    def __repr__(self) -> str:
        if self.is_leaf():
            return "*"
        context = f"{self.context}, " if self.context else ""
        return f"TreeSpec({self.type.__name__}, {context}{self.children_specs})"

    @property
    def num_children(self) -> int:
        return len(self.children_specs)

    def is_leaf(self) -> bool:
        return self.type is None

    def unflatten(self, leaves: Iterable[Any]) -> Any:
        leaves = list(leaves)
        if len(leaves) != self.num_leaves:
            raise ValueError(f"{self} has {self.num_leaves} leaves, not {len(leaves)}")
        return self._build(iter(leaves))

    def flatten_up_to(self, tree: Any) -> list[Any]:
        """The parts of `tree` that lie where this has its leaves."""
        if self.is_leaf():
            return [tree]
        children = self._children_of(tree)
        if children is None:
            raise ValueError(f"{tree_structure(tree)} does not have the structure {self}")
        return [part for spec, child in zip(self.children_specs, children)
                for part in spec.flatten_up_to(child)]

    def _build(self, leaves: Iterator[Any]) -> Any:
        if self.type is None:
            return next(leaves)
        children = [child._build(leaves) for child in self.children_specs]
        return _containers[self.type][1](children, self.context)

    def _keys(self) -> list[Any] | None:
        if self.type is defaultdict:
            return list(self.context[1])
        return self.context if self.type in (dict, OrderedDict) else None

    def _children_of(self, node: Any) -> list[Any] | None:
        """None unless `node` is a container like the one at the top of this tree."""
        keys = self._keys()
        if keys is not None and isinstance(node, dict):
            return [node[key] for key in keys] if set(keys) == set(node) else None
        if _container_type(node) is not self.type:
            return None
        children, context = _containers[self.type][0](node)
        children = list(children)
        return children if context == self.context and len(children) == self.num_children else None

    def _paths(self) -> list[str]:
        """For each leaf, the Python that reaches it: "[0]['w']"."""
        if self.is_leaf():
            return [""]
        if self.type is namedtuple:
            steps = [f".{field}" for field in self.context._fields]
        else:
            steps = [f"[{key!r}]" for key in self._keys() or range(self.num_children)]
        return [step + rest for step, child in zip(steps, self.children_specs)
                for rest in child._paths()]


_LEAF = TreeSpec(None, None, [])


def _take_apart(node: Any, leaves: list[Any], is_leaf: IsLeaf) -> TreeSpec:
    kind = _container_type(node)
    if kind is None or (is_leaf and is_leaf(node)):
        leaves.append(node)
        return _LEAF
    children, context = _containers[kind][0](node)
    return TreeSpec(kind, context, [_take_apart(child, leaves, is_leaf) for child in children])


def tree_flatten(tree: Any, is_leaf: IsLeaf = None) -> tuple[list[Any], TreeSpec]:
    leaves: list[Any] = []
    return leaves, _take_apart(tree, leaves, is_leaf)


def tree_unflatten(leaves: Iterable[Any], treespec: TreeSpec) -> Any:
    return treespec.unflatten(leaves)


def tree_leaves(tree: Any, is_leaf: IsLeaf = None) -> list[Any]:
    return tree_flatten(tree, is_leaf)[0]


def tree_structure(tree: Any, is_leaf: IsLeaf = None) -> TreeSpec:
    return tree_flatten(tree, is_leaf)[1]


def tree_map(func: Callable[..., Any], tree: Any, *rests: Any, is_leaf: IsLeaf = None) -> Any:
    leaves, spec = tree_flatten(tree, is_leaf)
    return spec.unflatten(map(func, leaves, *map(spec.flatten_up_to, rests)))


def tree_map_only(kind: type | tuple[type, ...], func: Callable[[Any], Any], tree: Any,
                  is_leaf: IsLeaf = None) -> Any:
    return tree_map(lambda leaf: func(leaf) if isinstance(leaf, kind) else leaf, tree,
                    is_leaf=is_leaf)


def tree_all(pred: Callable[[Any], bool], tree: Any, is_leaf: IsLeaf = None) -> bool:
    return all(map(pred, tree_leaves(tree, is_leaf)))


def tree_any(pred: Callable[[Any], bool], tree: Any, is_leaf: IsLeaf = None) -> bool:
    return any(map(pred, tree_leaves(tree, is_leaf)))


__getattr__ = no_attribute(__name__)
