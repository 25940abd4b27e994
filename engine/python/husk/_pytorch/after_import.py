"""Runs code once a module has been imported. A script may set variables before it imports torch."""
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

_waiting: dict[str, list[Callable[[], object]]] = {}


class _Finder:
    def __init__(self) -> None:
        self.searching: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None,
                  target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _waiting or name in self.searching:
            return None
        self.searching.add(name)
        try:
            spec = find_spec(name)
        finally:
            self.searching.remove(name)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                execute(module)
                for action in _waiting.pop(name, ()):
                    action()

            vars(spec.loader)["exec_module"] = exec_module
        return spec


_finder = _Finder()


def after_import(name: str, action: Callable[[], object]) -> None:
    if name in sys.modules and name not in _waiting:
        action()
        return
    _waiting.setdefault(name, []).append(action)
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
