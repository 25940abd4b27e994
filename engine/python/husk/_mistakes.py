"""What a recorder knows about an exception that no op raised, beyond its class and text."""
import inspect
from collections.abc import Iterable
from traceback import walk_tb
from types import FrameType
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


def custom_class_among(frames: Iterable[FrameType], base: type) -> Position | None:
    """The line of the first of the user's subclasses of `base` that these frames work on."""
    for frame in frames:
        for value in frame.f_locals.values():
            held = value[0] if type(value) is tuple and value else value
            found = held if isinstance(held, type) else getattr(type(held), "_forward_cls", object)
            if issubclass(found, base) and not found.__module__.startswith("torch."):
                try:
                    file, line = inspect.getfile(found), inspect.getsourcelines(found)[1]
                except (OSError, TypeError):
                    return None
                return Line(file, found.__name__, line), 0
    return None
