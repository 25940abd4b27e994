"""Tells the recorder of exceptions. The observer sees only that an op failed, not why."""
import sys
import threading
from collections.abc import Callable
from types import CodeType

import _husk_pytorch as native

from husk._mistakes import Mistake
from husk._pytorch.failures import forgive
from husk._recording import encoded, traceback_text


class _Last(threading.local):
    """Not the exception itself, whose traceback would keep tensors alive."""

    exception: tuple[int, type, bytes] | None = None
    mistake = Mistake()


_last = _Last()


def _message_of(error: BaseException) -> bytes:
    try:
        return encoded(str(error))
    except Exception:
        return b"<exception str() failed>"


def _classify(error: BaseException) -> Mistake:
    if captured := vars(error).pop("_husk_mistake", None):
        return Mistake(*captured)
    if "husk._pytorch.hooks" not in sys.modules:
        return Mistake()  # the program has not imported PyTorch

    from husk._pytorch.mistakes import classify

    try:
        return classify(error)
    except Exception as failure:
        forgive(failure)
        return Mistake()


def _address_of(culprit: object) -> list[int]:
    if culprit is None:
        return []

    from husk._pytorch.patching import addresses_in

    return addresses_in(culprit)


def note_capture(error: BaseException, mistake: Mistake) -> None:
    """For an error of dynamo's, which is reported only if dynamo lets it out."""
    vars(error)["_husk_mistake"] = mistake


def report(error: BaseException, mistake: Mistake | None = None, fatal_in: object = None) -> None:
    """`fatal_in` is the recording that `error` ends."""
    identity = id(error), type(error), _message_of(error)
    is_repeat = identity == _last.exception
    mistake = mistake or (_last.mistake if is_repeat and any(_last.mistake) else _classify(error))
    traceback = error.__traceback__
    native.report(type(error).__name__, identity[2], mistake.cause, mistake.origin,
                  traceback_text(error) if fatal_in else None, traceback,
                  _address_of(mistake.culprit), fatal_in, is_repeat)
    _last.exception, _last.mistake = identity, mistake._replace(culprit=None)


def on_raise(code: CodeType, offset: int, error: BaseException,
             is_needed: Callable[[], bool] = native.has_unexplained_failure) -> None:
    """Python still calls this as it shuts down, when this module's variables are gone."""
    if is_needed():
        report(error, Mistake())
