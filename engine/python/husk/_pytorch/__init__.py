"""The recorder of real PyTorch. Nothing here imports torch before the program does."""
import sys
from functools import cache

import _husk_pytorch as native

from husk._pytorch.after_import import after_import
from husk._pytorch.observer import find_observer

stop = native.stop_recording


def attach(observer: str) -> None:
    from husk._pytorch import hooks

    hooks.install(observer)


@cache
def prepare() -> None:
    """Raises OSError, with the reason, if this Python's PyTorch cannot be recorded."""
    observer = find_observer()
    after_import("torch", lambda: attach(observer))


def _tell_facts() -> None:
    torch = sys.modules["torch"]
    native.set_fact("pytorch", torch.__version__)
    native.set_fact("seed", str(torch.initial_seed()))


def start(path: bytes, values: int, budget: int, last: int, facts: dict[bytes, bytes]) -> object:
    prepare()
    recording = native.start_recording(path, values, budget, last,
                                       facts | {b"recorder": b"pytorch"})
    after_import("torch", _tell_facts)
    return recording


def blame(recording: object, error: BaseException) -> None:
    from husk._pytorch.errors import report

    report(error, fatal_in=recording)
    if "husk._pytorch.hooks" in sys.modules and native.is_watching():
        from husk._pytorch.mistakes import refusal_of

        if refusal := refusal_of(error):
            native.set_fact("refusal", refusal)
