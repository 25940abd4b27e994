"""What the front says about the parts of PyTorch that it lacks."""
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from opcode import opmap
from types import ModuleType
from typing import Any, NoReturn

import _husk

WAY_OUT = "`husk record --pytorch` runs a script on real PyTorch"


def lacks(what: str) -> str:
    return f"husk's engine does not have {what}; {WAY_OUT}"


def no_attribute(owner: str, on_demand: Sequence[str] = (),
                 borrowed: Mapping[str, str] = {}) -> Callable[[str], Any]:
    """Returns a `__getattr__` for the module `owner`.

    Only when they are asked for, it imports the submodules `on_demand`, and each name in `borrowed`
    from the module given there.
    """
    def __getattr__(name: str) -> Any:
        if name in borrowed:
            return getattr(import_module(borrowed[name]), name)
        if name in on_demand:
            return import_module(f"{owner}.{name}")
        message = lacks(f"{owner}.{name}")
        frame = sys._getframe(1)
        # `from m import x` would replace an AttributeError with an error of its own.
        importing = frame.f_code.co_code[frame.f_lasti] == opmap["IMPORT_FROM"]
        if importing and not name.startswith("__"):
            raise ImportError(message, name=owner)
        raise AttributeError(message)

    return __getattr__


class MissingModules:
    """The last of the import system's finders."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> None:
        if name.startswith(("torch.", "functorch.")):
            raise ModuleNotFoundError(lacks(name), name=name)


def _kind(value: object) -> str:
    if isinstance(value, (str, bool)) or type(value).__module__ == "torch":
        return "Tensor" if isinstance(value, _husk.Tensor) else repr(value)
    return type(value).__name__


def refuse_arguments(op: "_husk.Operator", args: tuple[object, ...],
                     keywords: dict[str, object] | None) -> NoReturn:
    given = [_kind(value) for value in args]
    given += (f"{name}={_kind(value)}" for name, value in (keywords or {}).items())
    forms = "".join(f"\n  {op.__name__}{form.split(' ->')[0]}" for form in op.signatures)
    raise TypeError(f"{op.__name__}({', '.join(given)}) fits none of:{forms}\n"
                    f"If PyTorch accepts these arguments, {WAY_OUT}")
