"""Tells the recorder of exceptions. The observer sees only that an op failed, not why."""
import sys
import threading
from types import CodeType

import _husk_pytorch as native

from husk._recording import encoded


class _Last(threading.local):
    """Not the exception itself, whose traceback would keep tensors alive."""

    exception: tuple[int, type, bytes] | None = None


_last = _Last()


def _message_of(error: BaseException) -> bytes:
    try:
        return encoded(str(error))
    except Exception:
        return b"<exception str() failed>"


def report(error: BaseException, fatal_in: object = None, traceback: bytes | None = None,
           only_from_ops: bool = False) -> None:
    """`fatal_in` is the recording that `error` ends."""
    identity = id(error), type(error), _message_of(error)
    if native.report(type(error).__name__, identity[2], None, traceback, error.__traceback__, [],
                     fatal_in, identity == _last.exception, only_from_ops):
        _last.exception = identity


def on_raise(code: CodeType, offset: int, error: BaseException) -> None:
    if native.has_unexplained_failure():
        report(error, only_from_ops=True)


def install() -> None:
    """Before Python 3.12, an error that the program catches on the spot stays unexplained."""
    if sys.version_info >= (3, 12):
        monitoring = sys.monitoring
        if tool := next((tool for tool in (4, 3) if not monitoring.get_tool(tool)), None):
            monitoring.use_tool_id(tool, "husk")
            monitoring.register_callback(tool, monitoring.events.RAISE, on_raise)
            monitoring.set_events(tool, monitoring.events.RAISE)
