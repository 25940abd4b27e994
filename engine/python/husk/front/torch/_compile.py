"""torch.compile, which here compiles nothing."""
import sys
from functools import cache
from typing import Any


@cache
def _say_so() -> None:
    print("husk: torch.compile runs its function eagerly here, so that every op can be recorded",
          file=sys.stderr)


def compile(model: Any = None, **options: Any) -> Any:
    """The options say how to compile, and change no result."""
    if model is None:
        return compile
    _say_so()
    return model
