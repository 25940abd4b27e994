"""The methods of Tensor: the engine's ops, and those that only Python needs."""
from __future__ import annotations

import copyreg
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import _husk
from _husk import Tensor

from torch import _data, _functions, _printing, _products, _types
from torch._aliases import with_aliases
from torch._missing import lacks
from torch._sharing import SharingMethods
from torch._tensor_autograd import AutogradMethods
from torch._tensor_layout import LayoutMethods, laid_out

_ops = with_aliases(_husk.operators("Tensor"))
_where = _husk.operators("torch")["where"]


def _cast(dtype: _types.dtype) -> Callable[..., Tensor]:
    return lambda self, *, memory_format=_types.preserve_format: laid_out(
        _ops["to"](self, dtype), memory_format)


class _Methods:
    """Copied into Tensor, whose instances `self` stands for."""

    def dim(self: Any) -> Any:
        return self.ndim

    def numel(self: Any) -> Any:
        return self.shape.numel()

    def element_size(self: Any) -> Any:
        return self.dtype.itemsize

    def is_floating_point(self: Any) -> Any:
        return self.dtype.is_floating_point

    def is_complex(self) -> bool:
        return False

    @property
    def T(self: Any) -> Any:
        return self.permute(tuple(reversed(range(self.ndim))))

    @property
    def mT(self: Any) -> Any:
        if self.ndim == 1:
            raise RuntimeError("mT needs a matrix or a batch of them, not a vector")
        return self.transpose(-2, -1) if self.ndim else self

    def type_as(self: Any, other: Tensor) -> Any:
        return self.to(other.dtype)

    def where(self: Any, condition: Tensor, other: Any) -> Any:
        return _where(condition, self, other)

    def __iter__(self: Any) -> Iterator[Tensor]:
        if self.ndim == 0:
            raise TypeError("a 0-d tensor has nothing to iterate over")
        return iter(self.unbind(0))

    def __reversed__(self: Any) -> Any:
        return self.flip(0) if self.ndim else self

    def __contains__(self: Any, element: Any) -> Any:
        return (self == element).any().item()

    def __format__(self: Any, specification: str) -> str:
        if self.ndim == 0:
            return format(self.item(), specification)
        return object.__format__(self, specification)

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(lacks(f"Tensor.{name}"))

    def __init_subclass__(cls) -> None:
        if "__torch_function__" in vars(cls) or hasattr(cls, "__torch_dispatch__"):
            from torch._wrapper_subclass import prepare

            prepare(cls)

    @staticmethod
    def _make_wrapper_subclass(cls: Any, *args: Any, **kwargs: Any) -> Any:
        from torch._wrapper_subclass import make

        return make(cls, *args, **kwargs)

    def type(self: Any, dtype: _types.dtype | None = None) -> Any:
        return self.to(dtype) if dtype else f"torch.{TYPE_NAMES[self.dtype]}Tensor"

    def new_tensor(self: Any, data: Any, *, dtype: _types.dtype | None = None, device: Any = None,
                   requires_grad: bool = False) -> Tensor:
        return _data.tensor(data, dtype=dtype or self.dtype, device=device or self.device,
                            requires_grad=requires_grad)

    def index_put_(self: Any, indices: Any, values: Tensor, accumulate: bool = False) -> Tensor:
        return _ops["index_put_"](self, values, indices, accumulate)

    def fill_diagonal_(self: Any, fill_value: float) -> Any:
        self.diagonal().fill_(fill_value)
        return self

    def is_signed(self: Any) -> Any:
        return self.dtype.is_signed

    @property
    def nbytes(self: Any) -> Any:
        return self.numel() * self.dtype.itemsize

    def conj(self: Any) -> Any:
        return self

    ndimension = dim
    nelement = numel
    mH = mT
    H = T
    real = property(conj)
    adjoint = mT.fget  # type: ignore[attr-defined]
    tolist = _data.tolist
    __repr__ = _printing.represent
    __pos__ = _ops["positive"]


TYPE_NAMES = dict(zip(_types.DTYPES, ("Bool", "Int", "Long", "Float", "Double")))
_SYMBOLS = {"iadd": "add_", "isub": "sub_", "imul": "mul_", "itruediv": "div_", "ipow": "pow_",
            "ifloordiv": "floor_divide_", "imod": "remainder_", "iand": "bitwise_and_",
            "ior": "bitwise_or_", "ixor": "bitwise_xor_", "lshift": "bitwise_left_shift",
            "rshift": "bitwise_right_shift", "ilshift": "bitwise_left_shift_",
            "irshift": "bitwise_right_shift_"}


def _find_operator(name: str, signatures: list[str]) -> _husk.Operator:
    """For copy and pickle, since a module may keep an op as its activation."""
    homes = "torch", "functional", "linalg", "Tensor"
    found = (_husk.operators(home).get(name) for home in homes)
    return next(op for op in found if op and op.signatures == signatures)


def _install() -> None:
    methods: dict[str, Any] = dict(_ops)
    methods |= {f"__{symbol}__": _ops[name] for symbol, name in _SYMBOLS.items()}
    methods |= {name.lower(): _cast(dtype) for dtype, name in TYPE_NAMES.items()}
    for module in _functions, _products:
        methods |= {name: getattr(module, name) for name in module.METHODS}
    for group in _Methods, AutogradMethods, LayoutMethods, SharingMethods:
        methods |= {name: value for name, value in vars(group).items()
                    if name not in vars(type("Empty", (), {}))}
    for name, value in methods.items():
        setattr(Tensor, name, value)
    copyreg.pickle(type(_where), lambda op: (_find_operator, (op.__name__, op.signatures)))


_install()
