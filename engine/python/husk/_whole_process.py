"""A recording that ends last of all: after the program's threads and its own exit handlers."""
import atexit
import os
import sys
from collections.abc import Callable, Mapping

from husk._recording import record


def say(message: str) -> None:
    print(f"husk: {message}", file=sys.__stderr__, flush=True)


def _say_first_finding(husk: str, path: str) -> None:
    """In another process, since the reader's libraries may clash with the program's."""
    nearby = os.path.relpath(path)
    words = [husk, "why", "--after-record", "--", path if nearby.startswith("..") else nearby]
    try:
        os.waitpid(os.posix_spawn(husk, words, os.environ), 0)
    except ChildProcessError:
        pass  # the program has chosen to ignore its children


def record_until_exit(path: str, settings: Mapping[str, str]) -> tuple[record, Callable[[], None]]:
    """Returns the recording, and what ends it for a process that runs no exit handlers."""
    recording = record(path.replace("%", "%%"), values=settings["values"],
                       budget=int(settings["budget"]), last=int(settings["last"]) or None,
                       check="check" in settings)
    whole_path = os.path.abspath(path)
    unfinished = {os.getpid()}

    def finish() -> None:
        if os.getpid() not in unfinished:
            return
        unfinished.clear()
        try:
            recording.__exit__(None, None, None)
            say(f"recorded {path}")
            _say_first_finding(settings["husk"], whole_path)
        except (OSError, MemoryError) as error:
            say(str(error))

    recording.__enter__()
    atexit.register(finish)
    return recording, finish
