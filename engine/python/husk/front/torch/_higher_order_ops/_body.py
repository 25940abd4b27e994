"""A branch or a loop's body. The engine sees flat lists; this keeps the pytrees."""
from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from types import CodeType
from typing import Any

import _husk
from _husk import Tensor

from torch._data import tensor
from torch._types import Symbolic, float64
from torch.func._call import Flat, Function, Label, Tree, name_of
from torch.utils._pytree import tree_flatten, tree_map

_NUMBERS = (bool, int, float, Symbolic)


class Mismatch(Exception):
    """A result has not the structure that it should."""


class _Text(str):
    __repr__ = str.__str__


def _outline(tree: Any) -> str:
    return repr(tree_map(lambda leaf: _Text(type(leaf).__name__), tree))


def tensors_of(tree: Any, what: str) -> Tree:
    return Tree(tree).require_tensors(RuntimeError, what)


class Values:
    """What is carried or returned: a pytree of tensors, numbers and None.

    A number travels as a 0-d tensor. The user's code gets it back as a number, unless it differs by
    lane or by a graph's run.
    """

    def __init__(self, tree: Any) -> None:
        self.leaves, self.spec = tree_flatten(tree)
        self.slots = [i for i, leaf in enumerate(self.leaves) if leaf is not None]
        self.numbers = {slot for slot in self.slots if isinstance(self.leaves[slot], _NUMBERS)}

    def tensors_in(self, tree: Any, who: str, expected: str) -> list[Tensor]:
        """`who` has given `tree`, which must be built like this one."""
        try:
            leaves = self.spec.flatten_up_to(tree)
        except ValueError:
            leaves = None
        if leaves is None or not all(map(_fits, leaves, self.leaves)):
            raise Mismatch(f"{who} returns {_outline(tree)}, but {expected} "
                           f"{_outline(self.spec.unflatten(self.leaves))}")
        self.numbers = {slot for slot in self.numbers if not _is_real_tensor(leaves[slot])}
        return [_as_tensor(leaves[slot]) for slot in self.slots]

    def tensors(self, what: str) -> list[Tensor]:
        for leaf in self.leaves:
            if not _fits(leaf, leaf):
                raise RuntimeError(f"{what} must be tensors or numbers, not {type(leaf).__name__}")
        return [_as_tensor(self.leaves[slot]) for slot in self.slots]

    def holding(self, tensors: Sequence[Tensor]) -> Any:
        leaves: list[Any] = [None] * len(self.leaves)
        for slot, value in zip(self.slots, tensors):
            is_number = slot in self.numbers and value.ndim == 0  # else a stack of them
            leaves[slot] = _as_number(value) if is_number else value
        return self.spec.unflatten(leaves)


def _fits(leaf: Any, model: Any) -> bool:
    return leaf is None if model is None else isinstance(leaf, (Tensor, *_NUMBERS))


def _is_real_tensor(leaf: Any) -> bool:
    return isinstance(leaf, Tensor) and _husk.has_fixed_values(leaf)


def _as_tensor(leaf: Tensor | float) -> Tensor:
    if isinstance(leaf, Tensor):
        return leaf
    return tensor(leaf, dtype=float64 if isinstance(leaf, float) else None)


def _as_number(value: Tensor) -> Any:
    """Where that cannot be, a copy, which may be updated by `+=` and handed on like a number."""
    return value.item() if _is_real_tensor(value) else value.clone()


class Results:
    """Results whose structure is that of the first to come."""

    first: Values | None = None

    def tensors_in(self, tree: Any, who: str, earlier: str) -> list[Tensor]:
        if self.first:
            return self.first.tensors_in(tree, who, earlier)
        self.first = Values(tree)
        return self.first.tensors(f"the results of {who}")

    def holding(self, tensors: Sequence[Tensor]) -> Any:
        assert self.first, "the engine runs a body at least once"
        return self.first.holding(tensors)


@cache
def find_source_lines() -> None:
    from husk._engine import find_places

    find_places()


def _code_of(function: Any) -> CodeType | None:
    inner = (function.func if isinstance(function, partial)
             else getattr(function, "__wrapped__", None) or getattr(function, "forward", None))
    return _code_of(inner) if inner else getattr(function, "__code__", None)


class Body:
    """`arguments` makes the function's arguments of flat tensors; `flatten` undoes its result."""

    def __init__(self, api: str, function: Function, arguments: Callable[[Flat], Sequence[Any]],
                 flatten: Callable[[Any], list[Tensor]]) -> None:
        if not callable(function):
            raise RuntimeError(f"{api} needs a function, not {type(function).__name__}")
        self.api = api
        self.function = function
        self.arguments = arguments
        self.flatten = flatten
        find_source_lines()

    def run(self, inputs: Flat) -> Any:
        return self.function(*self.arguments(inputs))

    def split(self, output: Any) -> tuple[list[Tensor], list[Tensor], list[int]] | str:
        """A text is a complaint, which the engine raises at the line that returned `output`."""
        try:
            return self.flatten(output), [], []
        except Mismatch as mismatch:
            return f"{self.api}: {mismatch}"

    def code(self) -> CodeType | None:
        return _code_of(self.function)

    def output_labels(self) -> list[Label]:
        return []

    def describe(self) -> tuple[str, CodeType | None]:
        return name_of(self.function), self.code()
