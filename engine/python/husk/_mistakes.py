"""What a recorder knows about an exception that no op raised, beyond its class and text."""
import inspect
import linecache
from collections.abc import Callable, Iterable
from itertools import takewhile
from traceback import walk_tb
from types import FrameType, FunctionType
from typing import Any, NamedTuple

from husk._places import Line

# A code object or a Line, with an instruction's offset.
Position = tuple[object, int]


class Mistake(NamedTuple):
    cause: str | None = None  # a kind of finding
    origin: Position | None = None  # a line that is involved, and that the traceback may lack
    culprit: Any = None  # a tensor


def frames_of(error: BaseException) -> list[FrameType]:
    """Innermost first."""
    return [frame for frame, _ in walk_tb(error.__traceback__)][::-1]


def last_frames(error: BaseException, is_inside: Callable[[str], bool]) -> list[FrameType]:
    """Those that it left before the first whose file is not inside."""
    return list(takewhile(lambda frame: is_inside(frame.f_code.co_filename), frames_of(error)))


def _line_of_class(custom: type) -> Position | None:
    """By its methods, since the module of a script or a notebook's cell may be gone."""
    methods = (inspect.unwrap(member.__func__) for member in vars(custom).values()
               if isinstance(member, (staticmethod, classmethod)))
    code = next((each.__code__ for each in methods if isinstance(each, FunctionType)), None)
    if not code:
        return None
    above = linecache.getlines(code.co_filename)[:code.co_firstlineno]
    starts = [number for number, text in enumerate(above, 1) if text.lstrip().startswith("class ")]
    return Line(code.co_filename, custom.__name__, starts[-1] if starts else code.co_firstlineno), 0


def custom_class_among(frames: Iterable[FrameType], base: type) -> Position | None:
    """The line of the first of the user's subclasses of `base` that these frames work on."""
    for frame in frames:
        for value in frame.f_locals.values():
            held = value[0] if type(value) is tuple and value else value
            found = held if isinstance(held, type) else getattr(type(held), "_forward_cls", object)
            if issubclass(found, base) and not found.__module__.startswith("torch."):
                return _line_of_class(found)
    return None
