"""Other names for ops."""
from __future__ import annotations

import _husk

_ALIASES = {
    "absolute": "abs", "arccos": "acos", "arccosh": "acosh", "arcsin": "asin", "arcsinh": "asinh",
    "arctan": "atan", "arctan2": "atan2", "arctanh": "atanh", "clip": "clamp", "concat": "cat",
    "concatenate": "cat", "divide": "div", "fix": "trunc", "ger": "outer", "greater": "gt",
    "greater_equal": "ge", "less": "lt", "less_equal": "le", "moveaxis": "movedim",
    "multiply": "mul", "negative": "neg", "not_equal": "ne", "row_stack": "vstack", "sgn": "sign",
    "subtract": "sub", "swapaxes": "transpose", "swapdims": "transpose", "true_divide": "div",
    "trapz": "trapezoid",
}


def with_aliases(ops: dict[str, _husk.Operator]) -> dict[str, _husk.Operator]:
    return ops | {alias + form: ops[name + form] for alias, name in _ALIASES.items()
                  for form in ("", "_") if name + form in ops}
