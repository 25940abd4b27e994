"""The switches for recording operations for the backward pass."""
from __future__ import annotations

from collections.abc import Callable, Generator
from functools import wraps
from typing import Any

import _husk


class _GradMode:
    """A context manager, and a decorator with or without parentheses."""

    _enabled: bool

    def __new__(cls, function: Any = None) -> Any:
        mode = super().__new__(cls)
        return mode(function) if callable(function) else mode

    def __enter__(self) -> None:
        self._earlier = _husk.set_grad_enabled(self._enabled)

    def __exit__(self, *exception: object) -> None:
        _husk.set_grad_enabled(self._earlier)

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def in_mode(*args: Any, **kwargs: Any) -> Any:
            result = self._call(function, *args, **kwargs)
            is_generator = getattr(result, "gi_code", ...) is getattr(function, "__code__", None)
            return self._drive(result) if is_generator else result

        return in_mode

    def _call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        earlier = _husk.set_grad_enabled(self._enabled)
        try:
            return function(*args, **kwargs)
        finally:
            _husk.set_grad_enabled(earlier)

    def _drive(self, generator: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """The mode holds while the generator runs, and not while it waits."""
        resume: Callable[[Any], Any] = generator.send
        message = None
        while True:
            try:
                item = self._call(resume, message)
            except StopIteration as end:
                return end.value
            try:
                resume, message = generator.send, (yield item)
            except BaseException as error:
                resume, message = generator.throw, error


class no_grad(_GradMode):
    _enabled = False


class enable_grad(_GradMode):
    _enabled = True


class inference_mode(_GradMode):
    """As no_grad, without PyTorch's further limits on the tensors that are made."""

    def __init__(self, mode: bool = True) -> None:
        self._enabled = not mode

    _enabled = False


class set_grad_enabled(_GradMode):
    """Takes effect at once, so that it also serves as a plain call."""

    def __new__(cls, mode: bool) -> set_grad_enabled:
        return object.__new__(cls)

    def __init__(self, mode: bool) -> None:
        self._enabled = bool(mode)
        self._earlier = _husk.set_grad_enabled(self._enabled)

    def __enter__(self) -> None:
        _husk.set_grad_enabled(self._enabled)

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        _husk.set_grad_enabled(self._earlier)
        return super().__call__(function)
