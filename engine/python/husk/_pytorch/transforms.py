"""Tells which of torch.func's transforms is running, from PyTorch's own frames.

A transformed function is a closure, and a frame does not know its closure. So the closures that one
line builds get a copy of their code, by which their frames are known.
"""
import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple

from torch._functorch import apis, eager_transforms
from torch.utils import _pytree

from husk._mistakes import Position
from husk._naming import plain_name_of
from husk._pytorch.patching import Watch, watched
from husk._tracebacks import is_own_file

vmap = sys.modules["torch._functorch.vmap"]  # the attribute of that name may be the function

_FILES = {module.__file__ for module in (apis, contextlib, eager_transforms, _pytree, vmap)}


class Site(NamedTuple):
    api: str
    built_at: Position


_copies: dict[tuple[int, int, int], CodeType] = {}
_sites: dict[int, Site] = {}  # by the id of a copy


def frames_in_transforms(frame: FrameType | None) -> Iterator[FrameType]:
    """From `frame` outwards, up to the first code that is no part of a transform."""
    while frame and (frame.f_code.co_filename in _FILES or is_own_file(frame.f_code.co_filename)):
        if frame.f_code.co_filename in _FILES:
            yield frame
        frame = frame.f_back


def _mark_site(closure: Any, *_: Any) -> Watch:
    builder, *callers = frames_in_transforms(sys._getframe())
    api, caller = builder.f_code.co_name, builder.f_back
    if callers and callers[0].f_code.co_name == "hessian":
        api, caller = "hessian" if api == "jacfwd" else api, callers[0].f_back
    elif callers:
        caller = None  # a Jacobian builds a vmap for itself
    if caller:
        key = id(closure.__code__), id(caller.f_code), caller.f_lasti
        if key not in _copies:
            _copies[key] = closure.__code__.replace()
            _sites[id(_copies[key])] = Site(api, (caller.f_code, caller.f_lasti))
        closure.__code__ = _copies[key]
    yield


def _marking(wraps: Callable[..., Any]) -> Callable[..., Any]:
    from torch.compiler import is_dynamo_compiling

    def marking_wraps(*args: Any, **kwargs: Any) -> Any:
        decorate = wraps(*args, **kwargs)
        return decorate if is_dynamo_compiling() else watched(decorate, _mark_site, always=True)

    return marking_wraps


def install() -> None:
    """Each transform dresses its closure with functools.wraps, under one of three names."""
    for module in apis, eager_transforms:
        for name in vars(module).keys() & {"wraps", "_wraps_without_dynamo_attrs"}:
            setattr(module, name, _marking(getattr(module, name)))
    if not hasattr(apis, "_wraps_without_dynamo_attrs"):
        stand_in = ModuleType("functools")
        vars(stand_in).update(vars(functools), wraps=_marking(functools.wraps))
        vars(apis)["functools"] = stand_in


def _site_of(function: Any) -> Site | None:
    return _sites.get(id(getattr(function, "__code__", None)))


def name_of(function: Any) -> str:
    if isinstance(function, functools.partial):
        return name_of(function.func)
    if site := _site_of(function):
        inner = function.__wrapped__
        return f"{site.api}({name_of(inner.__wrapped__ if site.api == 'hessian' else inner)})"
    return plain_name_of(function)


class Call(NamedTuple):
    """A call of one of torch.func's functions, or of what it returned."""

    api: str
    built_at: Position | None
    variables: dict[str, Any]  # its options among them

    @property
    def function(self) -> Any:
        function = self.variables.get("func")
        return getattr(function, "__wrapped__", function) if self.api == "hessian" else function


def call_around(frame: FrameType | None) -> Call | None:
    """The innermost call that `frame` works for."""
    unmarked = None
    for outer in frames_in_transforms(frame):
        code = outer.f_code
        if site := _sites.get(id(code)):
            return Call(*site, dict(outer.f_locals))
        if code.co_qualname in ("vjp", "jvp") and outer.f_back:
            return Call(code.co_name, (outer.f_back.f_code, outer.f_back.f_lasti),
                        dict(outer.f_locals))
        api, _, closure = code.co_qualname.partition(".<locals>.")
        if closure in ("wrapped", "wrapper", "wrapper_fn") and not api.startswith("_"):
            if unmarked and not (api.startswith("jac") and unmarked.api == "vmap"):
                break
            unmarked = Call(api, None, dict(outer.f_locals))  # built before the hooks were there
    return unmarked
