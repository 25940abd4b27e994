"""`--check`: compares the rules of custom functions with their forward, on either recorder.

Nothing here imports torch before the program does.
"""
import sys
from functools import cache
from importlib import import_module
from typing import cast

from husk._check.recorder import Recorder
from husk._pytorch.after_import import after_import

# Each running recording that asked for checks.
recordings: list[object] = []


@cache
def _install() -> None:
    from husk._check.calls import Watcher

    module = "on_engine" if "_husk" in sys.modules else "on_pytorch"
    recorder = cast(Recorder, import_module(f"husk._check.{module}"))
    recorder.watch_calls(Watcher(recorder, recordings).call)


def start(recording: object) -> None:
    recordings.append(recording)
    after_import("torch", _install)


def stop(recording: object) -> None:
    recordings.remove(recording)
