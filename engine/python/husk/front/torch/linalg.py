"""Linear algebra."""
from __future__ import annotations

import _husk
from _husk import Tensor

from torch._missing import no_attribute


class LinAlgError(RuntimeError):
    """A matrix was singular, not positive-definite, or could not be decomposed."""


_OPS = {name.removeprefix("linalg_"): op for name, op in _husk.operators("linalg").items()}
_TORCH = _husk.operators("torch")
globals().update(_OPS, matmul=_TORCH["matmul"], matrix_exp=_TORCH["matrix_exp"])


def diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    result: Tensor = _TORCH["diagonal"](A, offset, dim1, dim2)
    return result


def pinv(A: Tensor, rcond: float | None = None, hermitian: bool = False, *,
         atol: float | None = None, rtol: float | None = None) -> Tensor:
    if rcond is not None and (atol is not None or rtol is not None):
        raise TypeError("pinv takes rcond, or atol and rtol, but not both")
    result: Tensor = _OPS["pinv"](A, atol=atol, rtol=rtol if rcond is None else rcond,
                                  hermitian=hermitian)
    return result


def matrix_rank(A: Tensor, tol: float | None = None, hermitian: bool = False, *,
                atol: float | None = None, rtol: float | None = None) -> Tensor:
    if tol is not None:
        if atol is not None or rtol is not None:
            raise TypeError("matrix_rank takes tol, or atol and rtol, but not both")
        atol, rtol = tol, 0
    result: Tensor = _OPS["matrix_rank"](A, atol=atol, rtol=rtol, hermitian=hermitian)
    return result


__getattr__ = no_attribute(__name__)
