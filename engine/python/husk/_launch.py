"""Runs a program as `python` would, for `husk record` and `husk run`."""
import atexit
import builtins
import os
import sys
from collections.abc import Callable
from types import ModuleType

from husk._recording import record
from husk._tracebacks import hide_own_frames

_TROUBLE = 2


def _say(message: str) -> None:
    print(f"husk: {message}", file=sys.__stderr__)


def _load_script(path: str) -> Callable[[], object]:
    try:
        with open(path, "rb") as file:
            source = file.read()
    except OSError as error:
        _say(f"cannot read {path!r}: {error.strerror}")
        sys.exit(_TROUBLE)
    main = ModuleType("__main__")
    main.__file__ = os.path.abspath(path)
    vars(main)["__builtins__"] = builtins
    code = compile(source, main.__file__, "exec", dont_inherit=True)
    sys.modules["__main__"] = main
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    return lambda: exec(code, vars(main))


def _load_module(name: str) -> Callable[[], object]:
    import runpy
    from importlib.machinery import SourceFileLoader
    from importlib.util import find_spec

    sys.path.insert(0, os.getcwd())
    try:
        found = find_spec(name)
        if found and found.submodule_search_locations is not None:
            name += ".__main__"
            found = find_spec(name)
    except (ModuleNotFoundError, ValueError):
        found = None
    if not found:
        _say(f"there is no module named {name!r}")
        sys.exit(_TROUBLE)
    if isinstance(found.loader, SourceFileLoader):
        found.loader.get_code(name)  # a syntax error must come before the recording does
    return lambda: runpy.run_module(name, run_name="__main__", alter_sys=True)


def _start(recording: record, output: str) -> None:
    """The recording ends last of all: after the program's threads and its own exit handlers."""
    process = os.getpid()

    def finish() -> None:
        if os.getpid() != process:
            return
        try:
            recording.__exit__(None, None, None)
            _say(f"recorded {output}")
        except (OSError, MemoryError) as error:
            _say(str(error))

    try:
        recording.__enter__()
    except OSError as error:
        _say(str(error))
        sys.exit(_TROUBLE)
    atexit.register(finish)


def _show_without_own_frames() -> None:
    """Python itself reports the exception that ends a program, and chooses the exit status."""
    show = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, traceback: object) -> None:
        hide_own_frames(error)
        show(kind, error, error.__traceback__)

    sys.excepthook = hook


def launch(settings: dict[str, str], arguments: list[str]) -> None:
    """With an empty output, the program runs without being recorded."""
    recording = None
    output, target = settings["output"], settings.get("module") or settings["script"]
    sys.argv = [target, *arguments]
    try:
        program = _load_module(target) if "module" in settings else _load_script(target)
        if output:
            recording = record(output, values=settings["values"], budget=int(settings["budget"]))
            _start(recording, output)
        program()
    except SystemExit:
        raise
    except BaseException as error:
        if recording:
            recording._blame(error)
        _show_without_own_frames()
        raise
