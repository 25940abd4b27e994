"""One call of a transformed function. The engine sees flat lists; this keeps the pytrees."""
from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial, update_wrapper
from types import CodeType
from typing import Any

import _husk
from _husk import Tensor

from husk._naming import options_json, parameters_of, plain_name_of
from torch._mistakes import mistaken
from torch.utils._pytree import tree_flatten

Flat = tuple[Tensor, ...]
Function = Callable[..., Any]
Label = tuple[str, str | None]

RANDOMNESS = ("error", "same", "different")


def randomness_code(randomness: str) -> int:
    if randomness not in RANDOMNESS:
        raise RuntimeError(f"randomness must be 'error', 'same' or 'different', not {randomness!r}")
    return RANDOMNESS.index(randomness)


def check_chunk_size(api: str, chunk_size: int | None) -> None:
    if chunk_size is not None and chunk_size <= 0:
        raise ValueError(f"{api}: chunk_size must be positive or None, not {chunk_size}")


def name_of(function: Any) -> str:
    if hasattr(function, "_transform"):
        return f"{function._transform.api}({name_of(function._transform.function)})"
    if isinstance(function, partial):
        return name_of(function.func)
    return plain_name_of(function)


class Transform:
    """A transform with its options. The public function `api` must be what creates it."""

    def __init__(self, api: str, function: Function, **options: Any) -> None:
        caller = sys._getframe(2)
        self.api = api
        self.function = function
        self.options = options
        self.built_at = caller.f_code, caller.f_lasti

    def dress(self, transformed: Function) -> Function:
        update_wrapper(transformed, self.function, updated=())
        vars(transformed)["_transform"] = self
        return transformed


class Tree:
    """A pytree, some of whose tensors pass through the engine and come back changed."""

    def __init__(self, tree: Any) -> None:
        self.leaves, self.spec = tree_flatten(tree)
        self.slots = [i for i, leaf in enumerate(self.leaves) if isinstance(leaf, Tensor)]

    def tensors(self) -> list[Tensor]:
        return [self.leaves[slot] for slot in self.slots]

    def require_tensors(self, error: type[Exception], what: str, cause: str | None = None) -> Tree:
        for leaf in self.leaves:
            if not isinstance(leaf, Tensor):
                raise mistaken(cause, error(f"{what} must be tensors, not {type(leaf).__name__}"))
        return self

    def holding(self, tensors: Iterable[Any]) -> Any:
        leaves = self.leaves.copy()
        for slot, tensor in zip(self.slots, tensors):
            leaves[slot] = tensor
        return self.spec.unflatten(leaves)

    def paths(self) -> list[str]:
        paths = self.spec._paths()
        return [paths[slot] for slot in self.slots]


class OpenTree(Tree):
    """In this one a jagged tensor passes as its values, and comes back jagged."""

    def __init__(self, tree: Any) -> None:
        super().__init__(tree)
        self.jagged = {slot: self.leaves[slot] for slot in self.slots
                       if self.leaves[slot].is_nested}
        for slot, jagged in self.jagged.items():
            self.leaves[slot] = jagged._values

    def holding(self, tensors: Iterable[Any]) -> Any:
        if self.jagged:
            tensors = [self.jagged[slot]._with(tensor) if slot in self.jagged else tensor
                       for slot, tensor in zip(self.slots, tensors)]
        return Tree.holding(self, tensors)


class Call:
    """The extension calls `run` and `split`, and the other methods only while recording."""

    outputs: Tree
    tree: type[Tree] = Tree

    def __init__(self, transform: Transform, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.transform = transform
        self.arguments = self.tree((args, kwargs))

    def start(self, kind: str, modes: Sequence[int], tangents: Sequence[Tensor] = (),
              chunk_size: int | None = None, randomness: int = 0,
              flag: bool = False) -> _husk.Result:
        return _husk.transform(kind, self.transform.api, self, self.arguments.tensors(), modes,
                               tangents, chunk_size or 0, randomness, flag)

    def run(self, inputs: tuple[Tensor, ...]) -> Any:
        args, kwargs = self.arguments.holding(inputs)
        return self.transform.function(*args, **kwargs)

    def split(self, output: Any) -> tuple[list[Tensor], list[Tensor], list[int]]:
        """Returns the outputs, the aux tensors and, under vmap, each output's batch dimension."""
        raise NotImplementedError

    def code(self) -> CodeType | None:
        return getattr(self.transform.function, "__code__", None)

    def input_labels(self) -> list[Label]:
        positional, keywords = self.arguments.spec.children_specs
        names = parameters_of(self.transform.function)
        roots: list[Label] = [(f"args[{i}]", names[i] if i < len(names) else None)
                              for i in range(positional.num_children)]
        roots += ((f"kwargs[{key!r}]", key) for key in keywords.context)
        specs = positional.children_specs + keywords.children_specs
        labels = [(path + rest, name and name + rest)
                  for (path, name), spec in zip(roots, specs) for rest in spec._paths()]
        return [labels[slot] for slot in self.arguments.slots]

    def output_labels(self) -> list[Label]:
        """A path is where the tensor will be in the transform's result."""
        return [(path, None) for path in self.outputs.paths()]

    def describe(self) -> tuple[str, str, tuple[CodeType, int], list[Label]]:
        transform = self.transform
        function = transform.function
        if transform.api == "hessian":
            function = vars(function)["_transform"].function
        return (name_of(function), options_json(transform.options), transform.built_at,
                self.input_labels())
