"""The checks' hold on real PyTorch; see recorder.py."""
import inspect
import sys
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

import _husk_pytorch as native
import torch
from torch._functorch import autograd_function
from torch._functorch.pyfunctorch import temporarily_clear_interpreter_stack
from torch.utils._python_dispatch import _disable_current_modes

from husk._check.recorder import Result, Watch
from husk._pytorch import patching
from husk._tracebacks import is_own_file


def watched(function: Callable[..., Any], watcher: Callable[..., Watch]) -> Callable[..., Any]:
    """Dynamo traces through the result, and can take nothing but functions in its closure."""
    return patching.watched(function, lambda *args, **kwargs: watcher(*args, **kwargs))


def aside(action: Callable[[], Result]) -> Result:
    native.mute(True)
    try:
        with (temporarily_clear_interpreter_stack(), _disable_current_modes(),
              torch._C.DisableTorchFunction(), torch._C._DisableAutocast(),
              torch.inference_mode(False)):
            return action()
    finally:
        native.mute(False)


def note(name: str, outcome: str, facts: str, position: tuple[CodeType, int],
         tensors: list[Any]) -> None:
    native.note_check(name, outcome, facts, position, list(map(patching.address_of, tensors)))


def _is_handed_on() -> bool:
    """Below the last level, PyTorch calls `apply` once more."""
    frame: FrameType | None = sys._getframe()
    while frame and is_own_file(frame.f_code.co_filename):
        frame = frame.f_back
    return bool(frame and frame.f_code.co_filename == autograd_function.__file__)


def _positional(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    if function.setup_context is torch.autograd.Function.setup_context:
        return args
    try:
        bound = inspect.signature(function.forward).bind(*args, **kwargs)
    except (TypeError, ValueError):
        return args  # apply itself is to refuse them
    bound.apply_defaults()
    return bound.args


def watch_calls(watcher: Callable[[Any, tuple[Any, ...]], Watch]) -> None:
    def apply(function: Any, /, *args: Any, **kwargs: Any) -> Watch:
        if _is_handed_on():
            yield
        else:
            yield from watcher(function, _positional(function, args, kwargs))

    unwatched = vars(torch.autograd.Function)["apply"].__func__
    setattr(torch.autograd.Function, "apply", classmethod(watched(unwatched, apply)))
