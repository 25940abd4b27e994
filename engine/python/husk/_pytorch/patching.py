"""Puts a watcher around one of PyTorch's Python functions.

A watcher is a generator function with the same parameters. It yields once, to let the function run,
and gets back its result or its exception. It can change neither.
"""
from collections.abc import Callable, Generator
from functools import wraps
from typing import Any

import torch
from _husk_pytorch import is_watching
from torch._C._dynamo import eval_frame
from torch.compiler import is_dynamo_compiling

from husk._pytorch.failures import forgive

Watch = Generator[None, Any, None]
Watcher = Callable[..., Watch]


def hide_from_dynamo(function: Callable[..., Any], and_callees: bool = True) -> None:
    """Inside a compiled region, dynamo would otherwise compile every frame that starts."""
    actions = eval_frame._FrameAction
    strategy = eval_frame._FrameExecStrategy(actions.SKIP,
                                             actions.SKIP if and_callees else actions.DEFAULT)
    eval_frame.set_code_exec_strategy(function.__code__, strategy)


def _resume(watch: Watch, result: Any = None, error: BaseException | None = None) -> None:
    traceback = error.__traceback__ if error else None
    try:
        watch.throw(error) if error else watch.send(result)
    except StopIteration:
        pass
    except BaseException as raised:
        if raised is not error:
            forgive(raised)
    if error:
        error.__traceback__ = traceback


def _start(watcher: Watcher, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Watch | None:
    try:
        watch = watcher(*args, **kwargs)
    except TypeError:
        return None  # the function itself is to refuse these arguments
    _resume(watch)
    return watch


hide_from_dynamo(_start)
hide_from_dynamo(_resume)


def watched(function: Callable[..., Any], watcher: Watcher, always: bool = False,
            paired: bool = False) -> Callable[..., Any]:
    """Unless `always`, the watcher is left out while nothing is recorded.

    A push or a pop is `paired`: it runs even if Ctrl-C strikes in its watcher, as the other will.
    """
    @wraps(function)
    def hook(*args: Any, **kwargs: Any) -> Any:
        try:
            watches = not is_dynamo_compiling() and (always or is_watching())
            watch = _start(watcher, args, kwargs) if watches else None
        except BaseException:
            if paired:
                function(*args, **kwargs)
            raise
        if not watch:
            return function(*args, **kwargs)
        try:
            result = function(*args, **kwargs)
        except BaseException as error:
            _resume(watch, error=error)
            raise
        _resume(watch, result)
        return result

    hide_from_dynamo(hook, and_callees=False)
    return hook


def patch(owner: object, name: str, watcher: Watcher, **options: bool) -> None:
    setattr(owner, name, watched(getattr(owner, name), watcher, **options))


def address_of(tensor: torch.Tensor) -> int:
    with torch._C.DisableTorchFunction():
        address: int = getattr(tensor, "_cdata")
    return address


def _key_text(key: object) -> str:
    """Any other key's repr() is the user's code, or runs ops."""
    if type(key) is tuple:
        return f"({', '.join(map(_key_text, key))}{',' * (len(key) == 1)})"
    is_plain = type(key) in (str, int, float, bool, bytes, type(None))
    return repr(key) if is_plain else f"<{type(key).__name__}>"


def leaves_of(tree: Any, path: str = "") -> list[tuple[str, torch.Tensor]]:
    """The tensors in Python's own containers. PyTorch's pytrees would run the user's code."""
    if isinstance(tree, torch.Tensor):
        return [(path, tree)]
    if isinstance(tree, dict):
        children = [(f"[{_key_text(key)}]", child) for key, child in dict.items(tree)]
    elif isinstance(tree, tuple) and hasattr(tree, "_fields"):
        children = [(f".{field}", child) for field, child in zip(tree._fields, tree)]
    elif isinstance(tree, (tuple, list)):
        children = [(f"[{index}]", child) for index, child in enumerate(tree)]
    else:
        return []
    return [leaf for step, child in children for leaf in leaves_of(child, path + step)]


def addresses_in(tree: Any) -> list[int]:
    return [address_of(tensor) for _, tensor in leaves_of(tree)]
