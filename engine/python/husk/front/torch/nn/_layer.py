"""What the layers share: options that are declared once, beside the base class."""
from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import torch
from torch.nn import functional
from torch.nn._module import Module
from torch.nn.parameter import Parameter

REQUIRED: Any = object()


class Layer(Module):
    """`class Name(Layer, option=default, ...)` takes those options, in that order, when it is made.

    They become attributes. If the class names a function of torch.nn.functional as `calls`, forward
    passes them on to it by name.
    """

    _defaults: ClassVar[dict[str, Any]] = {}
    _calls: ClassVar[str]

    def __init_subclass__(cls, calls: str | None = None, **defaults: Any) -> None:
        if defaults:
            cls._defaults = defaults
        if calls:
            cls._calls = calls

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()
        names = list(self._defaults)
        options = self._defaults | dict(zip(names, args)) | kwargs
        if (len(args) > len(names) or not kwargs.keys() <= set(names[len(args):])
                or any(value is REQUIRED for value in options.values())):
            forms = (name if default is REQUIRED else f"{name}={default!r}"
                     for name, default in self._defaults.items())
            raise TypeError(f"the arguments do not fit {self._get_name()}({', '.join(forms)})")
        self._set_up(options)

    def _set_up(self, options: dict[str, Any]) -> None:
        vars(self).update(options)

    def _options(self, names: str = "") -> dict[str, Any]:
        return {name: getattr(self, name) for name in names.split() or self._defaults}

    @property
    def _function(self) -> Callable[..., Any]:
        function: Callable[..., Any] = getattr(functional, self._calls)
        return function

    def forward(self, input: Any) -> Any:
        return self._function(input, **self._options())

    def _describe(self, *parts: object, always: str = "", if_changed: str = "") -> str:
        """`parts`, and then the options of these names."""
        changed = [name for name in if_changed.split()
                   if not _is_default(self._shown(name), self._defaults[name])]
        named = (f"{name}={self._shown(name)}" for name in (*always.split(), *changed))
        return ", ".join(map(str, (*parts, *named)))

    def _shown(self, name: str) -> Any:
        value = getattr(self, name)
        return value is not None if name == "bias" and not isinstance(value, bool) else value

    def extra_repr(self) -> str:
        return self._describe(always=" ".join(name for name in self._defaults if name != "inplace"),
                              if_changed="inplace" * ("inplace" in self._defaults))


def _is_default(value: Any, default: Any) -> bool:
    return all(item == default for item in (value if isinstance(value, tuple) else [value]))


class Learned(Layer):
    """A layer with parameters. `_build` makes them, and `reset_parameters` fills them."""

    def _set_up(self, options: dict[str, Any]) -> None:
        placement = {name: options.pop(name, None) for name in ("device", "dtype")}
        super()._set_up(options)
        self._build(placement)
        self.reset_parameters()

    def _build(self, placement: dict[str, Any]) -> None:
        raise NotImplementedError

    def reset_parameters(self) -> None:
        raise NotImplementedError

    def _add(self, name: str, shape: Sequence[int], placement: dict[str, Any],
             wanted: bool = True) -> None:
        """Registers a parameter, or None, in place of any option of that name."""
        vars(self).pop(name, None)
        self.register_parameter(
            name, Parameter(torch.empty(tuple(shape), **placement)) if wanted else None)


def per_axis(value: Any, count: int) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, Sequence) else (value,) * count
