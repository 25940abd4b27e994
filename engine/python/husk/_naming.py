"""What a trace calls a transform's function, its parameters and its options."""
from collections.abc import Mapping, Sequence
from functools import partial
from types import CodeType, MethodType
from typing import Any

DEFAULT_OPTIONS = {"in_dims": 0, "out_dims": 0, "argnums": 0, "has_aux": False, "strict": False,
                   "chunk_size": None, "randomness": "error", "remove": "mutations"}


def plain_name_of(function: Any) -> str:
    if isinstance(function, MethodType) and isinstance(function.__self__, type):
        return f"{function.__self__.__name__}.{function.__name__}"
    return str(getattr(function, "__name__", type(function).__name__))


def parameters_of(function: Any) -> Sequence[str]:
    """The names of the positional parameters, as far as they can be told."""
    if isinstance(function, partial):
        return parameters_of(function.func)[len(function.args):]
    if isinstance(function, MethodType):
        return parameters_of(function.__func__)[1:]
    inner = getattr(function, "__wrapped__", None) or getattr(function, "forward", None)
    if inner:
        return parameters_of(inner)
    code: CodeType | None = getattr(function, "__code__", None)
    return code.co_varnames[:code.co_argcount] if code else ()


def options_json(options: Mapping[str, Any]) -> str:
    """Those of `options` that a transform has, and that are not at their defaults."""
    import json

    return json.dumps({name: value for name, value in options.items()
                       if name in DEFAULT_OPTIONS and value != DEFAULT_OPTIONS[name]},
                      skipkeys=True, default=repr)
