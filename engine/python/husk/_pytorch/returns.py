"""Tells at which `return` a transformed function ended."""
import inspect
import threading
from functools import partial
from types import CodeType
from typing import Any

from husk._mistakes import Position
from husk._places import ONLY_RETURN, describe
from husk._pytorch import monitoring
from husk._pytorch.places import is_library


class _Latest(threading.local):
    def __init__(self) -> None:
        self.offsets: dict[int, int] = {}  # by the id of a code object


_latest = _Latest()
_followed: dict[int, CodeType] = {}


def _on_return(code: CodeType, offset: int, result: object, latest: _Latest = _latest) -> None:
    """Like every callback, it may outlive this module's variables."""
    latest.offsets[id(code)] = offset


def code_of(function: Any) -> CodeType | None:
    function = inspect.unwrap(function)
    if isinstance(function, partial):
        return code_of(function.func)
    code = getattr(getattr(function, "forward", function), "__code__", None)
    return code if isinstance(code, CodeType) else None


def follow(code: CodeType) -> None:
    if id(code) not in _followed:
        _followed[id(code)] = code
        if not is_library(code.co_filename) and not describe(code, ONLY_RETURN):
            monitoring.listen("PY_RETURN", _on_return, code)


def latest_of(code: CodeType) -> Position:
    return code, _latest.offsets.get(id(code), ONLY_RETURN)
