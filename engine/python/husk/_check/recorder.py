"""What the checks need of a recorder."""
from collections.abc import Callable, Generator
from types import CodeType
from typing import Any, Protocol, TypeVar

Result = TypeVar("Result")

# It yields once, to let the watched function run, and gets back the result.
Watch = Generator[None, Any, None]


class Recorder(Protocol):
    def watch_calls(self, watcher: Callable[[Any, tuple[Any, ...]], Watch]) -> None:
        """Shows `watcher` the class and the arguments of each call of a custom function."""

    def watched(self, function: Callable[..., Any],
                watcher: Callable[..., Watch]) -> Callable[..., Any]:
        """`function` with `watcher` around it, wherever its ops are being recorded."""

    def aside(self, action: Callable[[], Result]) -> Result:
        """Runs `action` unrecorded, and outside all transforms and modes."""

    def note(self, name: str, outcome: str, facts: str, position: tuple[CodeType, int],
             tensors: list[Any]) -> None:
        """Adds a `check` event, at an instruction of the user's code."""
