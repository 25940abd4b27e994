"""A recording's life, from Python's side."""
import os
import sys
from importlib import import_module
from types import TracebackType

from husk._output_names import expand

_VALUES = ("all", "stats", "none")


def encoded(text: str) -> bytes:
    return text.replace("\0", "\\x00").encode(errors="backslashreplace")


def traceback_text(error: BaseException) -> bytes:
    """Takes husk's frames out of the traceback for good."""
    from traceback import format_exception

    from husk._tracebacks import hide_own_frames

    hide_own_frames(error)
    return encoded("".join(format_exception(error)))


def _facts() -> dict[bytes, bytes]:
    import json

    return {
        b"program": encoded(sys.argv[0]),
        b"arguments": json.dumps(sys.argv[1:]).encode(),
        b"python": sys.version.split()[0].encode(),
    }


class record:
    """Records what runs inside the `with` block, on every thread, into the trace at `path`.

    `values` is "all", "stats" or "none". Past `budget` bytes, values keep only their statistics.
    An exception that leaves the block ends the trace. In `path`, `%p` stands for the process's id,
    `%r` for its rank and `%%` for `%`. With `check`, the rules of custom functions are compared
    with their forward. With `last`, only that many outermost transform calls are kept, up to the
    first that raises or returns a NaN.
    """

    def __init__(self, path: str | os.PathLike[str], *, values: str = "all",
                 budget: int = 1 << 30, last: int | None = None, check: bool = False) -> None:
        if values not in _VALUES:
            raise ValueError(f"values must be 'all', 'stats' or 'none', not {values!r}")
        if budget < 0:
            raise ValueError(f"budget is a number of bytes and cannot be {budget}")
        if last is not None and last < 1:
            raise ValueError(f"last is a number of calls and must be at least 1, not {last}")
        # To the engine, a budget of 0 means its default.
        self._settings = _VALUES.index(values), max(budget, 1), last or 0
        self._path = os.fsdecode(path)
        self._recording: object = None
        self._checks = import_module("husk._check") if check else None

    def __enter__(self) -> None:
        if self._recording:
            raise RuntimeError("this recording is already running")
        on_engine = "_husk" in sys.modules
        self._recorder = import_module("husk._engine" if on_engine else "husk._pytorch")
        facts = _facts() | ({b"check": b"yes"} if self._checks else {})
        self._recording = self._recorder.start(os.fsencode(expand(self._path)), *self._settings,
                                               facts)
        if self._checks:
            self._checks.start(self._recording)

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None,
                 traceback: TracebackType | None) -> None:
        if error is not None and not isinstance(error, (SystemExit, GeneratorExit)):
            self._blame(error)
        recording, self._recording = self._recording, None
        if self._checks:
            self._checks.stop(recording)
        self._recorder.stop(recording)

    def _blame(self, error: BaseException) -> None:
        self._recorder.blame(self._recording, error)
