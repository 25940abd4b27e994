"""Forward mode, on tensors that carry a tangent."""
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import _husk
from _husk import Tensor

from torch._C._functorch import get_fwd_grad_enabled
from torch._missing import no_attribute


class UnpackedDualTensor(NamedTuple):
    primal: Tensor
    tangent: Tensor | None


def _check(level: int | None) -> None:
    if level:
        raise RuntimeError(f"the only dual level is 0, not {level}")


def enter_dual_level() -> int:
    _husk.enter_dual_level()
    return 0


def exit_dual_level(*, level: int | None = None) -> None:
    _check(level)
    _husk.exit_dual_level()


@contextmanager
def dual_level() -> Iterator[int]:
    level = enter_dual_level()
    try:
        yield level
    finally:
        exit_dual_level()


def make_dual(tensor: Tensor, tangent: Tensor, *, level: int | None = None) -> Tensor:
    _check(level)
    return _husk.make_dual(tensor, tangent)


def unpack_dual(tensor: Tensor, *, level: int | None = None) -> UnpackedDualTensor:
    _check(level)
    return UnpackedDualTensor(*_husk.unpack_dual(tensor))


class _set_fwd_grad_enabled:
    """Takes effect at once, so that it also serves as a plain call."""

    def __init__(self, mode: bool) -> None:
        self._earlier = _husk.set_forward_grad_enabled(bool(mode))

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        _husk.set_forward_grad_enabled(self._earlier)


_is_fwd_grad_enabled = get_fwd_grad_enabled
__getattr__ = no_attribute(__name__)
