"""Asking about symbolic numbers, and the guards that they have left."""
from __future__ import annotations

from typing import Any, NamedTuple

import _husk
from _husk import Tensor

from torch._exceptions import GuardOnDataDependentSymNode
from torch._higher_order_ops._body import find_source_lines
from torch._missing import no_attribute
from torch._symbolic import SymBool, SymInt, _check
from torch._types import Symbolic

__all__ = ["GuardOnDataDependentSymNode", "ShapeEnv"]


class ShapeGuard(NamedTuple):
    expr: str
    sloc: str  # "file:line"


class ShapeEnv:
    """The symbols of one capture or fake mode."""

    def __init__(self) -> None:
        find_source_lines()
        self._env = _husk.new_shape_env()

    @classmethod
    def _around(cls, env: object) -> ShapeEnv:
        self = object.__new__(cls)
        self._env = env
        return self

    @property
    def guards(self) -> list[ShapeGuard]:
        return [ShapeGuard(text, f"{file}:{line}")
                for text, file, line in _husk.guards_of(self._env)]

    def format_guards(self, verbose: bool = False) -> str:
        return "\n".join(f" - {guard.expr}" + f"\n   made at {guard.sloc}" * verbose
                         for guard in self.guards)


def has_hint(a: Any) -> bool:
    return _husk.describe_symbol(a)[1] is not None


def statically_known_true(x: Any) -> bool:
    return x is True


def statically_known_false(x: Any) -> bool:
    return x is False


def guard_or_false(a: Any) -> bool:
    return has_hint(a) and bool(a)


def guard_or_true(a: Any) -> bool:
    return not has_hint(a) or bool(a)


def expect_true(a: Any) -> bool:
    return _husk.guard(a, True)


def constrain_range(a: Any, *, min: int | None, max: int | None = None) -> None:
    _check(min is None or a >= min)
    _check(max is None or a <= max)


def is_nested_int(s: Any) -> bool:
    return isinstance(s, SymInt) and _husk.describe_symbol(s)[2]


def is_concrete_int(a: Any) -> bool:
    return isinstance(a, int) or repr(a).lstrip("-").isdigit()


def has_free_symbols(val: Any) -> bool:
    if isinstance(val, Tensor):
        val = val.shape
    if isinstance(val, (tuple, list)):
        return any(map(has_free_symbols, val))
    return isinstance(val, Symbolic) and not is_concrete_int(val) and not is_nested_int(val)


def sym_eq(x: Any, y: Any) -> Any:
    if not isinstance(x, (tuple, list)):
        return x == y
    same: bool | SymBool = len(x) == len(y)
    for a, b in zip(x, y):
        same &= sym_eq(a, b)
    return same


guard_int, guard_float, guard_bool = int, float, bool

__getattr__ = no_attribute(__name__)
