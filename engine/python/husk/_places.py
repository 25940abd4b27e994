"""Tells the recorder what it needs to know about one instruction of the user's code."""
import dis
import linecache
import os
import sys
from bisect import bisect_right
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

from husk._tracebacks import is_own_file

ONLY_RETURN = -2

# The file, its text, the function, the assigned variable and the line.
Description = tuple[bytes, str | None, str, str | None, int]

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_STORES = ("STORE_FAST", "STORE_NAME", "STORE_GLOBAL", "STORE_DEREF")


def is_library(file: str) -> bool:
    if file == getattr(sys.modules["__main__"], "__file__", None):
        return False
    return (is_own_file(file) or file.startswith((_STANDARD_LIBRARY, "<frozen "))
            or not {"site-packages", "dist-packages"}.isdisjoint(file.split(os.sep)))


@lru_cache(maxsize=None)
def _text(file: str) -> str | None:
    return "".join(linecache.getlines(file)) or None


@lru_cache(maxsize=64)
def _instructions(code: CodeType, identity: int) -> list[dis.Instruction]:
    """`identity` keeps apart code objects that compare equal."""
    return [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]


def _target(following: list[dis.Instruction]) -> str | None:
    """The variable that the first instruction's result goes to."""
    # Python 3.11 may make a call from its PRECALL, which the CALL follows.
    store = following[2:] if following[0].opname == "PRECALL" else following[1:]
    if not store or not store[0].opname.startswith(_STORES):
        return None
    names = store[0].argval
    return str(names[0] if isinstance(names, tuple) else names)


class Line(NamedTuple):
    """A place of which there is no code object at hand."""

    file: str
    function: str
    number: int

    def described(self) -> Description:
        return os.fsencode(self.file), _text(self.file), self.function, None, self.number


def line_at(code: CodeType, offset: int) -> int:
    lines = (line for start, end, line in code.co_lines() if line and start <= offset < end)
    return next(lines, code.co_firstlineno)


def describe(code: CodeType | Line, offset: int) -> Description | None:
    """None for library code."""
    if isinstance(code, Line):
        return None if is_library(code.file) else code.described()
    file = code.co_filename
    if is_library(file):
        return None
    steps = _instructions(code, id(code))
    if offset == ONLY_RETURN:
        returns = [step.offset for step in steps if step.opname.startswith("RETURN_")]
        if len({line_at(code, offset) for offset in returns}) != 1:
            return None
        offset = returns[0]
    index = max(bisect_right(steps, offset, key=lambda step: step.offset) - 1, 0)
    return (os.fsencode(file), _text(file), code.co_name, _target(steps[index:index + 3]),
            line_at(code, steps[index].offset))
