"""A signal's handler may run, and raise, in the midst of husk's own Python code."""
import signal
from traceback import walk_tb


def is_interruption(error: BaseException) -> bool:
    """Whether `error` is meant for the program, rather than a failure of the code that it left."""
    handlers = map(signal.getsignal, signal.valid_signals())
    codes = [getattr(getattr(handler, "func", handler), "__code__", None) for handler in handlers]
    return not isinstance(error, Exception) or any(
        frame.f_code in codes for frame, _ in walk_tb(error.__traceback__))
