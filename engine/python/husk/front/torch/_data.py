"""Python's and NumPy's data as tensors, and back."""
from __future__ import annotations

from array import array
from typing import Any

import _husk
from _husk import Tensor

from torch import _types
from torch._missing import lacks
from torch._tensor_autograd import make_leaf

_BY_NAME = {dtype._name: dtype for dtype in _types.DTYPES}
_SEQUENCES = (list, tuple, range)
_MOST_SYMBOLS = 1 << 20


def _is_numpy(data: object) -> bool:
    return hasattr(data, "__array_interface__") and not isinstance(data, Tensor)


def numpy_dtype(data: Any) -> _types.dtype:
    if data.dtype.name not in _BY_NAME or not data.dtype.isnative:
        raise TypeError(lacks(f"the dtype {data.dtype}"))
    return _BY_NAME[data.dtype.name]


def _natural_dtype(item: Any) -> _types.dtype:
    if isinstance(item, Tensor):
        return item.dtype
    if _is_numpy(item):
        return numpy_dtype(item)
    if isinstance(item, int):
        return _types.bool_ if isinstance(item, bool) else _types.int64
    if isinstance(item, float):
        return _husk.get_default_dtype()
    if isinstance(item, _types.Symbolic):
        return _husk.get_default_dtype() if item._dtype.is_floating_point else item._dtype
    if isinstance(item, complex):
        raise TypeError(lacks("complex numbers"))
    error = TypeError if isinstance(item, (str, bytes)) else RuntimeError
    raise error(f"a tensor holds numbers, not {type(item).__name__}")


def _unpack(item: Any) -> Any:
    if isinstance(item, Tensor):
        if item.shape.numel() != 1:
            raise ValueError("only a tensor of one element can stand for a number. Use torch.stack")
        return item.item()
    return item.tolist() if _is_numpy(item) else item


def _flatten(data: Any) -> tuple[list[int], list[Any], set[_types.dtype]]:
    """Returns the shape of nested sequences, their numbers, and the dtypes that those ask for."""
    shape: list[int] = []
    items = [data]
    dtypes = set()
    while items and len(shape) <= _husk.MAX_DIMS:
        if not set(map(type, items)) <= {bool, int, float, *_SEQUENCES}:
            dtypes |= {_natural_dtype(item) for item in items if not isinstance(item, _SEQUENCES)}
            items = list(map(_unpack, items))
        lengths = {len(item) if isinstance(item, _SEQUENCES) else None for item in items}
        if len(lengths) > 1:
            raise ValueError(f"the sequences at dimension {len(shape)} differ in length")
        if None in lengths:
            break
        shape.append(len(items[0]))
        items = [inner for item in items for inner in item]
    else:
        if items:
            raise ValueError(f"a tensor has at most {_husk.MAX_DIMS} dimensions")
    return shape, items, dtypes or {_natural_dtype(kind()) for kind in set(map(type, items))}


def _from_nested(data: Any, dtype: _types.dtype | None) -> Tensor:
    shape, numbers, dtypes = _flatten(data)
    natural = max(dtypes, key=_types.DTYPES.index, default=_husk.get_default_dtype())
    if any(issubclass(kind, _types.Symbolic) for kind in set(map(type, numbers))):
        ops = _husk.operators("torch")
        return ops["stack"]([ops["full"]((), number, dtype=dtype or natural)
                             for number in numbers]).view(shape)
    if dtype is _types.int32 and not natural.is_floating_point and not all(
            -2 ** 31 <= number < 2 ** 31 for number in numbers):
        raise RuntimeError("a number does not fit in int32")
    stored = _types.float64 if natural.is_floating_point else _types.int64
    return _husk.from_bytes(array(stored._code, numbers).tobytes(), stored, shape, dtype or natural)


def _copy_of(data: Any, dtype: _types.dtype | None) -> Tensor:
    if isinstance(data, Tensor):
        return data.detach().to(dtype or data.dtype).clone()
    if _is_numpy(data):
        stored = numpy_dtype(data)
        return _husk.from_bytes(data.tobytes(), stored, data.shape, dtype or stored)
    return _from_nested(data, dtype)


def tensor(data: Any, *, dtype: _types.dtype | None = None,
           device: str | _types.device | None = None, requires_grad: bool = False) -> Tensor:
    if device is None:
        result = _copy_of(data, dtype)
    else:
        with _types.CPU:
            result = _copy_of(data, dtype).to(device)
    return make_leaf(result) if requires_grad else result


def as_tensor(data: Any, dtype: _types.dtype | None = None,
              device: str | _types.device | None = None) -> Tensor:
    from torch._sharing import from_numpy

    if _is_numpy(data) and hasattr(data, "__len__"):
        data = from_numpy(data)
    if isinstance(data, Tensor):
        return data.to(device=device, dtype=dtype)
    return tensor(data, dtype=dtype, device=device)


def construct_as(dtype: _types.dtype, *args: Any, **keywords: Any) -> Tensor:
    """The old constructors take data or sizes: `FloatTensor([1, 2])`, `FloatTensor(2, 3)`."""
    sizes = args[0] if len(args) == 1 and isinstance(args[0], _types.Size) else args or (0,)
    if all(isinstance(size, (int, _types.Symbolic)) for size in sizes):
        return _husk.operators("torch")["empty"](sizes, dtype=dtype, **keywords)
    if isinstance(args[0], Tensor):
        return args[0].view_as(args[0])
    return tensor(*args, dtype=dtype, **keywords)


def construct(cls: type[Tensor], args: tuple[Any, ...], keywords: dict[str, Any] | None) -> Tensor:
    made = construct_as(_husk.get_default_dtype(), *args, **keywords or {})
    return made if cls is Tensor else Tensor._alias_as(cls, made)


def index_tensor(data: Any) -> Tensor:
    """A list or an array that was used as an index."""
    return tensor(data, dtype=None if _is_numpy(data) or len(data) else _types.int64)


def elements(self: Tensor, who: str | None) -> list[Any]:
    """In row-major order. `who` wants them; None looks behind the wrappers, unrecorded."""
    return memoryview(_husk.to_bytes(self, who)).cast(self.dtype._code).tolist()


def nest(items: list[Any], shape: tuple[int, ...]) -> Any:
    for dim in reversed(range(1, len(shape))):
        size = shape[dim]
        items = [items[i * size:(i + 1) * size] for i in range(_types.Size(shape[:dim]).numel())]
    return items if shape else items[0]


def _symbols_in(fake: Tensor) -> Any:
    return [_symbols_in(fake[i]) for i in range(len(fake))] if fake.ndim else fake.item()


def tolist(self: Tensor) -> Any:
    if _husk.is_open_to_reading(self):
        if int(self.shape.numel()) > _MOST_SYMBOLS:
            raise RuntimeError(f"tolist() of the fake {_husk.dump(self)} would make more than "
                               f"{_MOST_SYMBOLS} symbols")
        return _symbols_in(self)
    return nest(elements(self, "tolist"), self.shape)
