"""What a check has found. docs/trace-format.md describes the facts and the tensors."""
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from torch import Tensor

AGREES, WRONG, UNKNOWN = "agrees", "wrong", "unknown"


class Verdict(NamedTuple):
    outcome: str
    facts: Mapping[str, Any] = {}
    tensors: Sequence[Tensor] = ()  # given, expected, and perhaps the input

    def adding(self, **facts: Any) -> "Verdict":
        return self._replace(facts={**self.facts, **facts})


class CannotTell(Exception):
    """Its text completes "A check of F.backward gave no verdict: "."""


def unknown(error: BaseException) -> Verdict:
    """The text of another exception may quote data, which a trace need not hold."""
    reason = (str(error) if isinstance(error, CannotTell)
              else f"running it again, outside the transforms, raised {type(error).__name__}")
    return Verdict(UNKNOWN, {"reason": reason})


def index_of(position: int, shape: Sequence[int]) -> list[int]:
    index = []
    for size in reversed(shape):
        position, rest = divmod(position, size)
        index.append(rest)
    return index[::-1]
