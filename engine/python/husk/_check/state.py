"""Undoes what the user's methods do to the program when a check runs them again."""
import random
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from operator import is_
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import torch
from torch import Tensor

from husk._check.verdict import CannotTell
from husk._places import is_library

_MAX_ELEMENTS = 1 << 27
_COST_OF_OBJECT = 1000  # in elements
_ABSENT = object()


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_users(owner: type | ModuleType) -> bool:
    module = owner if isinstance(owner, ModuleType) else sys.modules.get(owner.__module__)
    if module is None or module.__name__ == "__main__":
        return True
    return not is_library(vars(module).get("__file__") or "<frozen ")


def _is_distributed(thing: object) -> bool:
    home = (thing.__name__ if isinstance(thing, ModuleType)
            else thing.__module__ if isinstance(thing, FunctionType) else None)
    return bool(home and home.startswith("torch.distributed"))


def _are_same(now: Iterable[Any], then: list[Any]) -> bool:
    items = list(now)
    return len(items) == len(then) and all(map(is_, items, then))


class State:
    """The random generators, and the variables, containers and tensors that `roots` lead to."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self._undo: list[Callable[[], object]] = []
        self._generators: list[tuple[Callable[[], Any], Callable[[Any], object], Any]] = []
        self._n_elements = 0
        self._numpy = sys.modules.get("numpy")
        self._numpy_random = sys.modules.get("numpy.random")
        pending = [*roots, torch.default_generator, *getattr(torch.cuda, "default_generators", ()),
                   vars(random)["_inst"]]
        if self._numpy_random:
            pending.append(self._numpy_random.mtrand._rand)
        seen = {}
        while pending:
            thing = pending.pop()
            if id(thing) not in seen and not isinstance(thing, (int, float, str, bytes)):
                seen[id(thing)] = thing
                pending += self._keep(thing)
                self._count(_COST_OF_OBJECT)

    def has_drawn(self) -> bool:
        return any(self._plain(get()) != self._plain(then) for get, _, then in self._generators)

    def restore(self) -> None:
        for _, put, then in self._generators:
            put(then)
        for undo in self._undo:
            with suppress(Exception):  # a tensor may have been resized; the rest must still be done
                undo()

    @staticmethod
    def _plain(state: Any) -> Any:
        if isinstance(state, dict):
            return {key: State._plain(part) for key, part in state.items()}
        return state.tolist() if hasattr(state, "tolist") else state

    def _count(self, n_elements: int) -> None:
        self._n_elements += n_elements
        if self._n_elements > _MAX_ELEMENTS:
            raise CannotTell("its methods can reach more data than husk could put back")

    def _keep(self, thing: Any) -> Iterable[Any]:
        """Returns what `thing` leads to."""
        if self._keep_generator(thing):
            return ()
        if isinstance(thing, Tensor):
            return self._keep_tensor(thing)
        if self._numpy and isinstance(thing, self._numpy.ndarray):
            return self._keep_array(thing)
        if isinstance(thing, FunctionType):
            return self._keep_variables(thing)
        if isinstance(thing, CellType):
            return self._keep_cell(thing)
        if isinstance(thing, (MethodType, staticmethod, classmethod)):
            return thing.__func__, getattr(thing, "__self__", None)
        if isinstance(thing, partial):
            return thing.func, thing.args, thing.keywords
        if isinstance(thing, (list, set, deque, dict)):
            return self._keep_items(thing)
        if isinstance(thing, (tuple, frozenset)):
            return thing
        if isinstance(thing, type):
            return self._keep_class(thing) if _is_users(thing) else ()
        if isinstance(thing, ModuleType):
            return ()
        return self._keep_object(thing)

    def _keep_generator(self, thing: Any) -> bool:
        get: Callable[[], Any]
        put: Callable[[Any], object]
        if isinstance(thing, torch.Generator):
            get, put = thing.get_state, thing.set_state
        elif type(thing) is random.Random:
            get, put = thing.getstate, thing.setstate
        elif self._numpy_random and isinstance(thing, self._numpy_random.RandomState):
            get, put = partial(thing.get_state, legacy=False), thing.set_state
        elif self._numpy_random and isinstance(thing, self._numpy_random.Generator):
            get, put = (partial(access, thing.bit_generator, "state")
                        for access in (getattr, setattr))
        else:
            return False
        self._generators.append((get, put, get()))
        return True

    def _keep_tensor(self, tensor: Tensor) -> Iterable[Any]:
        if torch._C._functorch.is_functorch_wrapped_tensor(tensor) or tensor.is_meta:
            return ()
        self._count(int(tensor.numel()))
        then = tensor.detach().clone()
        gradient = tensor.grad if tensor.is_leaf else None

        def undo() -> None:
            if tensor.is_leaf and tensor.grad is not gradient:
                tensor.grad = gradient
            if not torch.equal(tensor.detach(), then):
                tensor.data.copy_(then)

        self._undo.append(undo)
        return [gradient]

    def _keep_array(self, array: Any) -> Iterable[Any]:
        self._count(array.size)
        then = array.copy()

        def undo() -> None:
            if (array != then).any():
                array[...] = then

        self._undo.append(undo)
        return ()

    def _keep_variables(self, function: FunctionType) -> Iterable[Any]:
        """Of a module's variables, only those that the function's code names."""
        if is_library(function.__code__.co_filename):
            return [getattr(function, "__wrapped__", None)]
        names = set(_names_in(function.__code__))
        spaces = [function.__globals__]
        spaces += [vars(value) for name in names
                   if isinstance(value := spaces[0].get(name), ModuleType) and _is_users(value)]
        variables = [(space, name, space.get(name, _ABSENT)) for space in spaces for name in names]
        if "distributed" in names or any(_is_distributed(value) for _, _, value in variables):
            raise CannotTell("it uses torch.distributed, and other processes would not take part")

        def undo() -> None:
            for space, name, value in variables:
                if value is _ABSENT:
                    space.pop(name, None)
                else:
                    space[name] = value

        self._undo.append(undo)
        return (*(value for _, _, value in variables), function.__closure__, function.__defaults__,
                vars(function))

    def _keep_cell(self, cell: CellType) -> Iterable[Any]:
        try:
            value = cell.cell_contents
        except ValueError:
            return ()
        self._undo.append(partial(setattr, cell, "cell_contents", value))
        return [value]

    def _keep_items(self, container: Any) -> Iterable[Any]:
        keys = list(container)
        values = list(container.values()) if isinstance(container, dict) else None

        def undo() -> None:
            if _are_same(container, keys) and (not values or _are_same(container.values(), values)):
                return
            container.clear()
            if values is None:
                (container.update if isinstance(container, set) else container.extend)(keys)
            for key, value in zip(keys, values or ()):
                container[key] = value

        self._undo.append(undo)
        return keys if values is None else values

    def _keep_class(self, kind: type) -> Iterable[Any]:
        members = dict(vars(kind))

        def undo() -> None:
            for name in vars(kind).keys() - members.keys():
                delattr(kind, name)
            for name, value in members.items():
                if vars(kind).get(name, _ABSENT) is not value:
                    setattr(kind, name, value)

        self._undo.append(undo)
        return *members.values(), kind.__bases__

    def _keep_object(self, thing: Any) -> Iterable[Any]:
        """A library's objects, such as loggers and queues, are left to themselves."""
        kind = type(thing)
        is_plain = kind.__module__ in ("types", "argparse") or isinstance(thing, torch.nn.Module)
        return (kind, getattr(thing, "__dict__", None)) if is_plain or _is_users(kind) else ()
