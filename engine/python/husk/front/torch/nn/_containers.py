"""Modules that hold other modules, or parameters, by position or by name."""
from __future__ import annotations

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any, Self

from _husk import Tensor

from torch.nn._module import Module
from torch.nn.parameter import Parameter


class _Container(Module):
    @property
    def _items(self) -> dict[str, Any]:
        return self._modules

    def _store(self, key: str, item: Any) -> None:
        self.add_module(key, item)

    def __len__(self) -> int:
        return len(self._items)


class _OfParameters(_Container):
    @property
    def _items(self) -> dict[str, Any]:
        return self._parameters

    def _store(self, key: str, item: Any) -> None:
        plain = isinstance(item, Tensor) and not isinstance(item, Parameter)
        self.register_parameter(key, Parameter(item) if plain else item)

    def _child_reprs(self) -> list[str]:
        return [f"({key}): Parameter containing: [{item.dtype} of size "
                f"{'x'.join(map(str, item.shape))}]"
                for key, item in self._items.items() if item is not None]


class _List(_Container):
    def __init__(self, items: Iterable[Any] | None = None) -> None:
        super().__init__()
        self.extend(() if items is None else items)

    def _refill(self, items: list[Any]) -> None:
        self._items.clear()
        self.extend(items)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items.values())

    def __getitem__(self, index: Any) -> Any:
        return type(self)(list(self)[index]) if isinstance(index, slice) else list(self)[index]

    def __setitem__(self, index: int, item: Any) -> None:
        self._store(list(self._items)[index], item)

    def __delitem__(self, index: Any) -> None:
        items = list(self)
        del items[index]
        self._refill(items)

    def append(self, item: Any) -> Self:
        self._store(str(len(self)), item)
        return self

    def extend(self, items: Iterable[Any]) -> Self:
        for item in list(items):
            self.append(item)
        return self

    def insert(self, index: int, item: Any) -> Self:
        *items, item = self.append(item)
        items.insert(index, item)
        self._refill(items)
        return self

    def pop(self, index: Any) -> Any:
        item = self[index]
        del self[index]
        return item

    def __iadd__(self, items: Iterable[Any]) -> Self:
        return self.extend(items)

    def __add__(self, items: Iterable[Any]) -> Self:
        return type(self)().extend(self).extend(items)


class _Dict(_Container):
    def __init__(self, items: Any = None) -> None:
        super().__init__()
        self.update(() if items is None else items)

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __contains__(self, key: str) -> bool:
        return key in self._items

    def __getitem__(self, key: str) -> Any:
        return self._items[key]

    def __setitem__(self, key: str, item: Any) -> None:
        self._store(key, item)

    def __delitem__(self, key: str) -> None:
        del self._items[key]

    def update(self, items: Any) -> None:
        for key, item in dict(items).items():
            self[key] = item

    def get(self, key: str, default: Any = None) -> Any:
        return self._items.get(key, default)

    def pop(self, key: str) -> Any:
        return self._items.pop(key)

    def clear(self) -> None:
        self._items.clear()

    def keys(self) -> Iterable[str]:
        return self._items.keys()

    def values(self) -> Iterable[Any]:
        return self._items.values()

    def items(self) -> Iterable[tuple[str, Any]]:
        return self._items.items()


class Sequential(_List):
    def __init__(self, *modules: Any) -> None:
        named = len(modules) == 1 and isinstance(modules[0], OrderedDict)
        super().__init__(() if named else modules)
        for name, module in modules[0].items() if named else ():
            self.add_module(name, module)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return type(self)(OrderedDict(list(self._modules.items())[index]))
        return super().__getitem__(index)

    def forward(self, input: Any) -> Any:
        for module in self:
            input = module(input)
        return input


class ModuleList(_List):
    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        super().__init__(modules)

    def _child_reprs(self) -> list[str]:
        lines, first = [], 0
        for text, run in groupby(map(repr, self)):
            count = len(list(run))
            lines.append(f"({first}): {text}" if count == 1
                         else f"({first}-{first + count - 1}): {count} x {text}")
            first += count
        return lines


class ModuleDict(_Dict):
    def __init__(self, modules: Any = None) -> None:
        super().__init__(modules)


class ParameterList(_OfParameters, _List):
    def __init__(self, values: Iterable[Any] | None = None) -> None:
        super().__init__(values)


class ParameterDict(_OfParameters, _Dict):
    def __init__(self, parameters: Any = None) -> None:
        super().__init__(parameters)

    def update(self, items: Any) -> None:
        """As in PyTorch, a plain dict's keys are taken in sorted order."""
        unordered = isinstance(items, Mapping) and not isinstance(items, OrderedDict)
        super().update(sorted(items.items()) if unordered else items)
