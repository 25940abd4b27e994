"""What the __torch_dispatch__ of a wrapper subclass may call."""
from collections.abc import Callable
from typing import Any

from _husk import Tensor

from torch._missing import no_attribute


def return_and_correct_aliasing(func: Any, args: tuple[Any, ...], kwargs: object, out: Any) -> Any:
    """The engine makes the result of a view an alias by itself."""
    return args[0] if func._schema.is_mutable else out


def is_traceable_wrapper_subclass_type(t: type) -> bool:
    return (issubclass(t, Tensor) and hasattr(t, "__tensor_flatten__")
            and hasattr(t, "__tensor_unflatten__"))


def is_traceable_wrapper_subclass(t: object) -> bool:
    return is_traceable_wrapper_subclass_type(type(t))


def transform_subclass(t: Any, callback: Callable[[str, Tensor], Tensor], outer_size: Any = None,
                       outer_stride: Any = None) -> Any:
    names, context = t.__tensor_flatten__()
    return type(t).__tensor_unflatten__(
        {name: callback(name, getattr(t, name)) for name in names}, context,
        t.size() if outer_size is None else outer_size,
        t.stride() if outer_stride is None else outer_stride)


__getattr__ = no_attribute(__name__)
