"""Products with several calling conventions, and the older spellings of torch.linalg."""
from __future__ import annotations

from collections.abc import Sequence
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import _husk
from _husk import Tensor

from torch import return_types

__all__ = ["chain_matmul", "einsum", "inverse", "matrix_power", "pinverse", "svd", "tensordot",
           "triangular_solve"]
METHODS = ["inverse", "matrix_power", "pinverse", "svd", "triangular_solve"]

_OPS = _husk.operators("torch") | _husk.operators("linalg")
_LETTERS = ascii_uppercase + ascii_lowercase
_Svd = return_types.declare("svd", "(U, S, V)")
_TriangularSolve = return_types.declare("triangular_solve", "(solution, cloned_coefficient)")


def _subscripts(sublist: Sequence[Any]) -> str:
    for label in sublist:
        if label is not ... and not (isinstance(label, int) and 0 <= label < len(_LETTERS)):
            raise ValueError(f"einsum: a sublist holds ... and integers from 0 to "
                             f"{len(_LETTERS) - 1}, not {label!r}")
    return "".join("..." if label is ... else _LETTERS[label] for label in sublist)


def einsum(*args: Any) -> Any:
    """Takes an equation and tensors, or each tensor followed by a list of its labels."""
    if len(args) < 2:
        raise ValueError("einsum needs an equation and a tensor, or a tensor and its sublist")
    if not isinstance(args[0], Tensor):
        return _OPS["einsum"](*args)
    equation = ",".join(map(_subscripts, args[1::2]))
    if len(args) % 2:
        equation += "->" + _subscripts(args[-1])
    return _OPS["einsum"](equation, args[:-1:2])


def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Any:
    if isinstance(dims, Tensor):
        numbers: Any = dims.flatten().tolist()
        dims = numbers[0] if len(numbers) == 1 else dims.tolist()
    if isinstance(dims, int):
        if not 0 <= dims <= min(a.ndim, b.ndim):
            raise RuntimeError(f"tensordot: a {a.ndim}-d and a {b.ndim}-d tensor cannot be "
                               f"contracted over {dims} dimensions")
        dims = list(range(-dims, 0)), list(range(dims))
    dims_a, dims_b = (list(side) if isinstance(side, range) else side for side in dims)
    return _OPS["tensordot"](a, b, dims_a, dims_b)


def chain_matmul(*matrices: Tensor) -> Any:
    if len(matrices) == 1:
        return _OPS["clone"](*matrices)
    return _OPS["linalg_multi_dot"](matrices)


def inverse(input: Tensor) -> Any:
    return _OPS["linalg_inv"](input)


def matrix_power(input: Tensor, n: int) -> Any:
    return _OPS["linalg_matrix_power"](input, n)


def pinverse(input: Tensor, rcond: float = 1e-15) -> Any:
    return _OPS["linalg_pinv"](input, rtol=rcond)


def svd(input: Tensor, some: bool = True, compute_uv: bool = True) -> Any:
    u, s, vh = _OPS["linalg_svd"](input, not (some and compute_uv))
    if compute_uv:
        return _Svd(u, s, vh.mT)
    return _Svd(_OPS["zeros_like"](u), s, _OPS["zeros_like"](vh))


def triangular_solve(input: Tensor, A: Tensor, upper: bool = True, transpose: bool = False,
                     unitriangular: bool = False) -> Any:
    solution = _OPS["linalg_solve_triangular"](A.mT if transpose else A, input,
                                               upper=upper != transpose,
                                               unitriangular=unitriangular)
    return _TriangularSolve(solution, A.expand(*solution.shape[:-2], -1, -1).clone())
