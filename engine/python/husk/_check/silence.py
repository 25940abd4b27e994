"""Drops what the user's methods print, log and warn of when a check runs them again."""
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any


class _Stream:
    """Other threads still write through it, and so does whoever keeps it after the check."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self._silent_thread: int | None = threading.get_ident()

    def write(self, text: str) -> Any:
        is_silent = threading.get_ident() == self._silent_thread
        return len(text) if is_silent else self._stream.write(text)

    def release(self) -> None:
        self._silent_thread = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def _no_warnings() -> Iterator[None]:
    """catch_warnings() would make Python forget which warnings it has shown."""
    filters: Any = warnings.filters
    entry = "ignore", None, Warning, None, 0
    filters.insert(0, entry)
    try:
        yield
    finally:
        with suppress(ValueError):
            filters.remove(entry)


@contextmanager
def silence() -> Iterator[None]:
    with ExitStack() as stack:
        for redirect, stream in (redirect_stdout, sys.stdout), (redirect_stderr, sys.stderr):
            stand_in: Any = _Stream(stream)
            stack.callback(stand_in.release)
            stack.enter_context(redirect(stand_in))
        stack.enter_context(_no_warnings())
        if logging := sys.modules.get("logging"):
            stack.callback(logging.disable, logging.root.manager.disable)
            logging.disable()
        yield
