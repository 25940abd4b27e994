"""The errors of the engine that have a class of their own."""
import builtins


class GuardOnDataDependentSymNode(RuntimeError):
    """A decision needs a number that was read from a tensor without values."""


class DataDependentOutputException(RuntimeError):
    """The values of a fake tensor are needed."""


class DynamicOutputShapeException(RuntimeError):
    """The shape of a result depends on the values of a fake tensor."""


def named(name: str) -> type:
    found: type = globals().get(name) or getattr(builtins, name)
    return found
