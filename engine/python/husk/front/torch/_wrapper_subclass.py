"""Calls the methods of a script's wrapper subclasses, for the engine."""
from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from types import MemberDescriptorType
from typing import Any, NamedTuple

import _husk
from _husk import Tensor

from torch import _C, _types
from torch._missing import lacks
from torch._tensor_autograd import make_leaf
from torch.ops import aten
from torch.utils._pytree import tree_leaves


def _deep_copy(self: Tensor, memo: dict[int, Any]) -> Tensor:
    if not self.is_leaf:
        raise RuntimeError("only a leaf can be deep-copied. detach() the tensor first")
    copy = make_leaf(self.detach().clone(), self.requires_grad)
    vars(copy).update({name: deepcopy(value, memo) for name, value in vars(self).items()
                       if name not in vars(copy)})
    return copy


def prepare(cls: type) -> None:
    """Runs when a subclass that has either hook is defined."""
    if vars(cls).get("__torch_function__", _C._disabled_torch_function_impl) \
            is not _C._disabled_torch_function_impl:
        raise NotImplementedError(lacks("subclasses with __torch_function__"))
    if not hasattr(cls, "__torch_dispatch__"):
        return
    # The engine keeps a tensor's attributes, and not its object, so they must all be in __dict__.
    for name, member in list(vars(cls).items()):
        if isinstance(member, MemberDescriptorType):
            delattr(cls, name)
    if getattr(cls, "__deepcopy__") is Tensor.__deepcopy__:  # type: ignore[attr-defined]
        setattr(cls, "__deepcopy__", _deep_copy)


def make(cls: type, size: Sequence[int], strides: Sequence[int] | None = None,
         storage_offset: int | None = None, memory_format: _types.memory_format | None = None,
         dtype: _types.dtype | None = None, layout: _types.memory_format = _types.strided,
         device: Any = None, pin_memory: bool = False, requires_grad: bool = False,
         **others: object) -> Tensor:
    if not hasattr(cls, "__torch_dispatch__"):
        raise TypeError(f"{cls.__name__} needs a __torch_dispatch__ to be a wrapper subclass")
    others |= {"layout": layout is not _types.strided, "pin_memory": pin_memory,
               "memory_format": memory_format not in (None, _types.contiguous_format),
               "device": _types.device(device or "cpu") != _types.CPU}
    for name, asked in others.items():
        if asked:
            raise NotImplementedError(lacks(f"_make_wrapper_subclass with this {name}"))
    made = _husk.make_wrapper(cls, tuple(size), strides and tuple(strides) or None,
                              (0 if storage_offset is None else storage_offset,),
                              dtype or _husk.get_default_dtype())
    return make_leaf(made) if requires_grad else made


def _in_order(classes: list[type]) -> list[type]:
    """From left to right, but a class before its bases."""
    ordered: list[type] = []
    for cls in dict.fromkeys(classes):
        bases = [i for i, earlier in enumerate(ordered) if issubclass(cls, earlier)]
        ordered.insert(min(bases, default=len(ordered)), cls)
    return ordered


def dispatch(name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
    if name == "contiguous_copy":
        name, kwargs = "clone", {"memory_format": _types.contiguous_format}
    elif name == "_to_copy":
        kwargs = {"dtype": args.pop()}
    elif name in ("softmax", "log_softmax"):
        name, args = f"_{name}", [*args, False]
    op = getattr(aten, name)._overload_for(args)
    if op in (aten.sum.default, aten.mean.default):
        args = args[:1]
    wrappers = [leaf for leaf in tree_leaves((args, kwargs))
                if _husk.is_wrapper(leaf) and not leaf.is_nested]
    classes = _in_order(list(map(type, wrappers)))
    for cls in classes:
        first: Any = next(wrapper for wrapper in wrappers if type(wrapper) is cls)
        result = first.__torch_dispatch__(op, tuple(classes), tuple(args), kwargs)
        if result is not NotImplemented:
            return result
    raise TypeError(f"aten.{name}: the __torch_dispatch__ of "
                    f"{' and '.join(cls.__name__ for cls in classes)} returned NotImplemented")


class _Recipe(NamedTuple):
    """What it takes to rebuild a subclass, beside its tensors."""

    names: list[str]
    context: Any  # from __tensor_flatten__; without that method, the other attributes


def flatten(wrapper: Any) -> tuple[list[str], list[Tensor], _Recipe]:
    if hasattr(type(wrapper), "__tensor_flatten__"):
        names, context = wrapper.__tensor_flatten__()
    else:
        names = [name for name, value in vars(wrapper).items() if isinstance(value, Tensor)]
        context = {name: value for name, value in vars(wrapper).items()
                   if name not in names and name != "_is_param"}
    names = list(names)
    return names, [getattr(wrapper, name) for name in names], _Recipe(names, context)


def rebuild(cls: Any, recipe: _Recipe, parts: Sequence[Tensor], size: Sequence[int],
            strides: Sequence[int], dtype: _types.dtype) -> Any:
    inner = dict(zip(recipe.names, parts))
    if hasattr(cls, "__tensor_flatten__"):
        return cls.__tensor_unflatten__(inner, recipe.context, _types.Size(size), strides)
    wrapper = make(cls, size, strides, dtype=dtype)
    vars(wrapper).update(recipe.context, **inner)
    return wrapper


def are_alike(a: _Recipe, b: _Recipe) -> bool:
    """A size among the metadata of a symbolic example stands for any."""
    first, second = tree_leaves(a.context), tree_leaves(b.context)
    return len(first) == len(second) and all(
        x is y or isinstance(x, _types.Symbolic) or _are_equal(x, y) for x, y in zip(first, second))


def _are_equal(x: Any, y: Any) -> bool:
    if isinstance(x, _types.Size) and isinstance(y, _types.Size):
        return are_alike(_Recipe([], list(x)), _Recipe([], list(y)))
    return not isinstance(x, Tensor) and bool(x == y)
