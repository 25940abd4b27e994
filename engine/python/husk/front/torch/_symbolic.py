"""SymInt, SymFloat and SymBool. The engine keeps the expressions, and these give them operators."""
from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import _husk

from torch._types import DTYPES, Symbolic, bool_, int64

_NUMBERS = (int, float, Symbolic)
_LARGEST_EXPANDED_POWER = 8

Method = Callable[[Any, Any], Any]


def _binary(name: str, reflected: bool = False) -> Method:
    def method(self: Any, other: Any) -> Any:
        if not isinstance(other, _NUMBERS):
            return NotImplemented
        return _husk.combine(name, other, self) if reflected else _husk.combine(name, self, other)

    return method


def _both_ways(name: str) -> tuple[Method, Method]:
    return _binary(name), _binary(name, reflected=True)


def _integer_power(base: Any, exponent: Any) -> Any:
    return _husk.combine("pow", base, exponent) if exponent < 0 else int(base) ** int(exponent)


def _power(base: Any, exponent: Any) -> Any:
    if not isinstance(base, _NUMBERS) or not isinstance(exponent, _NUMBERS):
        return NotImplemented
    if isinstance(base, (float, SymFloat)) or isinstance(exponent, (float, SymFloat)):
        return _husk.combine("pow", base, exponent)
    if isinstance(exponent, int) and 0 <= exponent <= _LARGEST_EXPANDED_POWER:
        return _power(base, exponent - 1) * base if exponent else 1
    return _integer_power(base, exponent)


class _Number(Symbolic):
    __slots__ = ()

    @staticmethod
    def _wrap(handle: int, dtype: int) -> _Number:
        kind = SymInt if DTYPES[dtype] is int64 else SymBool if DTYPES[dtype] is bool_ else SymFloat
        number = object.__new__(kind)
        number._state = handle, dtype
        return number

    __add__, __radd__ = _both_ways("add")
    __sub__, __rsub__ = _both_ways("sub")
    __mul__, __rmul__ = _both_ways("mul")
    __truediv__, __rtruediv__ = _both_ways("truediv")
    __floordiv__, __rfloordiv__ = _both_ways("floordiv")
    __mod__, __rmod__ = _both_ways("mod")
    __lt__, __gt__ = _both_ways("lt")
    __le__, __ge__ = _both_ways("le")
    __eq__ = _binary("eq")
    __ne__ = _binary("ne")
    __pow__ = _power

    def __rpow__(self, base: Any) -> Any:
        return _power(base, self)

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __neg__(self) -> Any:
        return self * -1

    def __pos__(self) -> Any:
        return self

    def __abs__(self) -> Any:
        return sym_max(self, -self)

    def __floor__(self) -> Any:
        return _husk.combine("floor", self)

    def __ceil__(self) -> Any:
        return _husk.combine("ceil", self)

    def __trunc__(self) -> Any:
        return _husk.combine("trunc", self)

    def __round__(self, ndigits: int | None = None) -> Any:
        if ndigits is None:
            return _husk.combine("round", self)
        return round(_husk.specialize(self), ndigits)

    def __bool__(self) -> bool:
        return _husk.guard(self, False)

    def __int__(self) -> int:
        return int(_husk.specialize(self.__trunc__()))

    def __float__(self) -> float:
        return float(_husk.specialize(self))

    def __hash__(self) -> int:
        return hash(self._state if _husk.describe_symbol(self)[2] else _husk.specialize(self))

    def __repr__(self) -> str:
        return _husk.describe_symbol(self)[0]

    def __format__(self, specification: str) -> str:
        return repr(self)

    def __deepcopy__(self, memo: object) -> _Number:
        return self


class SymInt(_Number):
    __module__ = "torch"
    __slots__ = ()
    __index__ = _Number.__int__

    def __lshift__(self, bits: int) -> Any:
        return self * 2 ** int(bits)

    def __rshift__(self, bits: int) -> Any:
        return self // 2 ** int(bits)


class SymFloat(_Number):
    __module__ = "torch"
    __slots__ = ()

    def is_integer(self) -> Any:
        return self % 1 == 0


class SymBool(_Number):
    __module__ = "torch"
    __slots__ = ()
    __and__, __rand__ = _both_ways("and_")
    __or__, __ror__ = _both_ways("or_")


wrap = _Number._wrap
_husk.set_symbol_class(_Number)


def sym_max(a: Any, b: Any) -> Any:
    return _husk.combine("sym_max", a, b)


def sym_min(a: Any, b: Any) -> Any:
    return _husk.combine("sym_min", a, b)


def sym_float(a: Any) -> Any:
    return _husk.combine("sym_float", a) if isinstance(a, Symbolic) else float(a)


def sym_int(a: Any) -> Any:
    return _husk.combine("trunc", a) if isinstance(a, Symbolic) else int(a)


def sym_sqrt(a: Any) -> Any:
    return _husk.combine("pow", a, 0.5)


def sym_not(a: Any) -> Any:
    return _husk.negate(a) if isinstance(a, SymBool) else not a


def sym_ite(b: Any, t: Any, f: Any) -> Any:
    if not isinstance(b, SymBool):
        return t if b else f
    if isinstance(t, (bool, SymBool)):
        return b & t | sym_not(b) & f
    return b * t + sym_not(b) * f


def sym_sum(*args: Any) -> Any:
    return sum(args[0] if len(args) == 1 and isinstance(args[0], Iterable) else args)


def _checker(error: type[Exception]) -> Callable[..., None]:
    def check(cond: Any, message: Callable[[], str] | None = None) -> None:
        """What depends on data is taken to hold, and checked when the graph runs."""
        if not isinstance(cond, (bool, SymBool)):
            raise TypeError(f"a check needs a bool, not {type(cond).__name__}")
        if not _husk.guard(cond, True):
            raise error(message() if message else "a condition that must hold does not")

    return check


_check, _check_value, _check_index = map(_checker, (RuntimeError, ValueError, IndexError))


def _check_is_size(i: Any, message: Callable[[], str] | None = None, *, max: Any = None) -> None:
    _check(i >= 0, message)
    if max is not None:
        _check(i <= max, message)
