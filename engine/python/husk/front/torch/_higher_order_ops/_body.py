"""A branch or a loop's body. The engine sees flat lists; this keeps the pytrees."""
from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from types import CodeType
from typing import Any

import _husk
from _husk import Tensor

from torch._data import tensor
from torch.func._call import Flat, Function, Label, Tree, name_of
from torch.utils._pytree import tree_flatten, tree_map

_NUMBERS = (bool, int, float)


class Mismatch(Exception):
    """A result has not the structure that it should."""


class _Text(str):
    __repr__ = str.__str__


def _outline(tree: Any) -> str:
    return repr(tree_map(lambda leaf: _Text(type(leaf).__name__), tree))


def tensors_of(tree: Any, what: str) -> Tree:
    return Tree(tree).require_tensors(RuntimeError, what)


class Values:
    """What is carried or returned: a pytree of tensors, of numbers, which travel as 0-d tensors,
    and of None."""

    def __init__(self, tree: Any) -> None:
        self.leaves, self.spec = tree_flatten(tree)
        self.slots = [i for i, leaf in enumerate(self.leaves) if leaf is not None]

    def tensors_in(self, tree: Any, who: str, expected: str) -> list[Tensor]:
        """`who` has given `tree`, which must be built like this one."""
        try:
            leaves = self.spec.flatten_up_to(tree)
        except ValueError:
            leaves = None
        if leaves is None or not all(map(self._fits, leaves, self.leaves)):
            raise Mismatch(f"{who} returns {_outline(tree)}, but {expected} "
                           f"{_outline(self.spec.unflatten(self.leaves))}")
        return [self._as_tensor(leaves[slot], self.leaves[slot]) for slot in self.slots]

    def tensors(self, what: str) -> list[Tensor]:
        for leaf in self.leaves:
            if not self._fits(leaf, leaf):
                raise RuntimeError(f"{what} must be tensors or numbers, not {type(leaf).__name__}")
        return [self._as_tensor(self.leaves[slot], None) for slot in self.slots]

    def holding(self, tensors: Sequence[Any]) -> Any:
        leaves = [None] * len(self.leaves)
        for slot, value in zip(self.slots, tensors):
            leaves[slot] = value
        return self.spec.unflatten(leaves)

    def finally_holding(self, tensors: Sequence[Tensor]) -> Any:
        """What began as a number ends as one, unless it differs by lane or by a graph's run."""
        return self.holding([
            value.item() if isinstance(self.leaves[slot], _NUMBERS) and value.ndim == 0
            and _husk.has_fixed_values(value) else value
            for slot, value in zip(self.slots, tensors)])

    @staticmethod
    def _fits(leaf: Any, model: Any) -> bool:
        return leaf is None if model is None else isinstance(leaf, (Tensor, *_NUMBERS))

    @staticmethod
    def _as_tensor(leaf: Any, model: Any) -> Tensor:
        if not isinstance(leaf, Tensor):
            return tensor(leaf)
        # To the user it is a number, which may be handed on as it is.
        return leaf.clone() if isinstance(model, _NUMBERS) else leaf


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
        return self.first.finally_holding(tensors)


@cache
def find_source_lines() -> None:
    from husk._places import tell_engine

    tell_engine()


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
