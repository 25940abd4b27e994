"""Leaves only the program's own frames in a traceback."""
import os
from types import TracebackType

OWN_FOLDER = os.path.dirname(__file__) + os.sep


def is_own_file(file: str) -> bool:
    return file.startswith((OWN_FOLDER, "<frozen runpy>", "<frozen importlib."))


def _without_own(traceback: TracebackType | None) -> TracebackType | None:
    entries = []
    while traceback:
        entries.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(entries):
        if not is_own_file(entry.tb_frame.f_code.co_filename):
            traceback = TracebackType(traceback, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return traceback


def hide_own_frames(error: BaseException) -> None:
    """Also mends the exceptions that led to `error`."""
    pending: list[BaseException | None] = [error]
    seen = set()
    while pending:
        current = pending.pop()
        if current is not None and id(current) not in seen:
            seen.add(id(current))
            current.__traceback__ = _without_own(current.__traceback__)
            pending += current.__cause__, current.__context__
