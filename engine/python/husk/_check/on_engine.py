"""The checks' hold on husk's own engine; see recorder.py."""
from collections.abc import Callable
from contextlib import closing, suppress
from functools import wraps
from typing import Any

import _husk

from husk._check.recorder import Watch

aside = _husk.aside
note = _husk.note_check


def watched(function: Callable[..., Any], watcher: Callable[..., Watch]) -> Callable[..., Any]:
    @wraps(function)
    def hook(*args: Any, **kwargs: Any) -> Any:
        if not _husk.is_recording():
            return function(*args, **kwargs)
        with closing(watcher(*args, **kwargs)) as watch:
            next(watch)
            result = function(*args, **kwargs)
            with suppress(StopIteration):
                watch.send(result)
        return result

    return hook


def watch_calls(watcher: Callable[[Any, tuple[Any, ...]], Watch]) -> None:
    def apply(description: object, invocation: Any, inputs: Any) -> Watch:
        return watcher(invocation.function, invocation.arguments.holding(inputs))

    _husk.apply_custom = watched(_husk.apply_custom, apply)
