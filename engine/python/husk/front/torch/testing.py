"""The assertion that bug reports end in."""
from collections.abc import Callable
from typing import Any

from _husk import Tensor

from torch import _types
from torch._data import as_tensor, tensor
from torch._missing import no_attribute
from torch.utils._pytree import tree_flatten

# (rtol, atol). Integers must be equal.
_TOLERANCES = {_types.float32: (1.3e-6, 1e-5), _types.float64: (1e-7, 1e-7)}


def _as_tensor(value: Any) -> Tensor:
    return tensor(value, dtype=_types.float64) if isinstance(value, float) else as_tensor(value)


def _difference(actual: Tensor, expected: Tensor, tolerances: tuple[Any, Any], equal_nan: bool,
                attributes: list[str]) -> str | None:
    for name in attributes:
        if getattr(actual, name) != getattr(expected, name):
            return f"The {name} differs: {getattr(actual, name)} and {getattr(expected, name)}"
    if None in tolerances:
        tolerances = max(_TOLERANCES.get(side.dtype, (0, 0)) for side in (actual, expected))
    dtype = _types.promote_types(actual.dtype, expected.dtype)
    close = actual.to(dtype).isclose(expected.to(dtype), *tolerances, equal_nan)
    if close.all():
        return None
    gap = (actual.double() - expected.double()).abs().masked_fill(close, 0).max().item()
    return (f"The values are not close: {(~close).sum()} of {close.numel()} differ, by up to {gap} "
            f"(rtol={tolerances[0]}, atol={tolerances[1]})")


def assert_close(actual: Any, expected: Any, *, rtol: float | None = None,
                 atol: float | None = None, equal_nan: bool = False, check_device: bool = True,
                 check_dtype: bool = True, msg: str | Callable[[str], str] | None = None) -> None:
    if (rtol is None) != (atol is None):
        raise ValueError("assert_close needs both rtol and atol, or neither")
    attributes = ["shape"] + ["dtype"] * check_dtype + ["device"] * check_device
    leaves, spec = tree_flatten(actual)
    try:
        others = spec.flatten_up_to(expected)
    except ValueError as error:
        raise AssertionError(str(error)) from None
    for path, leaf, other in zip(spec._paths(), leaves, others):
        if leaf is None and other is None:
            continue
        found = _difference(_as_tensor(leaf), _as_tensor(other), (rtol, atol), equal_nan,
                            attributes)
        if found:
            found += f", at {path}" * bool(path)
            raise AssertionError(msg(found) if callable(msg) else msg or found)


__getattr__ = no_attribute(__name__)
