"""Gives each process that a program on PyTorch starts a trace of its own."""
import json
import os
import sys
from typing import Any

from husk._output_names import expand, rank
from husk._pytorch.after_import import after_import
from husk._whole_process import record_until_exit, say

_PACKAGE = os.path.dirname(__file__)


def _record(settings: dict[str, Any]) -> None:
    shares_rank = rank() == settings["rank"]
    try:
        recording, finish = record_until_exit(expand(settings["output"], shares_rank), settings)
    except OSError as error:
        say(str(error))
        return
    finally:
        _bequeath(settings)

    show = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, traceback: Any) -> None:
        recording._blame(error)
        show(kind, error, traceback)

    sys.excepthook = hook
    if util := sys.modules.get("multiprocessing.util"):
        # Its workers drop the exit handlers that they were forked with, and leave by os._exit().
        util.register_after_fork(finish, lambda _: util.Finalize(None, finish, exitpriority=-1000))


def _bequeath(settings: dict[str, Any]) -> None:
    settings["rank"] = rank()
    os.environ["HUSK_CHILDREN"] = json.dumps(settings)


def _follow_forks(settings: dict[str, Any]) -> None:
    os.register_at_fork(after_in_child=lambda: after_import("torch", lambda: _record(settings)))


def record_once_torch_is_imported(settings: dict[str, Any]) -> None:
    """Other children, such as multiprocessing's resource tracker, leave no file."""
    def start() -> None:
        _record(settings)
        _follow_forks(settings)

    after_import("torch", start)


def follow_children(given: dict[str, str]) -> None:
    import _husk_pytorch

    output = os.path.join(os.getcwd().replace("%", "%%"), given["output"])
    paths = [os.path.dirname(_PACKAGE), os.path.dirname(_husk_pytorch.__file__)]
    settings = given | {"output": output, "python": sys.version, "paths": paths}
    search = os.path.join(_PACKAGE, "_pytorch", "children"), os.environ.get("PYTHONPATH")
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, search))
    _bequeath(settings)
    _follow_forks(settings)
