"""Runs a program as `python` would, for `husk record` and `husk run`."""
import builtins
import os
import sys
from collections.abc import Callable
from types import ModuleType

from husk._output_names import expand, is_pattern
from husk._recording import record
from husk._tracebacks import hide_own_frames
from husk._whole_process import record_until_exit, say

_TROUBLE = 2


def _load_script(path: str) -> Callable[[], object]:
    try:
        with open(path, "rb") as file:
            source = file.read()
    except OSError as error:
        say(f"cannot read {path!r}: {error.strerror}")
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
        say(f"there is no module named {name!r}")
        sys.exit(_TROUBLE)
    if isinstance(found.loader, SourceFileLoader):
        found.loader.get_code(name)  # a syntax error must come before the recording does
    return lambda: runpy.run_module(name, run_name="__main__", alter_sys=True)


def _is_launcher(target: str) -> bool:
    return target.startswith("torch.distributed.") or os.path.basename(target) == "torchrun"


def _start(settings: dict[str, str], target: str) -> record | None:
    try:
        if settings["recorder"] == "pytorch" and is_pattern(settings["output"]):
            from husk._children import follow_children
            from husk._pytorch.observer import find_observer

            find_observer()
            follow_children(settings)
            if _is_launcher(target):
                return None  # it has no rank, and would take the file of rank 0
        return record_until_exit(expand(settings["output"]), settings)[0]
    except OSError as error:
        say(str(error))
        sys.exit(_TROUBLE)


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
    target = settings.get("module") or settings["script"]
    sys.argv = [target, *arguments]
    try:
        program = _load_module(target) if "module" in settings else _load_script(target)
        if "fake" in settings:
            from torch._subclasses.fake_tensor import fake_everything

            fake_everything()
        if settings["output"]:
            recording = _start(settings, target)
        program()
    except SystemExit:
        raise
    except BaseException as error:
        if recording:
            recording._blame(error)
        _show_without_own_frames()
        raise
