"""Element types, shapes and devices."""
import math
import sys

import _husk

from torch._missing import lacks


class dtype:
    __module__ = "torch"

    def __init__(self, name: str, code: str, itemsize: int) -> None:
        self._name = name
        self._code = code  # as the struct module spells it
        self.itemsize = itemsize
        self.is_floating_point = code in "fd"
        self._array_type = "|b1" if code == "?" else f"={'f' if code in 'fd' else 'i'}{itemsize}"
        self.is_complex = False
        self.is_signed = code != "?"

    def __repr__(self) -> str:
        return f"torch.{self._name}"

    def __reduce__(self) -> str:
        return self._name


# In order of promotion.
DTYPES = bool_, int32, int64, float32, float64 = (
    dtype("bool", "?", 1),
    dtype("int32", "i", 4),
    dtype("int64", "q", 8),
    dtype("float32", "f", 4),
    dtype("float64", "d", 8),
)


def category(type: dtype) -> int:
    """A result can be written to a tensor of its own category or a higher one."""
    return (type is not bool_) + type.is_floating_point


def promote_types(type1: dtype, type2: dtype) -> dtype:
    return max(type1, type2, key=DTYPES.index)


class finfo:
    def __init__(self, type: dtype | None = None) -> None:
        type = type or _husk.get_default_dtype()
        if not type.is_floating_point:
            raise TypeError(f"finfo needs a floating-point dtype, not {type}; use iinfo")
        fraction_bits, max_exponent = (23, 127) if type is float32 else (52, 1023)
        self.dtype = type._name
        self.bits = 8 * type.itemsize
        self.eps = 2.0 ** -fraction_bits
        self.max = (2 - self.eps) * 2.0 ** max_exponent
        self.min = -self.max
        self.tiny = self.smallest_normal = 2.0 ** (1 - max_exponent)
        self.resolution = 1e-6 if type is float32 else 10.0 ** -sys.float_info.dig


class iinfo:
    def __init__(self, type: dtype) -> None:
        if type not in (int32, int64):
            raise TypeError(f"iinfo needs an integer dtype, not {type}")
        self.dtype = type._name
        self.bits = 8 * type.itemsize
        self.min = -(1 << self.bits - 1)
        self.max = -self.min - 1


class Size(tuple[int, ...]):
    __module__ = "torch"
    __slots__ = ()

    def numel(self) -> int:
        return math.prod(self)

    def __getitem__(self, key):  # type: ignore[no-untyped-def]
        part = tuple.__getitem__(self, key)
        return Size(part) if isinstance(key, slice) else part

    def __add__(self, other):  # type: ignore[no-untyped-def]
        return Size(tuple.__add__(self, other))

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"


class Symbolic:
    """The base of SymInt, SymFloat and SymBool, which are defined only once one is needed."""

    __slots__ = ("_state",)
    _state: tuple[int, int]  # the engine's handle, and the index of its dtype

    @property
    def _dtype(self) -> dtype:
        return DTYPES[self._state[1]]


class device:
    """As a context manager, it is where factories put their tensors."""

    __module__ = "torch"

    def __init__(self, type: "str | device", index: int | None = None) -> None:
        self.type = str(type).removesuffix(":0")
        self.index = index
        self._outer: list[bool] = []
        if self.type not in ("cpu", "meta"):
            raise NotImplementedError(lacks(f"the device {str(type)!r}"))

    def __enter__(self) -> "device":
        self._outer.append(_husk.set_on_meta(self.type == "meta"))
        return self

    def __exit__(self, *exception: object) -> None:
        _husk.set_on_meta(self._outer.pop())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, device) and other.type == self.type

    def __hash__(self) -> int:
        return hash(self.type)

    def __str__(self) -> str:
        return self.type

    def __repr__(self) -> str:
        return f"device(type={self.type!r})"


CPU, META = device("cpu"), device("meta")


def get_default_device() -> device:
    on_meta = _husk.set_on_meta(False)
    _husk.set_on_meta(on_meta)
    return META if on_meta else CPU


def set_default_device(chosen: str | device | None) -> None:
    _husk.set_on_meta(device(chosen or "cpu") == META)


class memory_format:
    """Also stands for a layout."""

    __module__ = "torch"

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return f"torch.{self._name}"


contiguous_format, preserve_format, channels_last, strided, jagged = map(
    memory_format, ("contiguous_format", "preserve_format", "channels_last", "strided", "jagged"))

_husk.set_types(DTYPES, Size)
