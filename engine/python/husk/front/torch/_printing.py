"""Tensors as text, laid out as PyTorch lays them out."""
from __future__ import annotations

import math
from itertools import product
from typing import Any

import _husk
from _husk import Tensor

from torch import _data, _types

_OPENING = "tensor("
_PROFILES: dict[str, dict[str, Any]] = {
    "default": {"precision": 4, "threshold": 1000, "edgeitems": 3, "linewidth": 80},
    "short": {"precision": 2, "threshold": 1000, "edgeitems": 2, "linewidth": 80},
    "full": {"precision": 4, "threshold": math.inf, "edgeitems": 3, "linewidth": 80},
}
_options: dict[str, Any] = {**_PROFILES["default"], "sci_mode": None}


def set_printoptions(precision: int | None = None, threshold: float | None = None,
                     edgeitems: int | None = None, linewidth: int | None = None,
                     profile: str | None = None, sci_mode: bool | None = None) -> None:
    given = {"precision": precision, "threshold": threshold, "edgeitems": edgeitems,
             "linewidth": linewidth}
    _options.update(_PROFILES[profile] if profile else {}, sci_mode=sci_mode)
    _options.update((name, value) for name, value in given.items() if value is not None)


def _spell(values: list[Any], is_float: bool) -> tuple[list[str], int]:
    """Returns each value's text, and the width of a column."""
    if not is_float:
        return list(map(str, values)), max(len(str(value)) for value in values)

    telling = [value for value in values if math.isfinite(value) and value != 0]
    whole = all(value.is_integer() for value in telling)
    sizes = [abs(value) for value in telling] or [1]
    least, most = min(sizes), max(sizes)
    scientific = _options["sci_mode"]
    if scientific is None:
        scientific = most / least > 1000 or most > 1e8 or least < 1e-4

    def spell(value: float) -> str:
        if whole and not scientific:
            return f"{value:#.0f}" if math.isfinite(value) else str(value)
        return f"{value:.{_options['precision']}{'e' if scientific else 'f'}}"

    return list(map(spell, values)), max((len(spell(value)) for value in telling), default=1)


def _lay_out(cells: list[Any], cut: list[bool], indent: int, width: int) -> str:
    """`cut` says of each dimension whether its middle was left out."""
    edge = _options["edgeitems"]
    if len(cut) > 1:
        parts = [_lay_out(cell, cut[1:], indent + 1, width) for cell in cells]
        parts[edge:edge] = ["..."] * cut[0]
        separator = "," + "\n" * (len(cut) - 1)
    else:
        words = [cell.rjust(width) for cell in cells]
        words[edge:edge] = [" ..."] * cut[0]
        per_line = max(1, (_options["linewidth"] - indent) // (width + 2))
        parts = [", ".join(words[i:i + per_line]) for i in range(0, len(words), per_line)]
        separator = ",\n"
    return "[" + (separator + " " * (indent + 1)).join(parts) + "]"


def _is_fake(plain: Tensor) -> bool:
    return _husk.describe_memory(plain)[3]


def _values(plain: Tensor) -> str:
    shape, edge = plain.shape, _options["edgeitems"]
    if plain.is_meta or _is_fake(plain) or _husk.is_wrapper(plain):
        return "..."
    if not shape.numel():
        return "[]"
    cut = [shape.numel() > _options["threshold"] and size > 2 * edge for size in shape]
    offsets = [[i * shape[dim + 1:].numel()
                for i in ([*range(edge), *range(size - edge, size)] if cut[dim] else range(size))]
               for dim, size in enumerate(shape)]
    elements = memoryview(_husk.to_bytes(plain, None)).cast(plain.dtype._code)
    shown = [elements[sum(parts)] for parts in product(*offsets)]
    if not shown:
        return "[...]"
    words, width = _spell(shown, plain.dtype.is_floating_point)
    if not shape:
        return words[0]
    return _lay_out(_data.nest(words, tuple(map(len, offsets))), cut, len(_OPENING), width)


def _suffixes(plain: Tensor) -> list[str]:
    suffixes: list[str] = []
    evident = [_husk.get_default_dtype()]
    if plain.is_meta:
        suffixes += "device='meta'", f"size={tuple(plain.shape)}"
    elif _is_fake(plain) or _husk.is_wrapper(plain):
        suffixes.append(f"size={tuple(plain.shape)}")
    elif plain.shape.numel():
        evident += _types.int64, _types.bool_
    elif plain.ndim != 1:
        suffixes.append(f"size={tuple(plain.shape)}")
    if plain.dtype not in evident:
        suffixes.append(f"dtype={plain.dtype}")
    if plain.grad_fn:
        suffixes.append(f"grad_fn=<{plain.grad_fn.name()}>")
    elif plain.requires_grad:
        suffixes.append("requires_grad=True")
    if (tangent := _husk.tangent_of(plain)) is not None:
        suffixes.append(f"tangent={tangent}")
    return suffixes


def _plain(plain: Tensor) -> str:
    opening = f"{type(plain).__name__}(" if _husk.is_wrapper(plain) else _OPENING
    text = ("FakeTensor(" if _is_fake(plain) else opening) + _values(plain)
    used = len(text) - text.rfind("\n") + 1
    for suffix in _suffixes(plain):
        if used + len(suffix) + 2 > _options["linewidth"]:
            text += ",\n" + " " * len(_OPENING) + suffix
            used = len(_OPENING) + len(suffix)
        else:
            text += ", " + suffix
            used += len(suffix) + 2
    return text + ")"


def _inside(inner: Tensor) -> str:
    return repr(inner) if _husk.is_wrapper(inner) else _layers(inner)


def _layers(self: Tensor) -> str:
    if not self._ring:
        return _plain(self)
    transform, level, batch_dim, alive, inner = self._ring
    if transform == "functionalize":
        return f"FunctionalTensor(lvl={level}, value=\\\n{_inside(inner)})"
    if transform == "vmap":
        opening = f"BatchedTensor(lvl={level}, bdim={batch_dim}"
    else:
        opening = f"GradTrackingTensor(lvl={level if alive else -2}"
    lines = [line and "    " + line for line in _inside(inner).split("\n")]
    return "\n".join([opening + ", value=", *lines, ")"])


def represent(self: Tensor) -> str:
    text = _layers(self)
    _husk.note_reading(self, True)
    return text
