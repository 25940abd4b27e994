"""A hook that fails costs the trace some detail, and the program nothing."""
import sys

from husk._interruptions import is_interruption

_told: set[type] = set()


def forgive(error: BaseException) -> None:
    """Raises `error` again only if a signal's handler meant it for the program."""
    if is_interruption(error):
        raise error
    if type(error) not in _told:
        _told.add(type(error))
        print(f"husk: a hook met {type(error).__name__}, so the trace may lack some names or lines",
              file=sys.__stderr__)
